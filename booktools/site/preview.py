"""Build a few pages of the book. Every other page is reduced to its title."""

import argparse
from pathlib import Path

from booktools.project import ROOT, page_names
from booktools.site import chromium
from booktools.site.build import build
from booktools.site.execution import CACHE_FOLDER
from booktools.site.screenshots import VIEWS, take_screenshots


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m booktools.site.preview", description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path, help="such as book/setup.md")
    parser.add_argument("--out", type=Path, help="the build folder (default: _build/preview)")
    parser.add_argument("--refresh", action="store_true", help="execute the pages again")
    parser.add_argument(
        "--screenshots",
        nargs="*",
        choices=VIEWS,
        metavar="VIEW",
        help=f"save pictures of these views (default: all of {', '.join(VIEWS)})",
    )
    parser.add_argument("--unfold", action="store_true", help="open dropdowns in the pictures")
    options = parser.parse_args()
    listed = {ROOT / f"{name}.md": name for name in page_names()}
    for page in options.pages:
        if not page.is_file() or page.resolve() not in listed:
            parser.error(f"{page} is not a page of _toc.yml; name one such as book/setup.md.")
    if options.screenshots is not None and (problem := chromium.why_unavailable()):
        parser.error(problem)

    names = [listed[page.resolve()] for page in options.pages]
    out = (options.out or ROOT / "_build" / "preview").resolve()
    site = build(
        parser,
        ROOT,
        out,
        execute_afresh=options.refresh,
        only_pages=[*names, "book/bibliography"],  # Citations resolve only against that page.
        suppress_warnings=["ref.ref", "ref.numref", "ref.eq"],  # They lead to pages left out.
        # By default a page that ran for the preview or for the book has run for both.
        nb_execution_cache_path=str((out if options.out else out.parent) / CACHE_FOLDER),
    )
    for name in names:
        print(html := site / f"{name}.html")
        if options.screenshots is not None:
            views = options.screenshots or VIEWS
            take_screenshots(html, out / "screenshots", views, unfold=options.unfold)


if __name__ == "__main__":
    main()
