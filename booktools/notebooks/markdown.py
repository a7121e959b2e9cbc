"""Rewrite MyST as the plain Markdown that every notebook viewer shows."""

import re
import textwrap
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from mdit_py_plugins.dollarmath import dollarmath_plugin

from booktools.fields import SourceError
from booktools.myst import directives, syntax
from booktools.myst.syntax import Place
from booktools.notebooks import references
from booktools.notebooks.book import Book, Page
from booktools.notebooks.citations import Citations

_CITATION_ROLES = ("cite:t", "cite:p")
_INVISIBLE = ("front_matter", "myst_target", "myst_line_comment", "myst_block_break")
_RULES = {"text-align:left": ":--", "text-align:right": "--:", "text-align:center": ":-:"}
_TEX_COMMENT = re.compile(r"(?<!\\)%.*")
_MARKUP = re.compile(r"[$`*_{]")
_UNKNOWN_PLACE = Place("<text>")


class Converter:
    """Converts the text of one notebook, which is `page` of `book` or else stands apart from it.

    Numbers are those of the site. Whatever has no plain form raises `SourceError`.
    Given `folder`, what stands before a notebook's name in its address, a reference to another
    notebook is a link.
    """

    def __init__(self, book: Book, page: Page | None = None, folder: str | None = None) -> None:
        self._book, self._page, self._folder = book, page, folder
        self.citations = Citations(book.bibliography_files)

    def convert(self, text: str, place: Place = _UNKNOWN_PLACE) -> str:
        """Plain Markdown for the MyST `text`, whose first line is at `place`."""
        return self.blocks(syntax.parse(text).children, place)

    def convert_inline(self, text: str, place: Place = _UNKNOWN_PLACE) -> str:
        """The same for a phrase, such as a title or a caption."""
        return self._spans(syntax.parse_inline(text.strip()), place)

    def blocks(self, nodes: Iterable[Node], start: Place, gap: str = "\n\n") -> str:
        """The same for nodes that were parsed from a text which begins at `start`."""
        return gap.join(self._block(node, start) for node in nodes if node.type not in _INVISIBLE)

    def linked(self, words: str, page: Page, heading: str = "") -> str:
        """Plain Markdown `words`, as a link if `page` is another notebook."""
        if self._folder is None or page is self._page or page not in self._book.notebook_pages:
            return words
        address = self._folder + quote(page.notebook_name)
        if heading and not _MARKUP.search(heading):  # Jupyter's anchor is the text as it is shown
            address += "#" + quote(heading.replace(" ", "-"), safe=":,?'")
        return f"[{words}]({address})"

    def _block(self, node: Node, start: Place) -> str:
        place = start.of(node)
        if directive := directives.directive_name(node):
            return self._directive(directive, node, place)
        match node.type:
            case "paragraph":
                return self._spans(node.children[0], place)
            case "heading":
                return f"{'#' * int(node.tag[1])} {self._spans(node.children[0], place)}"
            case "math_block":
                return f"$${_one_line(node.content)}$$"
            case "math_block_label":
                number = self._book.target(node.info, place).number
                return rf"$${_one_line(node.content)} \tag{{{number}}}$$"
            case "bullet_list" | "ordered_list":
                return self._list(node, start)
            case "blockquote":
                return _quoted(self.blocks(node.children, start))
            case "table":
                return self._table(node, start)
            case "fence":
                return f"{node.markup}{node.info}\n{node.content}{node.markup}"
            case "code_block":
                return textwrap.indent(node.content.rstrip("\n"), "    ")
            case "hr":
                return "---"
        raise _unsupported(node, place)

    def _directive(self, name: str, node: Node, place: Place) -> str:
        if name in ("code-cell", "exercise"):
            raise place.error(f"{{{name}}} is inside another block; move it to the top level.")
        if name != "admonition":
            raise place.error(
                f"the directive {{{name}}} has no form in a notebook; "
                "use {admonition}, {code-cell} or {exercise}."
            )
        box = directives.read_admonition(node, place)
        title = self.convert_inline(box.title, place)
        body = self.convert(box.body, box.body_place)
        return folded(title, body) if "dropdown" in box.classes else boxed(title, body)

    def _list(self, node: Node, start: Place) -> str:
        blocks = [block for item in node.children for block in item.children]
        tight = any(block.hidden for block in blocks if block.type == "paragraph")
        gap = "\n" if tight else "\n\n"
        items = []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number if node.type == 'ordered_list' else ''}{node.markup} "
            body = textwrap.indent(self.blocks(item.children, start, gap), " " * len(marker))
            items.append(marker + body[len(marker) :])
        return gap.join(items)

    def _table(self, node: Node, start: Place) -> str:
        rows = [row for group in node.children for row in group.children]
        lines = [[self._table_cell(cell, start.of(row)) for cell in row.children] for row in rows]
        styles = (str(cell.attrs.get("style")) for cell in rows[0].children)
        lines.insert(1, [_RULES.get(style, ":--") for style in styles])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _table_cell(self, cell: Node, place: Place) -> str:
        # A bar would end the cell, and Jupyter does not unescape one inside mathematics.
        return "".join(
            self._span(span, place).replace(r"\|", r"\Vert{}").replace("|", r"\vert{}")
            if span.type == "math_inline"
            else self._span(span, place).replace("|", r"\|")
            for span in cell.children[0].children
        )

    def _spans(self, parent: Node, place: Place) -> str:
        return "".join(self._span(node, place) for node in parent.children)

    def _span(self, node: Node, place: Place) -> str:
        match node.type:
            case "text" if "$" in node.content:
                raise place.error(rf"a $ is not closed in {node.content!r}; close it or write \$.")
            case "text":
                return node.content
            case "text_special":
                # Jupyter takes any dollar that it sees in running text for mathematics.
                return "<span>&#36;</span>" if node.content == "$" else node.markup
            case "softbreak":
                return " "
            case "hardbreak":
                return "<br>"
            case "em" | "strong":
                return f"{node.markup}{self._spans(node, place)}{node.markup}"
            case "code_inline":
                padding = " " if "`" in node.content else ""
                return f"{node.markup}{padding}{node.content}{padding}{node.markup}"
            case "math_inline":
                return f"${_one_line(node.content)}$"
            case "math_inline_double":
                following = node.next_sibling
                if following and following.type == "text" and following.content.startswith(" (eq"):
                    raise place.error("a labelled equation needs a blank line before its $$.")
                return f"$${_one_line(node.content)}$$"
            case "link":
                return self._link(node, place)
            case "myst_role":
                return self._role(node.meta["name"], node.content, place)
        raise _unsupported(node, place)

    def _link(self, node: Node, place: Place) -> str:
        address, words = str(node.attrs["href"]), self._spans(node, place)
        parts = urlsplit(address)
        if parts.scheme in ("http", "https", "mailto"):
            return f"[{words}](<{address}>)"
        role, target = ("doc", parts.path) if parts.path else ("ref", parts.fragment)
        return self._reference(role, target, place, words)

    def _reference(self, role: str, content: str, place: Place, words: str = "") -> str:
        own, target = references.resolve(self._book, self._page, role, content, place)
        return self.linked(words or self.convert_inline(own, place), target.page, target.heading)

    def _role(self, name: str, content: str, place: Place) -> str:
        if name == "slides":
            return f"slides for the {content.replace('-', ' ')} (on the website)"
        if name in references.ROLES:
            return self._reference(name, content, place)
        if name in _CITATION_ROLES:
            return self.citations.cite(content, in_text=name == "cite:t", place=place)
        known = ", ".join(f"{{{role}}}" for role in references.ROLES + _CITATION_ROLES)
        raise place.error(f"the role {{{name}}} has no form in a notebook; use one of {known}.")


def boxed(title: str, body: str) -> str:
    """Plain Markdown, set off under a title."""
    return _quoted(f"**{title}**\n\n{body}")


def folded(title: str, body: str) -> str:
    """Plain Markdown, hidden until the reader clicks its title."""
    # Markdown is not read inside <summary>, though mathematics is.
    parser = MarkdownIt().use(dollarmath_plugin)
    parser.add_render_rule("math_inline", lambda _, tokens, at, *rest: f"${tokens[at].content}$")
    summary = f"<summary><b>{parser.renderInline(title)}</b></summary>"
    return f"<details>\n{summary}\n\n{_quoted(body)}\n\n</details>"


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _one_line(tex: str) -> str:
    # Jupyter lifts mathematics out before it reads Markdown, with any "> " that starts a line.
    tex = " ".join(_TEX_COMMENT.sub("", tex).split())
    return f"{tex} {{}}" if tex.endswith("\\") else tex


def _unsupported(node: Node, place: Place) -> SourceError:
    kind = node.type.replace("_", " ")
    return place.error(
        f"{kind} {node.content.strip()[:40]!r} has no form in a notebook that stands alone; "
        "keep to the syntax in docs/maintainers/pages.md."
    )
