"""The book's pages, and the number that the site gives to each chapter, equation and figure."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from markdown_it.tree import SyntaxTreeNode

from booktools import project
from booktools.exercises.loader import load
from booktools.myst import directives, syntax
from booktools.myst.syntax import Place

_REFERENCE_PAGES = ("notation", "instructors", "api")  # these have no code, but get notebooks


@dataclass(frozen=True, kw_only=True)
class Page(project.Entry):
    """A page of the contents, parsed."""

    tree: SyntaxTreeNode
    code: dict[SyntaxTreeNode, directives.Code] = field(default_factory=dict)  # its cells
    figures: "dict[SyntaxTreeNode, Target]" = field(default_factory=dict)  # by their cells

    @property
    def number(self) -> str:
        """The chapter's number or letter, as it stands before the title. A section has none."""
        return "" if self.is_section else self.chapter

    @property
    def place(self) -> Place:
        return Place(f"{self.name}.md")

    @property
    def title(self) -> str:
        headings = (node for node in self.tree.children if node.type == "heading")
        return next((node.children[0].content for node in headings), self.name)

    @property
    def is_executable(self) -> bool:
        with self.place.blamed():
            return "kernelspec" in (syntax.front_matter(self.tree) or {})

    @property
    def notebook_name(self) -> str:
        return f"{Path(self.name).name}.ipynb"


@dataclass(frozen=True)
class Target:
    """What a label points to. `title` is MyST, and `number` is empty if the site shows none."""

    kind: Literal["page", "section", "equation", "figure", "exercise", "box"]
    page: Page
    title: str = ""
    number: str = ""
    heading: str = ""  # of the section that holds it


class Book:
    """The sources under `root`, read once. A page that is listed but absent keeps its number."""

    def __init__(self, root: Path = project.ROOT) -> None:
        entries, config = project.contents(root), project.configuration(root)
        self.exercise_folder = root / project.EXERCISES
        self.pages: dict[str, Page] = {}
        self.targets: dict[str, Target] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self.title: str = config.get("title", "")
        self.bibliography_files = [root / name for name in config.get("bibtex_bibfiles", [])]
        sphinx = (config.get("sphinx") or {}).get("config") or {}
        self._number_formats: dict[str, str] = {
            "figure": "Fig. %s",
            "section": "Section %s",
            **sphinx.get("numfig_format", {}),
        }
        for entry in entries:
            if (path := root / f"{entry.name}.md").is_file():
                tree = syntax.parse(syntax.read(path))
                page = self.pages[entry.name] = Page(**vars(entry), tree=tree)
                self._heading = ""
                self._collect(page, page.tree, page.place)

    @cached_property
    def notebook_pages(self) -> list[Page]:
        """The pages that become notebooks, in reading order."""
        pages: dict[str, Page] = {}
        for page in self.pages.values():
            if not (page.is_executable or Path(page.name).name in _REFERENCE_PAGES):
                continue
            if (other := pages.setdefault(page.notebook_name, page)) is not page:
                raise page.place.error(f"{other.name} has the same notebook; rename one page.")
        return list(pages.values())

    def _next_number(self, kind: str, page: Page) -> str:
        # As in Sphinx, all the pages without a chapter number share one count.
        self._counts[kind, page.chapter] += 1
        count = self._counts[kind, page.chapter]
        return f"{page.chapter}.{count}" if page.chapter else str(count)

    def _collect(self, page: Page, tree: SyntaxTreeNode, start: Place) -> None:
        for node in tree.walk(include_self=False):
            directive = directives.directive_name(node)
            if node.type == "heading":
                self._heading = "" if node.tag == "h1" else node.children[0].content
            elif node.type == "myst_target":
                self._label_heading(page, node)
            elif node.type == "math_block_label":
                number = self._next_number("equation", page)
                self.targets[node.info] = Target("equation", page, "", number, self._heading)
            elif directive == "code-cell":
                code = page.code[node] = directives.read_code_cell(node, start.of(node))
                if caption := code.figure.get("caption"):
                    number = self._next_number("figure", page)
                    page.figures[node] = Target("figure", page, caption, number, self._heading)
                    if label := code.figure.get("name"):
                        self.targets[label] = page.figures[node]
            elif directive == "exercise":
                self._counts[directive, page.name] += 1
                number = str(self._counts[directive, page.name])
                label = f"ex-{directives.directive_argument(node)}"
                self.targets[label] = Target("exercise", page, number=number)
            elif directive == "admonition":
                box = directives.read_admonition(node, start.of(node))
                if box.name:
                    self.targets[box.name] = Target("box", page, box.title, heading=self._heading)
                self._collect(page, syntax.parse(box.body), box.body_place)

    def target(self, label: str, place: Place) -> Target:
        """What `label`, which is used at `place`, points to."""
        if not (target := self.targets.get(label)):
            raise place.error(f"undefined label: {label!r}; define it on a page, or correct it.")
        if target.kind != "exercise":
            return target
        with place.blamed():  # Read on demand, so that one faulty exercise stops no other page.
            exercise = load(label.removeprefix("ex-"), self.exercise_folder)
        title = f"Exercise {target.number}: {exercise.title}"
        return replace(target, title=title, heading=title)

    def numbered(self, target: Target, wording: str = "") -> str:
        """Such as ``Figure 2.1``."""
        kind = "figure" if target.kind == "figure" else "section"
        pattern = (wording or self._number_formats[kind]).replace("%s", "{number}")
        return pattern.replace("{number}", target.number).replace("{name}", target.title)

    def _label_heading(self, page: Page, label: SyntaxTreeNode) -> None:
        node = label.next_sibling
        while node is not None and node.type == "myst_target":
            node = node.next_sibling
        if node is None or node.type != "heading":
            target = Target("box", page)
        elif node.tag == "h1":
            target = page_target(page)
        else:
            title = node.children[0].content
            target = Target("section", page, title, heading=title)
        self.targets[label.content] = target


def page_target(page: Page) -> Target:
    return Target("page", page, title=page.title, number=page.number)
