"""Build the book's site, executing the pages that have changed. Any warning fails the build."""

import argparse
from pathlib import Path

from booktools.project import ROOT
from booktools.site.build import build
from booktools.site.server import serve


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m booktools.site", description=__doc__)
    parser.add_argument("--root", type=Path, default=ROOT, help="the folder of _config.yml")
    parser.add_argument("--out", type=Path, help="the build folder (default: _build in the root)")
    parser.add_argument("--refresh", action="store_true", help="execute every page again")
    parser.add_argument(
        "--jobs", type=int, help="pages to execute at once (default: as cores and memory allow)"
    )
    parser.add_argument("--serve", action="store_true", help="then serve it, to this machine alone")
    options = parser.parse_args()
    if options.jobs is not None and options.jobs < 1:
        parser.error(f"--jobs is {options.jobs}; give 1 or more.")
    out = options.out or options.root / "_build"
    site = build(
        parser, options.root, out, execute_afresh=options.refresh, execution_jobs=options.jobs or 0
    )
    if options.serve:
        serve(site)
    else:
        print(f"The book is at {(site / 'index.html').as_uri()}")
        print("For Python in the page, serve it: `make serve`, or add --serve.")


if __name__ == "__main__":
    main()
