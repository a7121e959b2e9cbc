"""What is folded on a page: boxes, code, and the answers to guesses."""

from typing import Any

from docutils import nodes
from myst_nb.sphinx_ import HideCodeCellNode
from sphinx.application import Sphinx


class Fold(nodes.General, nodes.Element):
    """A ``<details>``, whose first child is its `Summary`."""


class Summary(nodes.General, nodes.TextElement):
    """The words that open a `Fold`."""


def fold(words: str, *content: nodes.Node, **attributes: Any) -> Fold:
    return Fold("", Summary("", words), *content, **attributes)


def _as_tag(name: str) -> tuple[Any, Any]:
    return (
        lambda translator, node: translator.body.append(translator.starttag(node, name, "")),
        lambda translator, node: translator.body.append(f"</{name}>\n"),
    )


def _fold_boxes(doctree: nodes.document) -> None:
    for box in list(doctree.findall(nodes.admonition)):
        if "dropdown" in box["classes"]:
            title, *content = box.children
            box.replace_self(Fold("", Summary("", "", *title.children), *content))


def _fold_code(doctree: nodes.document) -> None:
    """Name each fold for what it holds, and let a result come before the code that made it."""
    for cell in list(doctree.findall(nodes.container)):
        for hidden in [part for part in cell.children if isinstance(part, HideCodeCellNode)]:
            words = "Code" if len(cell) > 1 else "Supporting code"
            cell.remove(hidden)
            words = "Settings" if "tag_settings" in cell["classes"] else words
            cell += fold(words, *hidden.children, classes=["hide"])


def _fold_answers(doctree: nodes.document) -> None:
    """Fold all that lies between a box of the class ``predict`` and the comment ``% answered``."""
    for box in list(doctree.findall(nodes.admonition)):
        if "predict" not in box["classes"]:
            continue
        section, start = box.parent, box.parent.index(box) + 1
        for end, node in enumerate(section[start:], start):
            if isinstance(node, nodes.admonition) and "predict" in node["classes"]:
                break
            if isinstance(node, nodes.comment) and node.astext().strip() == "answered":
                answer = fold("Show the answer", *section[start:end], classes=["book-answer"])
                section[start:end] = [answer]
                break


def _fold(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for step in _fold_boxes, _fold_code, _fold_answers:
        step(doctree)


def setup(app: Sphinx) -> None:
    app.add_node(Fold, html=_as_tag("details"))
    app.add_node(Summary, html=_as_tag("summary"))
    app.connect("doctree-resolved", _fold)
