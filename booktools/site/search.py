"""The search index: each passage of prose, with an anchor of its own.

Code, solutions and the answers' forms stay out. A formula is kept twice: as its letters, to be
found by, and as MathML, to be shown in an excerpt.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx import addnodes
from sphinx.application import Sphinx

from booktools.site.assets import write_data
from booktools.site.folds import Summary

Part = str | tuple[str, str]

_PASSAGES = nodes.paragraph | nodes.title | nodes.caption | nodes.row | addnodes.desc_signature
_LEFT_OUT = {"book-exercise-solution", "book-exercise-summary", "toctree-wrapper"}
# A reader who types xi means ξ, and the other way round.
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in map(chr, range(ord("α"), ord("ω") + 1))
}
_index: dict[str, list[Any]] = {}  # the passages of each page


@cache
def _formula(tex: str) -> tuple[str, str]:
    try:
        mathml = re.sub(r' xmlns="[^"]*"| display="inline"', "", convert(tex))
    except Exception:  # It has no common class of errors. The formula is then found by its source.
        return tex, html.escape(tex)
    return html.unescape(re.sub("<[^>]*>", "", mathml)), mathml


def _parts(node: nodes.Node) -> Iterator[Part]:
    if isinstance(node, nodes.Text):
        yield node.astext().replace("\n", " ")
    elif isinstance(node, nodes.math):
        yield _formula(node.astext())
    elif isinstance(node, addnodes.desc_parameterlist):
        yield node.astext()
    elif isinstance(node, nodes.Element) and not isinstance(node, nodes.raw):
        for child in node.children:
            yield from _parts(child)
        if isinstance(node, nodes.entry) and node is not node.parent[-1]:
            yield " · "


def _letters(node: nodes.Node) -> str:
    return "".join(part if isinstance(part, str) else part[0] for part in _parts(node))


def _passages(node: nodes.Element, heading: str) -> Iterator[tuple[nodes.Element, str]]:
    if isinstance(node, nodes.section):
        heading = _letters(next(node.findall(nodes.title)))
    if isinstance(node, _PASSAGES | Summary):
        yield node, heading
    elif not isinstance(node, nodes.thead) and _LEFT_OUT.isdisjoint(node["classes"]):
        for child in node.children:
            if isinstance(child, nodes.Element):
                yield from _passages(child, heading)


def _add_page(app: Sphinx, doctree: nodes.document, page: str) -> None:
    _index[page] = passages = []
    for number, (node, heading) in enumerate(_passages(doctree, "")):
        if isinstance(node, nodes.title) and not node.parent["ids"]:
            continue
        owner = node.parent if isinstance(node, nodes.title | nodes.caption) else node
        if not owner["ids"]:
            owner["ids"].append(f"passage-{number}")
        # The term that this passage defines, if any. A search for that term ranks it first.
        defined, parts = "", list(_parts(node))
        if isinstance(node, nodes.row) and page.endswith("/notation"):
            defined = _letters(node[0])
        elif isinstance(node, addnodes.desc_signature):
            defined = node.get("fullname", "")
        elif isinstance(node, nodes.caption):
            figures = app.env.toc_fignumbers.get(page, {}).get("figure", {})
            defined = f"Figure {'.'.join(map(str, figures.get(owner['ids'][0], ())))}"
            parts.insert(0, f"{defined}. ")
        elif any("slides/" in a.get("refuri", "") for a in node.findall(nodes.reference)):
            defined = "slides"
        is_title = isinstance(node, nodes.title)
        passages.append([owner["ids"][0], heading, defined, is_title, parts])


def _write(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    pages = [
        [page, _letters(app.env.titles[page]), _index[page]]
        for page in app.env.collect_relations()  # in reading order
        if page in _index
    ]
    write_data(app, "search", {"greek": _GREEK, "pages": pages})
    yield "search", {"title": "Search"}, "search.html"


def _replace_sphinxs(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _replace_sphinxs)
    app.connect("doctree-resolved", _add_page, priority=450)
    app.connect("html-collect-pages", _write)
