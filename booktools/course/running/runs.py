"""A cache of runs, keyed by a digest of the code, its files and the installed packages."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import icl_lib
from booktools.course.folder import digest, read_json, write_json
from booktools.course.running import kernel
from booktools.course.running.confinement import Confinement

Run = Callable[[Sequence[str], Mapping[str, bytes]], list[kernel.Outcome]]
"""Runs cells beside some files."""


def _software() -> str:
    """A digest of the installed packages, of the library, and of the code that runs kernels."""
    folders = Path(__file__).parent, Path(icl_lib.__file__).parent
    sources = [digest(path.read_bytes()) for top in folders for path in sorted(top.rglob("*.py"))]
    packages = sorted({path.name for top in sys.path for path in Path(top).glob("*.dist-info")})
    return digest(str([sys.version, packages, sources]))


def cached(folder: Path, confinement: Confinement, seconds: int) -> Run:
    setting, prove_once = [_software(), confinement.enabled, seconds], cache(confinement.prove)

    def run(sources: Sequence[str], files: Mapping[str, bytes]) -> list[kernel.Outcome]:
        contents = {name: digest(content) for name, content in files.items()}
        path = folder / f"{digest(str([setting, sources, contents]))}.json"
        if sources and not path.exists():
            if confinement.enabled:
                prove_once()
            outcomes = kernel.run(sources, seconds, files, confinement)
            write_json(path, {"outcomes": list(map(vars, outcomes))})
        return [kernel.Outcome(**each) for each in read_json(path)["outcomes"]] if sources else []

    return run
