"""The HTML of formulas, figures, tables and the bibliography, where it differs from Sphinx's."""

import re
import zlib
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.math import get_node_equation_number
from sphinx.writers.html5 import HTML5Translator

from booktools.site import npm
from booktools.site.maths import typeset

_logger = logging.getLogger(__name__)
_VIEW_BOX = re.compile(rb'viewBox="0 0 ([\d.]+) ([\d.]+)"')
_PIXELS_PER_POINT = 1.5  # a figure's text is then the size of its caption's
_LONG_FORMULA = 30  # characters of TeX; a shorter one is never broken across lines


class Translator(HTML5Translator):
    def _formula(self, node: nodes.Element, *, display: bool) -> str:
        try:
            return typeset(node.astext(), display=display)
        except ValueError as error:
            _logger.warning("%s", error, location=node)
            return escape(node.astext())

    def visit_math(self, node: nodes.Element, math_env: str = "") -> None:
        classes = "math long" if len(node.astext()) > _LONG_FORMULA else "math"
        before, after = node.get("before", ""), node.get("after", "")
        formula = self._formula(node, display=False)
        self.body.append(f'<span class="{classes}" translate="no">{before}{formula}{after}</span>')
        raise nodes.SkipNode

    def visit_math_block(self, node: Any, math_env: str = "") -> None:
        self.body.append(self.starttag(node, "div", CLASS="math", translate="no"))
        if node["number"]:
            number, anchor = get_node_equation_number(self, node), node["ids"][0]
            self.body.append(f'<a class="eqno" href="#{anchor}" tabindex="-1">({number})</a>')
        self.body.append(f'<div class="scroller">{self._formula(node, display=True)}</div></div>\n')
        raise nodes.SkipNode

    def add_permalink_ref(self, node: nodes.Element, title: str) -> None:
        if node["ids"]:  # No Tab stop: a keyboard user reaches sections through the contents.
            link = f'href="#{node["ids"][0]}" title="{title}" tabindex="-1" aria-hidden="true"'
            self.body.append(f'<a class="headerlink" {link}></a>')

    def visit_image(self, node: nodes.Element) -> None:
        source = Path(self.builder.srcdir, node["uri"])
        if source.suffix == ".svg" and (box := _VIEW_BOX.search(source.read_bytes())):
            # With its size known, a figure has its space before it arrives.
            width, height = (round(_PIXELS_PER_POINT * float(side)) for side in box.groups())
            address = f"{self.builder.imgpath}/{self.builder.images[node['uri']]}"
            address += f"?v={zlib.crc32(source.read_bytes()):x}"
            alt = escape(node.get("alt", ""))
            size = f'width="{width}" height="{height}"'
            self.body.append(f'<img src="{address}" alt="{alt}" {size} loading="lazy">')
            raise nodes.SkipNode
        super().visit_image(node)

    def visit_table(self, node: nodes.Element) -> None:
        self.body.append('<div class="scroller">')
        super().visit_table(node)

    def depart_table(self, node: nodes.Element) -> None:
        super().depart_table(node)
        self.body.append("</div>")


def _name_figures(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """A figure's file is named after its label, and its caption offers it for download."""
    for figure in doctree.findall(nodes.figure):
        label = next((name for name in figure["ids"] if name.startswith("fig-")), None)
        image, caption = figure.next_node(nodes.image), figure.next_node(nodes.caption)
        if label and image and caption and Path(image["uri"]).suffix == ".svg":
            name = f"{label.removeprefix('fig-')}.svg"
            app.env.images[image["uri"]] = {page}, name
            address = escape(f"{'../' * page.count('/')}{app.builder.imagedir}/{name}")
            link = f'<a href="{address}" download aria-label="SVG: download {name}">SVG</a>'
            caption += nodes.raw("", f' <span class="download">{link}</span>', format="html")


def _attach_punctuation(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """A line may break on either side of a formula, which would strand its bracket or stop."""
    for formula in list(doctree.findall(nodes.math)):
        siblings, at = formula.parent, formula.parent.index(formula)
        previous, following = siblings[at - 1 : at], siblings[at + 1 : at + 2]
        if previous and isinstance(text := previous[0], nodes.Text) and text.endswith("("):
            formula["before"], siblings[at - 1] = "(", nodes.Text(text[:-1])
        if following and isinstance(text := following[0], nodes.Text):
            rest = text.lstrip(".,;:?!)")
            formula["after"], siblings[at + 1] = text[: len(text) - len(rest)], nodes.Text(rest)


def _unnumber_bibliography(app: Sphinx, doctree: nodes.document, page: str) -> None:
    # Works are cited by author and year, so the numbers that docutils gives them refer to nothing.
    for entry in list(doctree.findall(nodes.citation)):
        _, text = entry.children
        entry.replace_self(nodes.paragraph("", "", *text.children, classes=["book-reference"]))


def setup(app: Sphinx) -> None:
    app.set_translator("html", Translator)
    if npm.modules() is None:
        app.setup_extension("sphinx-mathjax-offline")
    for step in _name_figures, _attach_punctuation, _unnumber_bibliography:
        app.connect("doctree-resolved", step)
