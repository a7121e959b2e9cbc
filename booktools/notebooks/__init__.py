"""Clean notebooks, generated from the book's pages without running or building them."""
