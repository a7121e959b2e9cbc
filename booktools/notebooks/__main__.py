"""Write the book's pages as notebooks. One that you have changed is kept."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from booktools.fields import SourceError
from booktools.notebooks.book import Book
from booktools.notebooks.notebook import make_notebook
from booktools.notebooks.workspace import FOLDER, Outcome, remove_second_names, save
from booktools.project import ROOT
from booktools.site.repository import find_repository


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m booktools.notebooks", description=__doc__)
    parser.add_argument("--root", type=Path, default=ROOT, help="the folder of _toc.yml")
    parser.add_argument("--out", type=Path, help=f"where to write (default: ROOT/{FOLDER})")
    parser.add_argument("--no-solutions", action="store_true", help="leave worked solutions out")
    parser.add_argument("--colab", action="store_true", help="for the branch that Colab opens")
    options = parser.parse_args(arguments)
    if options.colab and not options.out:
        parser.error(f"--colab needs --out, since its notebooks do not belong in {FOLDER}/.")
    out: Path = options.out or options.root / FOLDER
    if out.exists() and not out.is_dir():
        parser.error(f"--out is {out}, which is a file; name a folder.")
    try:
        book = Book(options.root)
        print("Preparing the notebooks and their exercises' checks...", flush=True)
        url = getattr(find_repository(options.root), "url", None)
        edition = {"solutions": not options.no_solutions, "for_colab": options.colab}
        notebooks = {
            out / page.notebook_name: make_notebook(book, page, url, **edition)
            for page in book.notebook_pages
        }
    except SourceError as error:
        sys.exit(f"No notebook was written. {error}")
    outcomes = {path: save(notebook, path) for path, notebook in notebooks.items()}
    for path, outcome in outcomes.items():
        if outcome is Outcome.KEPT:
            print(
                f"Kept your {path.name}, though the book has a different version. "
                "To get that one, rename yours and run this again."
            )
    remove_second_names(out)
    written = sum(outcome is Outcome.WRITTEN for outcome in outcomes.values())
    print(f"{out}: {written} of {len(outcomes)} notebooks written, the others left as they are.")


if __name__ == "__main__":
    main()
