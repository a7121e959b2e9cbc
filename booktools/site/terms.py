"""Link the first use of each glossary term in a chapter to its entry."""

import re
from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode

GLOSSARY = "book/notation"
_SYMBOL = re.compile(r" (/ )?\w$")  # as in "Label noise ρ"


def _entries(doctree: nodes.document) -> Iterator[tuple[str, nodes.row]]:
    for section in doctree.findall(nodes.section):
        if "glossary" in section["ids"]:
            for body in section.findall(nodes.tbody):
                for row in body.findall(nodes.row):
                    yield _SYMBOL.sub("", row[0].astext()).lower(), row


def _label_entries(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname == GLOSSARY:
        anchors = app.env.metadata[GLOSSARY]["terms"] = {}
        for term, row in _entries(doctree):
            row["ids"].append(f"term-{nodes.make_id(term)}")
            if term.removesuffix("s") not in anchors:  # the entry "Prompts τ" is about a ratio
                anchors[term] = row["ids"][-1]


def _link_terms(app: Sphinx, doctree: nodes.document, page: str) -> None:
    anchors = app.env.metadata.get(GLOSSARY, {}).get("terms")
    # The appendices use some of the words otherwise, such as a solver's residual.
    number = app.env.toc_secnumbers.get(page, {}).get("") or [""]
    if not anchors or not str(number[0]).isdigit():
        return
    words = (term.replace(" ", r"\s") for term in sorted(anchors, key=len, reverse=True))
    pattern = re.compile(rf"(?<![\w-])({'|'.join(words)})s?(?![\w-])", re.IGNORECASE)
    # A chapter that defines a term, in bold, needs no link for it.
    met = {bold.astext().lower().removesuffix("s") for bold in doctree.findall(nodes.strong)}
    for paragraph in doctree.findall(nodes.paragraph):
        if not isinstance(paragraph.parent, nodes.section):
            continue
        for text in [child for child in paragraph.children if isinstance(child, nodes.Text)]:
            parts: list[nodes.Node] = []
            done = 0
            for use in pattern.finditer(text):
                if (term := " ".join(use[1].lower().split())) not in met:
                    met.add(term)
                    link = make_refnode(app.builder, page, GLOSSARY, anchors[term], [])
                    link += nodes.Text(use[0])
                    link["classes"].append("term")
                    parts += [nodes.Text(text[done : use.start()]), link]
                    done = use.end()
            if parts:
                at = next(i for i, child in enumerate(paragraph.children) if child is text)
                paragraph[at : at + 1] = [*parts, nodes.Text(text[done:])]


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _label_entries, priority=800)
    app.connect("doctree-resolved", _link_terms, priority=400)
