"""Copy Python, NumPy, the library and the editor into a site that has a use for them."""

import hashlib
import json
import shutil
import sys
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from booktools.project import ROOT
from booktools.site import npm
from booktools.site.assets import has_class, static_path

_HERE = Path(__file__).parent
_PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_PLATFORM = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"]


def _numpy() -> Path:
    """NumPy's wheel for the browser, downloaded first if need be."""
    pin = _HERE / "numpy.txt"
    folder = ROOT / "_build" / "numpy"
    options = ["--no-deps", "--only-binary=:all:", "--require-hashes", *_PLATFORM]
    pip = [sys.executable, "-m", "pip", "download", *options, f"-r{pin}", f"-d{folder}"]
    npm.download(pip, pin, folder)
    return next(folder.glob("*.whl"))


def _zip_our_code(path: Path) -> None:
    packages = [_HERE.parent / "__init__.py", _HERE / "__init__.py"]
    sources = [*packages, *(_HERE / "guest").glob("*.py"), *(ROOT / "icl_lib").rglob("*.py")]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for source in sorted(sources):
            archive.write(source, source.relative_to(ROOT))


@cache
def _ship(app: Sphinx) -> dict[str, Any] | None:
    """Write the files, and describe them for `python.js`."""
    if (modules := npm.modules()) is None:
        return None
    folder = static_path(app, "python/numpy.zip").parent
    shutil.copyfile(_numpy(), folder / "numpy.zip")
    for name in _PYODIDE:
        # Many hosts send .mjs with a type that a browser refuses to run.
        shutil.copyfile(modules / "pyodide" / name, folder / name.replace(".mjs", ".js"))
    # With no packages listed, Pyodide has nothing to ask another host for.
    lock = json.loads((modules / "pyodide/pyodide-lock.json").read_bytes()) | {"packages": {}}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock), "utf-8")
    _zip_our_code(folder / "book.zip")
    editor = npm.bundle(_HERE / "editor.mjs", modules / "@codemirror/view/LICENSE")
    static_path(app, "editor.js").write_text(editor, "utf-8")
    shutil.copyfile(modules / "katex/dist/katex.min.js", static_path(app, "katex.js"))
    sizes = {path: path.stat().st_size for path in sorted(folder.iterdir())}
    imported = sum(size for path, size in sizes.items() if path.suffix == ".js")
    # A file's digest is part of its address, so that a browser keeps it until it changes.
    digests = {path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:8] for path in sizes}
    return {"bytes": sum(sizes.values()), "imported": imported, "digests": digests}


def _equip(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    if has_class(context, "uses-python"):
        app.add_js_file(None, body=f"book.runtime = {json.dumps(_ship(app))};", priority=130)
        app.add_css_file("runtime.css", priority=920)
        app.add_js_file("python.js", priority=130)
        app.add_js_file("code.js", priority=130, loading_method="defer")


def setup(app: Sphinx) -> None:
    app.config.html_static_path.append(str(_HERE / "static"))
    app.connect("html-page-context", _equip)
