"""Put notebooks in a student's folder without ever losing the student's work."""

import copy
import hashlib
import json
import re
from enum import Enum
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

FOLDER = "notebooks"
"""Where `make lab` and Binder keep the notebooks. Published launch links depend on it."""

_STAMP = "icl_book"
_FORMAT = 1


class Outcome(Enum):
    WRITTEN = "written"
    CURRENT = "already there"
    KEPT = "kept"


def save(notebook: NotebookNode, path: Path) -> Outcome:
    """Write `notebook`, unless `path` holds anything but an untouched older generation of it."""
    stamped = copy.deepcopy(notebook)
    stamp = {"format": _FORMAT, "digest": _digest(json.loads(nbformat.writes(notebook)))}
    stamped.metadata[_STAMP] = stamp
    if path.exists():
        try:
            present = json.loads(path.read_bytes())
            present_stamp = present["metadata"].pop(_STAMP)
        except (ValueError, KeyError, TypeError, AttributeError, OSError):
            return Outcome.KEPT
        if present_stamp == stamp:
            return Outcome.CURRENT
        if present_stamp != {"format": _FORMAT, "digest": _digest(present)}:
            return Outcome.KEPT
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.writes(stamped) + "\n", encoding="utf-8")
    return Outcome.WRITTEN


def remove_second_names(folder: Path) -> None:
    """Remove the numbered links of earlier releases. A file open under two names loses edits."""
    for path in folder.glob("*.ipynb"):
        ours = re.fullmatch(r"\d\d-(?:[A-Z]-)?(.+)", path.name)
        if ours and path.is_symlink() and str(path.readlink()) == ours[1]:
            path.unlink()


def _digest(notebook: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(notebook, sort_keys=True).encode()).hexdigest()
