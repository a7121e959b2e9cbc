"""What a reference shows in place: each page's equations, figures, terms and cited works."""

from functools import cache
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from booktools.site.assets import write_data


def _shown(node: nodes.Element) -> nodes.Element | None:
    if isinstance(node, nodes.math_block | nodes.figure) or "book-reference" in node["classes"]:
        return node.deepcopy()
    if isinstance(node, nodes.row) and node["ids"][0].startswith("term-"):
        term, meaning = (cell[0].deepcopy().children for cell in node.findall(nodes.entry))
        return nodes.paragraph("", "", nodes.strong("", "", *term), nodes.Text(". "), *meaning)
    return None


def _write(app: Sphinx, page: str, _: str, context: Any, doctree: nodes.document | None) -> None:
    if doctree is None:
        return
    builder: Any = app.builder  # It still holds this page's numbers.
    previews: dict[str, str] = {}
    for node in doctree.findall(nodes.Element):
        if node["ids"] and (shown := _shown(node)) is not None:
            previews |= dict.fromkeys(node["ids"], builder.render_partial(shown)["fragment"])
    write_data(app, f"previews/{page}", previews)


def _keep_pages_loaded(app: Sphinx, builder: Any) -> None:
    """Sphinx would unpickle a whole page for each reference to one of its figures."""
    builder.env.get_doctree = cache(builder.env.get_doctree)


def setup(app: Sphinx) -> None:
    app.connect("write-started", _keep_pages_loaded)
    app.connect("html-page-context", _write)
