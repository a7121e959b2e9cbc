"""The outputs of executed pages, each in a file with digests of what they came from."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import matplotlib
import nbformat
from nbformat import NotebookNode

from booktools.project import ROOT

# Environment variables that start like this can change what Python or a package computes or prints.
_VARIABLE_PREFIXES = (
    *("LANG", "LC_", "TZ", "SOURCE_DATE_EPOCH", "OPENBLAS_CORETYPE"),
    *("JAX_", "XLA_", "MATPLOTLIB", "MPL", "NPY_", "NUMPY_", "SCIPY_", "SKLEARN_", "ICL_"),
    *(f"PYTHON{name}" for name in ("DEVMODE", "HASH", "OPTIMIZE", "UTF8", "WARN")),
)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def import_path() -> list[Path]:
    """The folders from which a page imports, ahead of the installed packages."""
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = [sys.path[0], *given, str(ROOT)]
    return list(dict.fromkeys(Path(folder).resolve() for folder in folders))


def _importable_files() -> Iterator[Path]:
    for folder in import_path():
        yield from folder.glob("*.py")
        for marker in folder.glob("*/__init__.py"):
            if marker.parent.name not in ("booktools", "benchmarks"):
                yield from marker.parent.rglob("*.py")
    # The only tools that can change an output are `evidence` and this package.
    yield ROOT / "booktools" / "evidence.py"
    yield from Path(__file__).parent.glob("*.py")


def _shared_inputs() -> dict[str, str]:
    """A digest of each kind of input, under the name by which the build reports a change."""
    files = sorted(file for file in _importable_files() if file.is_file())
    # Each installed package has such a folder, with its version in the name.
    versions = {found.name for folder in sys.path for found in Path(folder).glob("*.dist-info")}
    variables = [item for item in os.environ.items() if item[0].startswith(_VARIABLE_PREFIXES)]
    return {
        "the library": _digest([(file, file.read_bytes()) for file in files]),
        "an installed package": _digest((sys.version, sorted(versions))),
        "an environment variable": _digest(sorted(variables)),
        "matplotlibrc": _digest(Path(matplotlib.matplotlib_fname()).read_bytes()),
    }


def _cells(notebook: NotebookNode) -> list[NotebookNode]:
    """The code cells. The last one holds the page's checks."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder, self._shared = folder, _shared_inputs()

    def _inputs(self, notebook: NotebookNode) -> dict[str, str]:
        return {"its code": _digest([cell.source for cell in _cells(notebook)]), **self._shared}

    def save(self, name: str, notebook: NotebookNode, cost: dict[str, float]) -> None:
        """Keep a page that has just run, with the time and memory that it took."""
        if _shared_inputs() != self._shared:
            return  # The library was edited meanwhile, so the page may have run either version.
        entry = {"inputs": self._inputs(notebook), "cost": cost, "notebook": notebook}
        path = self._folder / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(entry), "utf-8")
        draft.replace(path)

    def restore(self, name: str, notebook: NotebookNode) -> str | None:
        """Give the notebook its outputs if they still hold. Otherwise say why it must run."""
        try:
            entry = json.loads((self._folder / f"{name}.json").read_bytes())
            before, executed = entry["inputs"], nbformat.from_dict(entry["notebook"])
        except (FileNotFoundError, ValueError, KeyError):
            return "not cached"
        for kind, now in self._inputs(notebook).items():
            if before.get(kind) != now:
                return f"{kind} changed"
        notebook.metadata = executed.metadata | notebook.metadata
        for cell, old in zip(_cells(notebook), _cells(executed), strict=True):
            cell.outputs, cell.execution_count = old.outputs, old.execution_count
        return None
