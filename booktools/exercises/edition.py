"""Build the site without solutions, reusing the pages that the full edition has executed."""

import argparse
from pathlib import Path

from booktools.project import ROOT
from booktools.site.build import build
from booktools.site.execution import CACHE_FOLDER


def main() -> None:
    parser = argparse.ArgumentParser("python -m booktools.exercises.edition", description=__doc__)
    parser.add_argument("--root", type=Path, default=ROOT, help="the folder of _config.yml")
    root = parser.parse_args().root.resolve()
    out, cache = root / "_build" / "without-solutions", root / "_build" / CACHE_FOLDER
    site = build(parser, root, out, exercise_solutions=False, nb_execution_cache_path=str(cache))
    print(f"The edition without solutions is at {(site / 'index.html').as_uri()}")


if __name__ == "__main__":
    main()
