"""The book's own theme: its templates, style sheets, scripts and type."""

import re
import shutil
import time
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from booktools.site import npm
from booktools.site.assets import static_path

_NAME = "icl_book"
_STYLES = ("colours", "layout", "article", "code", "controls", "print")
_SCRIPTS = ("menus", "work", "folds", "predict", "scrollers", "previews")
_TYPE = (
    "@fontsource-variable/source-serif-4/wght.css",
    "@fontsource-variable/source-serif-4/wght-italic.css",
    "@fontsource-variable/source-sans-3/wght.css",
    "katex/dist/katex.min.css",
)
_FIRST_FONTS = (
    "source-serif-4-latin-wght-normal",
    "source-serif-4-latin-wght-italic",
    "source-sans-3-latin-wght-normal",
    "KaTeX_Main-Regular",
    "KaTeX_Math-Italic",
)
_UNUSED = re.compile(
    r"(doctools|documentation_options|sphinx_highlight)\.js|(pygments|mystnb\.\w+)\.css"
)


def _choose(app: Sphinx, config: Config) -> None:
    # Jupyter Book has filled the options with those of its own theme.
    config.html_context["footer"] = config.html_theme_options.get("extra_footer", "")
    config.html_context["author"] = config.author
    config.html_context["first_fonts"] = _FIRST_FONTS if npm.modules() else ()
    config.html_context["edition"] = int(time.time())  # for `book.address`
    config.html_theme, config.html_theme_options = _NAME, {}


def _copy_type(app: Sphinx) -> None:
    """Gather the fonts' style sheets in one, with the files that every current browser picks."""
    if (modules := npm.modules()) is None:
        return
    sheets = []
    for sheet in (modules / name for name in _TYPE):
        css = re.sub(r',url\([^)]+\) format\("(woff|truetype)"\)', "", sheet.read_text("utf-8"))
        for font in re.findall(r"url\(([^)]+\.woff2)\)", css):
            shutil.copyfile(sheet.parent / font, static_path(app, f"type/{Path(font).name}"))
            css = css.replace(font, Path(font).name)
        # A text font that comes late is left for the next page, so that no line moves.
        sheets.append(css.replace("font-display: swap", "font-display: optional"))
        package = next(folder for folder in sheet.parents if (folder / "LICENSE").exists())
        shutil.copyfile(package / "LICENSE", static_path(app, f"type/LICENSE-{package.name}.txt"))
    static_path(app, "type/type.css").write_text("\n".join(sheets), "utf-8")
    app.add_css_file("type/type.css", priority=100)


def _trim(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Drop what Sphinx and its extensions would load in vain, and let nothing hold the page up."""

    def is_used(asset: Any) -> bool:
        is_mathjax = "mathjax" in f"{asset.filename} {asset.attributes.get('body')}".lower()
        return not (_UNUSED.search(str(asset.filename)) or (is_mathjax and npm.modules()))

    for key in ("script_files", "css_files"):
        context[key] = [asset for asset in context[key] if is_used(asset)]
    for script in context["script_files"]:
        if re.search("clipboard|copybutton", str(script.filename)):
            script.attributes["defer"] = "defer"


def setup(app: Sphinx) -> None:
    app.add_html_theme(_NAME, str(Path(__file__).parent))
    app.connect("config-inited", _choose)
    app.connect("builder-inited", _copy_type)
    app.connect("html-page-context", _trim, priority=990)
    for name in _STYLES:
        app.add_css_file(f"{name}.css", priority=900)
    app.add_js_file("book.js", priority=100)  # at once: it sets the theme before the first paint
    for name in _SCRIPTS:
        app.add_js_file(f"{name}.js", loading_method="defer")
