"""Slides for reveal.js, from `book/slides/<name>.md`, with the book's own figures and equations.

A page links to a deck with the role ``{slides}``, and that makes the build write it.
"""

import base64
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

from booktools.site.maths import typeset
from booktools.slides import deck

FOLDER = "slides"
_logger = logging.getLogger(__name__)
_wanted: set[str] = set()


class _Slides(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        _wanted.add(self.text)
        address = f"{'../' * self.env.docname.count('/')}{FOLDER}/{self.text}.html"
        words = f"slides for the {self.text.replace('-', ' ')}"
        return [nodes.reference("", words, refuri=address)], []


def _exhibit(app: Sphinx, source: Path, label: str) -> str:
    known = app.env.domaindata
    if label in known["math"]["objects"]:
        page, _ = known["math"]["objects"][label]
        tex = app.env.get_doctree(page).ids[nodes.make_id(f"equation-{label}")].astext()
        return f'<div class="equation">{typeset(tex, display=True)}</div>'
    page, anchor = known["std"]["anonlabels"].get(label, ("", ""))
    if not (figure := app.env.toc_fignumbers.get(page, {}).get("figure", {}).get(anchor)):
        _logger.warning(
            "undefined label: %r", label, location=str(source), type="ref", subtype="ref"
        )
        return ""
    image = next(app.env.get_doctree(page).ids[anchor].findall(nodes.image))
    number = ".".join(map(str, figure))
    data = base64.b64encode(Path(app.srcdir, image["uri"]).read_bytes()).decode()
    return (
        f'<figure><img src="data:image/svg+xml;base64,{data}" alt="{escape(image.get("alt", ""))}">'
        f"<figcaption>Figure {number} of the book</figcaption></figure>"
    )


def _write(app: Sphinx) -> list[Any]:
    for name in sorted(_wanted):
        source = Path(app.srcdir, "book", FOLDER, f"{name}.md")
        try:
            html = deck.page(source.read_text("utf-8"), partial(_exhibit, app, source))
        except (OSError, ValueError) as error:
            _logger.warning("%s", error, location=str(source))
            continue
        Path(app.outdir, FOLDER).mkdir(exist_ok=True)
        Path(app.outdir, FOLDER, f"{name}.html").write_text(html, "utf-8")
    return []  # they are no pages of the theme


def setup(app: Sphinx) -> None:
    app.add_role("slides", _Slides())
    app.connect("html-collect-pages", _write)
