"""Python in the page: `icl_lib` itself, run by Pyodide. See docs/maintainers/browser.md."""
