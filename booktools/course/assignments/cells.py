"""The cells of a copy of the handout, however it was saved."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from booktools.course.assignments.key import Key
from booktools.course.folder import digest
from icl_lib.feedback.namespaces import split_cell

_EXERCISE_LINE = re.compile(r"^[ \t]*(%%exercise[ \t]+([\w-]+).*)\n?", re.MULTILINE)
_IMAGES = ("image/png", "image/jpeg")
_id_of = cache(digest)  # every cell of every copy is compared with every cell of the key


@dataclass(frozen=True)
class Cell:
    name: str  # its grade id in the key, or "" for a cell that the student added
    is_code: bool
    source: str
    attachments: dict[str, Any] = field(default_factory=dict)
    images: tuple[str, ...] = ()  # what its saved output shows, in base 64


def text_of(value: object) -> str:
    joined = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return joined.encode(errors="replace").decode()


def mapping_of(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _name(cell: dict[str, Any], source: str, key: Key) -> str:
    """Which of the key's cells this is. Some editors drop metadata, and some renew ids too."""
    declared = mapping_of(mapping_of(cell.get("metadata")).get("nbgrader")).get("grade_id")
    for name in key.cells:
        if name == declared or cell.get("id") == _id_of(name):
            return name
    same = [name for name, known in key.cells.items() if source and known.released == source]
    return same[0] if len(same) == 1 else ""


def _runnable(source: str) -> str:
    """Move the cell's ``%%exercise`` line to its top, above any comment or code."""
    lines = _EXERCISE_LINE.findall(source)
    if len({exercise for _, exercise in lines}) != 1:
        return source
    return f"{lines[0][0]}\n{_EXERCISE_LINE.sub('', source)}".strip()


def cells_of(notebook: dict[str, Any], key: Key) -> tuple[Cell, ...]:
    cells = []
    for cell in map(mapping_of, notebook["cells"]):
        source = text_of(cell.get("source")).replace("\r\n", "\n").strip()
        is_code, attachments = cell.get("cell_type") == "code", mapping_of(cell.get("attachments"))
        name = _name(cell, source, key)
        outputs = cell.get("outputs") if isinstance(cell.get("outputs"), list) else []
        shown = [mapping_of(mapping_of(output).get("data")) for output in outputs or []]
        images = [text_of(data[kind]) for data in shown for kind in _IMAGES if kind in data]
        source = _runnable(source) if is_code else source
        cells.append(Cell(name, is_code, source, attachments, tuple(images)))
    return tuple(cells)


def bare(source: str) -> str:
    """A cell without its ``%%exercise`` line."""
    return split_cell(source)[1].strip()
