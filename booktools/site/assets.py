"""Files that the build adds to the site's ``_static`` folder, and which pages load them."""

import json
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx


def static_path(app: Sphinx, name: str) -> Path:
    """Where to write the file `name`. Its folder exists."""
    path = Path(app.outdir, "_static", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_data(app: Sphinx, name: str, value: Any) -> None:
    """Store what ``book.data(name)`` gives. It is a script, which even a `file:` page may load."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    static_path(app, f"data/{name}.js").write_text(f"document.currentScript.value={text}", "utf-8")


def has_class(context: dict[str, Any], name: str) -> bool:
    """Whether an element of the page that is being written has this class."""
    return bool(re.search(rf'class="([^"]* )?{name}[ "]', context.get("body", "")))


def load_with(app: Sphinx, name: str, *files: str, **options: Any) -> None:
    """Load these scripts and style sheets on the pages where an element has the class `name`."""

    def add(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
        for file in files if has_class(context, name) else ():
            (app.add_css_file if file.endswith(".css") else app.add_js_file)(file, **options)

    app.connect("html-page-context", add)
