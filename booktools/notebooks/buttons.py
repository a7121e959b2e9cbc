"""Put each page's notebook behind its download button and its launch button."""

import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import nbformat
from sphinx.application import Sphinx
from sphinx.errors import ConfigError
from sphinx.util import logging

from booktools.fields import SourceError
from booktools.notebooks import colab, library
from booktools.notebooks.book import Book
from booktools.notebooks.notebook import ARCHIVE, make_notebook
from booktools.notebooks.workspace import FOLDER
from booktools.site.assets import write_data
from booktools.site.repository import Repository, find_repository

logger = logging.getLogger(__name__)

_BINDER = "https://mybinder.org"
_ARCHIVES = {ARCHIVE: "All the notebooks", library.ARCHIVE: "The library, for pip"}
_notebook_names: dict[str, str] = {}  # by page, for the pages that have code


def binder_url(repository: Repository, notebook_name: str) -> str:
    """The address that opens one of the generated notebooks in JupyterLab on Binder."""
    if repository.host == "github.com":
        source = f"gh/{repository.path}"
    elif repository.host == "gitlab.com":
        source = f"gl/{quote(repository.path, safe='')}"
    else:
        source = f"git/{quote(repository.url, safe='')}"
    query = urlencode({"urlpath": f"lab/tree/{FOLDER}/{notebook_name}"})
    return f"{_BINDER}/v2/{source}/{quote(repository.branch, safe='')}?{query}"


def _write_notebooks(app: Sphinx) -> None:
    """Runs before any page is executed, so that a fault is reported at once."""
    try:
        repository, book = find_repository(app.srcdir), Book(Path(app.srcdir))
        pages = book.notebook_pages
    except SourceError as error:  # or MyST-NB would meet the fault later, with a traceback
        raise ConfigError(str(error)) from error
    app.config.html_context["repository"] = repository
    if repository is None:
        print(
            "The repository and launch buttons are left out: repository.url in _config.yml is "
            "empty, and there is no git remote with a web address. Set either to get them."
        )
    url, solutions = repository.url if repository else None, app.config.exercise_solutions
    library.write_archive(Path(app.outdir))
    with zipfile.ZipFile(Path(app.outdir, ARCHIVE), "w", zipfile.ZIP_DEFLATED) as archive:
        for page in pages:
            if app.config.only_pages and page.name not in app.config.only_pages:
                continue
            try:
                notebook = make_notebook(book, page, url, solutions=solutions)
            except SourceError as error:
                logger.warning("No notebook for %s: %s", page.name, error)
                continue
            path = Path(app.outdir, "_sources", f"{page.name}.ipynb")
            path.parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(notebook, path)
            archive.write(path, f"{FOLDER}/{page.notebook_name}")
            if page.is_executable:
                _notebook_names[page.name] = page.notebook_name
                # A page that was opened as a file can neither save nor fetch its neighbours.
                write_data(app, f"notebooks/{page.name}", path.read_text("utf-8"))


def _offer(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Give the theme its two menus, as pairs of words and an address."""
    files = {f"{words} ({name})": name for name, words in _ARCHIVES.items()}
    if context.get("sourcename"):
        files = {"This page's source (.md)": f"_sources/{context['sourcename']}"} | files
    if name := _notebook_names.get(page):
        files = {"This page as a notebook (.ipynb)": f"_sources/{page}.ipynb"} | files
    context["downloads"] = [(words, context["pathto"](to, 1)) for words, to in files.items()]
    context["launchers"] = launchers = []
    # The notebooks that these services open hold the solutions.
    if name and (repository := context["repository"]) and app.config.exercise_solutions:
        launchers.append(("Binder", binder_url(repository, name)))
        if repository.host == colab.HOST:
            launchers.append(("Colab", colab.folder(repository.url) + name))


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", _write_notebooks)
    app.connect("html-page-context", _offer)
