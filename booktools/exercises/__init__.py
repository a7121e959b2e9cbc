"""The book's exercises: their format, their checks and the Sphinx extension that shows them."""
