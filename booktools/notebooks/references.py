"""Cross-references as words, which make sense where they cannot be followed."""

import posixpath

from booktools.myst.syntax import Place
from booktools.notebooks.book import Book, Page, Target, page_target

ROLES = ("eq", "ref", "numref", "doc")


def resolve(
    book: Book, page: Page | None, role: str, content: str, place: Place
) -> tuple[str, Target]:
    """The words, in MyST, of a role in a text of `page` (or of no page), and where it leads."""
    wording, label = _split(content)
    target = _document(book, page, label, place) if role == "doc" else book.target(label, place)
    if role in ("doc", "ref"):
        if not (wording or target.title):
            raise place.error(f"{label!r} has no title; write {{ref}}`words <{label}>`.")
        return wording or _named(target, page), target
    kinds = ("equation",) if role == "eq" else ("equation", "figure", "page")
    if not target.number or target.kind not in kinds:
        raise place.error(f"{{{role}}} finds no number for {label!r}; use {{ref}}.")
    if target.kind == "equation":
        return f"({target.number})", target
    return book.numbered(target, wording), target


def _document(book: Book, page: Page | None, path: str, place: Place) -> Target:
    folder = posixpath.dirname(page.name) if page else "book"
    name = posixpath.normpath(posixpath.join(folder, path)).lstrip("/").removesuffix(".md")
    if name not in book.pages:
        raise place.error(f"{path!r} is not a page of the book; name one from _toc.yml.")
    return page_target(book.pages[name])


def _named(target: Target, page: Page | None) -> str:
    """A reference's title, with its chapter if it leads away from `page`."""
    name, chapter = f"*{target.title}*", target.page.chapter
    if target.page is page:
        return name
    where = f"{'Chapter' if chapter.isdigit() else 'Appendix'} {chapter}"
    if target.kind == "page" and not (target.page.is_section and chapter):
        return f"{where}: {name}" if chapter else name
    return f"{name} in {where}" if chapter else f"{name} in *{target.page.title}*"


def _split(content: str) -> tuple[str, str]:
    """The words and the label of ``words <label>``, or no words and all of `content`."""
    if content.endswith(">") and "<" in content:
        wording, _, label = content[:-1].rpartition("<")
        return wording.strip(), label
    return "", content.strip()
