"""The Sphinx extensions that make the book's site. `python -m booktools.site` builds it."""
