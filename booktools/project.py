"""Where the book is, which pages it has and how it is configured. It needs no Jupyter Book."""

import itertools
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sphinx_external_toc.api import Document, SiteMap
from sphinx_external_toc.parsing import MalformedError, parse_toc_data

from booktools import fields
from booktools.fields import SourceError

ROOT = Path(__file__).resolve().parents[1]
CONFIGURATION = "_config.yml"
CONTENTS = "_toc.yml"
EXERCISES = Path("book", "exercises")
_SUFFIX = re.compile(r"\.(md|ipynb|rst)$")


@dataclass(frozen=True)
class Entry:
    """A page of the contents. `name` is its path without a suffix, such as ``book/setup``.

    `chapter` is the number or letter that its equations and figures carry, or empty. A page
    under ``sections:`` has that of the chapter above it.
    """

    name: str
    chapter: str = ""
    is_section: bool = False


def configuration(root: Path = ROOT, file: str = CONFIGURATION) -> dict[str, Any]:
    """The settings of `_config.yml`, or of another `file`."""
    if not (path := root / file).is_file():
        raise SourceError(f"{root} has no {file}; name the book's folder.")
    return fields.read_yaml(file, path.read_bytes())


def contents(root: Path = ROOT) -> list[Entry]:
    """The pages in reading order. Numbers and letters run on from one numbered part to the next."""
    site = _site_map(root)
    styles = {"numerical": map(str, itertools.count(1)), "alphaupper": iter(string.ascii_uppercase)}

    def below(parent: Document, chapter: str | None) -> Iterator[Entry]:
        for tree in parent.subtrees:
            if (style := str(tree.style)) not in styles:
                raise SourceError(f"{CONTENTS} has style: {style}; use one of {list(styles)}.")
            if globs := tree.globs():
                raise SourceError(f"{CONTENTS} has glob: {globs[0]}; name each page with `file:`.")
            for option in ("reversed", "restart_numbering", *["numbered"] * (chapter is not None)):
                if getattr(tree, option):
                    raise SourceError(
                        f"{CONTENTS} sets {option} for {tree.items[0]}, which the "
                        "notebooks cannot follow; remove it. A part may be numbered."
                    )
            for file in tree.files():
                number = next(styles[style]) if tree.numbered else chapter or ""
                yield Entry(_SUFFIX.sub("", file), number, is_section=chapter is not None)
                yield from below(site[file], number)

    return [Entry(_SUFFIX.sub("", site.root.docname)), *below(site.root, None)]


def page_names(root: Path = ROOT) -> list[str]:
    """The pages in reading order, such as ``book/setup``."""
    return [entry.name for entry in contents(root)]


def _check_shape(name: str, page: Any) -> None:
    """The parser would stumble over these faults without naming the field or its value."""
    for key, value in fields.mapping(name, page).items():
        if key in ("options", "defaults"):
            fields.mapping(key, value)
        elif key in ("parts", "subtrees", "chapters", "sections", "entries"):
            for child in fields.sequence(key, value):
                _check_shape(f"one of {key}", child)


def _site_map(root: Path) -> SiteMap:
    toc = configuration(root, CONTENTS)
    try:
        _check_shape(CONTENTS, toc)
        return parse_toc_data(toc)
    except (MalformedError, TypeError, SourceError) as error:
        raise SourceError(f"{CONTENTS} is malformed: {error}") from error
