"""Lay one page out as the cells of a notebook."""

import re
from collections.abc import Iterator
from functools import cached_property, partial

from markdown_it.tree import SyntaxTreeNode as Node
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from booktools.exercises.cells import FOLDED, HOW_TO_ANSWER, KERNELSPEC, chapter_cells, start_cell
from booktools.exercises.loader import load
from booktools.exercises.variant import Variant
from booktools.myst import directives, syntax
from booktools.notebooks import api, colab, library
from booktools.notebooks.book import Book, Page
from booktools.notebooks.markdown import Converter, folded

ARCHIVE = "notebooks.zip"
"""All the notebooks, in the site's download menu."""

_FOLDING_TAGS = ("hide-input", "hide-cell")
_TAGS = (*_FOLDING_TAGS, "settings", "experiment", "remove-cell")
_CELL_DIRECTIVES = ("code-cell", "exercise", "eval-rst")
_METADATA = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
_SHORTCUTS = {"notation.ipynb": "Notation", "api.ipynb": "Library reference"}
_HOW_TO_RUN = (
    "Choose **{}** to draw the figures and start the explorers. Folded cells run too: click one to "
    "read it."
)
_WHERE_SETTINGS_ARE = (
    "To change an experiment, edit its cell that begins `# Settings`, and run that cell and those "
    "below it. The figures follow your values, while the text and captions keep the book's."
)
_ABOUT_LINKS = (
    "The links open the book's other notebooks, which must be in the same folder as this one. If "
    f"you downloaded it alone, get `{ARCHIVE}` from the download menu of the book's site."
)


def make_notebook(
    book: Book,
    page: Page,
    repository_url: str | None = None,
    *,
    solutions: bool = False,
    for_colab: bool = False,
) -> NotebookNode:
    """The notebook of `page`.

    Args:
        book: The book that it belongs to.
        page: One of the book's `notebook_pages`.
        repository_url: Where the library can be installed from, if anywhere.
        solutions: Fold each exercise's worked solution under it.
        for_colab: Install the library, and link to the other notebooks on Colab.
    """
    cells = list(_Layout(book, page, repository_url, solutions, for_colab).cells())
    for index, cell in enumerate(cells):
        # Random ids would make each generation differ from the last.
        cell.id = f"cell-{index}"
    return new_notebook(cells=cells, metadata=_METADATA)


def _runs(nodes: list[Node]) -> list[list[Node]]:
    """Cut at each heading, so that Jupyter can fold sections, and around each cell directive."""
    runs: list[list[Node]] = []
    for node in nodes:
        if not runs or node.type == "heading" or _is_cell(node) or _is_cell(runs[-1][-1]):
            runs.append([])
        runs[-1].append(node)
    return runs


def _is_cell(node: Node) -> bool:
    return directives.directive_name(node) in _CELL_DIRECTIVES


class _Layout:
    def __init__(
        self, book: Book, page: Page, repository_url: str | None, solutions: bool, for_colab: bool
    ) -> None:
        self._book, self._page, self._repository_url = book, page, repository_url
        self._solutions, self._for_colab = solutions, for_colab
        self._converter = Converter(book, page, colab.folder(repository_url) if for_colab else "")
        self._has_settings = any("settings" in code.tags for code in page.code.values())

    def cells(self) -> Iterator[NotebookNode]:
        for run in _runs(self._page.tree.children):
            directive = directives.directive_name(run[0])
            if directive == "code-cell":
                yield from self._code(run[0])
            elif directive == "exercise":
                if run[0] is self._nodes("exercise")[0]:
                    yield from self._exercises_head()
                yield from self._exercise(run[0])
            elif directive == "eval-rst":
                entries = api.entries(run[0].content, self._page.place.of(run[0]))
                yield from map(new_markdown_cell, entries)
            elif run[0].tag == "h1":
                yield from self._head()
                yield from self._prose(run[1:])
            else:
                yield from self._prose(run)
        if self._page is next(iter(self._book.pages.values())):
            yield new_markdown_cell(self._contents())
        if references := self._converter.citations.reference_list():
            yield new_markdown_cell(references)
        if navigation := self._navigation():
            yield new_markdown_cell(f"---\n\n{navigation}")

    def _nodes(self, directive: str) -> list[Node]:
        return [n for n in self._page.tree.children if directives.directive_name(n) == directive]

    def _prose(self, nodes: list[Node]) -> Iterator[NotebookNode]:
        if text := self._converter.blocks(nodes, self._page.place):
            yield new_markdown_cell(text)

    def _numbered_title(self, page: Page) -> str:
        title = self._converter.convert_inline(page.title, page.place)
        return f"{page.number}. {title}" if page.number else title

    def _head(self) -> Iterator[NotebookNode]:
        runs, navigation = self._page.is_executable, self._navigation()
        advice = [f"From the book *{self._book.title}*."]
        menu = "Runtime ▸ Run all" if self._for_colab else "Run ▸ Run All Cells"
        advice += [_HOW_TO_RUN.format(menu)] * runs + [_WHERE_SETTINGS_ARE] * self._has_settings
        parts = [f"# {self._numbered_title(self._page)}", navigation, " ".join(advice)]
        if not self._for_colab:
            remedies = [library.how_to_install(self._repository_url), _ABOUT_LINKS]
            title = "If `icl_lib` is missing, or a link leads nowhere"
            parts.append(folded(title, "\n\n".join(remedies)))
        yield new_markdown_cell("\n\n".join(filter(None, parts)))
        if self._for_colab and runs:
            yield new_code_cell(library.install_command(self._repository_url))

    def _navigation(self) -> str:
        pages, link = self._book.notebook_pages, self._converter.linked
        at = pages.index(self._page)
        steps = [link("Index", pages[0])] if at else []
        for word, neighbours in (("Previous", pages[1:at][-1:]), ("Next", pages[at + 1 :][:1])):
            steps += [link(f"{word}: {self._numbered_title(p)}", p) for p in neighbours]
        for page in pages:
            if page.notebook_name in _SHORTCUTS and abs(pages.index(page) - at) > 1:
                steps.append(link(_SHORTCUTS[page.notebook_name], page))
        return " · ".join(steps)

    def _contents(self) -> str:
        items = [
            f"- {self._converter.linked(self._numbered_title(page), page)}"
            for page in self._book.notebook_pages
            if page is not self._page
        ]
        return "\n".join(["## The notebooks", "", *items])

    def _code(self, node: Node) -> Iterator[NotebookNode]:
        place = self._page.place.of(node)
        code = self._page.code[node]
        if unknown := [tag for tag in code.tags if tag not in _TAGS]:
            raise place.error(f"the tags {unknown} have no meaning here; use {_TAGS}.")
        if "remove-cell" in code.tags:  # the build's checks
            return
        if re.search(r"^:?load: ", node.content, re.MULTILINE):
            raise place.error("a notebook cannot :load: a file; tag this cell remove-cell.")
        figure_name = ""
        if figure := self._page.figures.get(node):
            figure_name = self._book.numbered(figure)
        if "settings" in code.tags:  # open, even where the site folds it
            label = "" if code.source.startswith(("%%", "# Settings")) else "# Settings\n"
            yield new_code_cell(label + code.source, metadata={"tags": ["settings"]})
        elif code.tags:
            # Outputs stay open, even under hide-cell, so that no error is ever hidden.
            yield new_code_cell(_with_summary(code, figure_name), metadata=FOLDED)
        else:
            yield new_code_cell(code.source)
        if figure_name:
            caption = self._converter.convert_inline(code.figure["caption"], place)
            # Other settings can make even a caption without numbers untrue.
            note = " *(This caption is for the book's settings.)*" * self._has_settings
            yield new_markdown_cell(f"**{figure_name}.** {caption}{note}")

    @cached_property
    def _variants(self) -> dict[str, Variant]:
        variants = {}
        for node in self._nodes("exercise"):
            with self._page.place.of(node).blamed():
                name = directives.directive_argument(node)
                variants[name] = Variant.of_book(load(name, self._book.exercise_folder))
                variants[name].token(hidden=False)  # any fault in it belongs to this line
        return variants

    def _exercises_head(self) -> Iterator[NotebookNode]:
        if any(variant.exercise.stub for variant in self._variants.values()):
            yield new_markdown_cell(HOW_TO_ANSWER)
            chapter = "\n".join(code.source for code in self._page.code.values())
            yield start_cell(self._variants.values(), chapter)

    def _exercise(self, node: Node) -> Iterator[NotebookNode]:
        name = directives.directive_argument(node)
        number = int(self._book.targets[f"ex-{name}"].number)
        convert = partial(self._converter.convert, place=syntax.Place(f"exercise {name}"))
        with self._page.place.of(node).blamed():
            yield from chapter_cells(self._variants[name], number, convert)
            if self._solutions:
                solution = convert(self._variants[name].worked.solution)
                yield new_markdown_cell(folded("Worked solution: try it yourself first", solution))


def _with_summary(code: directives.Code, figure_name: str) -> str:
    """The source under a comment, since JupyterLab shows the first line of a folded cell."""
    if code.source.startswith("%%"):  # a cell magic must come first
        return code.source
    if figure_name:
        summary = f"Draw {figure_name}"
    elif code.source.startswith("#"):
        return code.source
    elif code.source.startswith("explorers."):
        summary = "Start the explorer"
    elif "use_style()" in code.source:
        summary = "Imports: run this first"
    else:
        summary = "Supporting code" if "hide-cell" in code.tags else "Code for the output below"
    return f"# {summary}\n{code.source}"
