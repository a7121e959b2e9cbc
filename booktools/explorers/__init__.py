"""The Sphinx extension that makes explorers work on the site, with no kernel."""

import gzip
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from booktools.site.assets import load_with

PAGE_BUDGET = 500_000  # bytes of gzipped twins, still pictures included
_logger = logging.getLogger(__name__)


def _check_size(app: Sphinx, doctree: nodes.document, page: str) -> None:
    outputs = (raw.astext() for raw in doctree.findall(nodes.raw))
    twins = "".join(html for html in outputs if '<div class="icl-explorer"' in html)
    if (size := len(gzip.compress(twins.encode(), compresslevel=6))) > PAGE_BUDGET:
        _logger.warning(
            f"the explorers of this page take {size // 1000} kB gzipped, and the limit is "
            f"{PAGE_BUDGET // 1000} kB; give their controls fewer stops or their curves fewer "
            "points.",
            location=page,
        )


def setup(app: Sphinx) -> None:
    app.config.html_static_path.append(str(Path(__file__).with_name("static")))
    app.connect("doctree-resolved", _check_size)
    for drawn in ("icl-explorer", "uses-python"):
        load_with(app, drawn, "explorer.css", priority=910)
        load_with(app, drawn, "chart.js", priority=110)
    load_with(app, "icl-explorer-still", "explorer.js", priority=120)
