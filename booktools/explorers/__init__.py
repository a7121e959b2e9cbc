"""The Sphinx extension that makes explorers work on the site, with no kernel."""

from pathlib import Path

from sphinx.application import Sphinx

from booktools.site.assets import load_with


def setup(app: Sphinx) -> None:
    app.config.html_static_path.append(str(Path(__file__).with_name("static")))
    for drawn in ("icl-explorer", "uses-python"):
        load_with(app, drawn, "explorer.css", priority=910)
        load_with(app, drawn, "chart.js", priority=110)
    load_with(app, "icl-explorer-still", "explorer.js", priority=120)
