"""Build the site with every warning fatal."""

import argparse
import gc
import shutil
import sys
from pathlib import Path
from typing import Any

from jupyter_book.sphinx import build_sphinx

from booktools import project
from booktools.fields import SourceError


def build(parser: argparse.ArgumentParser, root: Path, out: Path, **settings: Any) -> Path:
    """Build the book in `root`, and return the site's folder, or else end `parser`'s command.

    The folder `out` also keeps the execution cache. The `settings` are Sphinx's, and take
    precedence over `_config.yml`.
    """
    root, out = root.resolve(), out.resolve()
    html, doctrees = out / "html", out / ".doctrees"
    try:
        project.configuration(root)
        project.contents(root)
    except SourceError as error:
        parser.error(str(error))
    if html.exists() and any(html.iterdir()) and not doctrees.exists():
        parser.error(f"{html} is not a build of this book; move it, or change --out.")
    # Only execution is cached: an incremental build would keep deleted pages, and would not
    # repeat the warnings of unchanged ones.
    if html.exists():
        shutil.rmtree(html)
    doctrees.mkdir(parents=True, exist_ok=True)
    settings |= {
        "external_toc_path": (root / project.CONTENTS).as_posix(),
        "external_toc_exclude_missing": True,
        "latex_individualpages": False,
    }
    gc.set_threshold(50_000)  # Searching for garbage would take a fifth of Sphinx's time.
    status = build_sphinx(
        root,
        html,
        noconfig=True,
        path_config=str(root / project.CONFIGURATION),
        confoverrides=settings,
        doctreedir=doctrees,
        freshenv=True,
        warningiserror=True,
        keep_going=True,
        quiet=True,  # Sphinx's own progress is a line for each image
    )
    if isinstance(status, KeyboardInterrupt):
        parser.exit(130, "The pages that finished are kept; the next build goes on from them.\n")
    if status != 0:
        sys.exit("The build failed: see the warnings and errors above.")
    return html
