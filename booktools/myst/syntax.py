"""Parse MyST as the site does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.tree import SyntaxTreeNode
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser

from booktools import fields
from booktools.fields import SourceError


@dataclass(frozen=True)
class Place:
    """A line of a source file, for error messages."""

    file: str
    line: int = 1

    def of(self, node: SyntaxTreeNode) -> "Place":
        """Where `node` is, if the text that it was parsed from starts here."""
        holder: SyntaxTreeNode | None = node
        while holder is not None and not holder.is_root:
            if holder.map:
                return self.below(holder.map[0])
            holder = holder.parent
        return self

    def below(self, lines: int) -> "Place":
        return Place(self.file, self.line + lines)

    def error(self, message: str) -> SourceError:
        return SourceError(f"{self.file}:{self.line}: {message}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report any fault as one at this place."""
        try:
            yield
        except SourceError as error:
            raise self.error(str(error)) from error


@cache
def _parser() -> MarkdownIt:
    # Colon fences and substitutions are parsed so that they cannot pass unnoticed as text.
    config = MdParserConfig(
        enable_extensions={"colon_fence", "dollarmath", "substitution"}, dmath_double_inline=True
    )
    # Without text_join, escapes and entities keep their spelling and can be written back.
    return create_md_parser(config, RendererHTML).disable("text_join")


def read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise SourceError(f"{path.name} is not UTF-8 text; save it as UTF-8.") from None


@cache
def parse(text: str) -> SyntaxTreeNode:
    """The tree is shared, so leave it as it is."""
    return SyntaxTreeNode(_parser().parse(text))


def parse_inline(text: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(_parser().parseInline(text)).children[0]


def front_matter(tree: SyntaxTreeNode) -> dict[str, Any] | None:
    """The settings at the top of a text, or None if it has none."""
    for node in tree.children[:1]:
        if node.type == "front_matter":
            # The blank line makes the line numbers of an error those of the file.
            return fields.read_yaml("the front matter", f"\n{node.content}")
    return None


def split_sections(text: str) -> list[str]:
    """Split a text into its opening, and then each ``##`` heading followed by its text."""
    nodes = [n for n in parse(text).children if n.type == "front_matter" or n.markup == "##"]
    parts = _split(text, nodes, lambda node: node.children[0].content if node.children else "")
    return parts[2:] if nodes and nodes[0].type == "front_matter" else parts


def split_code(text: str) -> list[str]:
    """Prose and the code of ``python`` blocks in turn, starting and ending with prose."""
    nodes = [n for n in parse(text).children if n.type == "fence" and n.info.strip() == "python"]
    return _split(text, nodes, lambda node: node.content.removesuffix("\n"))


def _split(
    text: str, nodes: list[SyntaxTreeNode], content: Callable[[SyntaxTreeNode], str]
) -> list[str]:
    lines, parts, done = text.split("\n"), [], 0
    for node in nodes:
        first, end = node.map or (0, 0)
        parts += ["\n".join(lines[done:first]).strip("\n"), content(node)]
        done = end
    return [*parts, "\n".join(lines[done:]).strip("\n")]
