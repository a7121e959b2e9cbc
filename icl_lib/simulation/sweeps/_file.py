"""The file in which a sweep keeps its runs: JSON Lines, appended to under a lock.

docs/sweeps.md describes the format.
"""

import itertools
import json
import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from icl_lib import _checks
from icl_lib.simulation.experiment import Risks
from icl_lib.simulation.sweeps._ledger import Ledger, Point, Seeds

_FORMAT, _VERSION = "icl_lib sweep", 1
_HEADER = json.dumps({"format": _FORMAT, "version": _VERSION}).encode() + b"\n"
_OPENING = b'{"type": "'
_LONGEST_HEADER = 4096
_SEEDS: dict[Path, Seeds] = {}  # by file, for as long as this process lives


def _checksum(entry: dict[str, Any]) -> int:
    """A checksum that ignores spacing, the order of keys, and whether 2 is written as 2.0."""
    content = json.loads(json.dumps(entry), parse_int=float)
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


def _typed(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON does not tell 2 from 2.0, so a tool that rewrites the file may swap them."""
    typed = dict(fields)
    for name, value in fields.items():
        if name == "kappa" or not isinstance(value, str):  # kappa may be "inf"
            typed[name] = int(value) if name in ("d", "n", "ell", "k", "seed") else float(value)
    return typed


class SweepFile(Ledger):
    """What a file held when it was last read. Reading takes no lock, and changes nothing."""

    def __init__(self, file: str | os.PathLike[str], *, must_exist: bool = False) -> None:
        super().__init__()
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"file={_checks.describe(file)} is not a path; pass 'runs.jsonl', say.")
        self._name = f"file={os.fspath(file)!r}"
        # Resolved, so that all jobs take the same lock whatever they call the file.
        self.path = Path(file).expanduser().resolve()
        if self.path.exists() and not self.path.is_file():
            raise ValueError(f"{self._name} is a folder or a device; pass the name of a file.")
        self.seeds = _SEEDS.setdefault(self.path, {})
        self._offset = self._line = 0  # the bytes and the lines up to the last line end
        self._unwritten: list[dict[str, Any]] = []
        if must_exist or self.path.exists():  # now, so that a foreign file gets no lock beside it
            with self._explained("read"), self.path.open("rb") as stream:
                self._catch_up(stream)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise type(error)(
                f"{self._name} cannot be {verb} ({error}); check its folder, its permissions and "
                "the free space, or pass another path."
            ) from error

    def _catch_up(self, stream: BinaryIO) -> bytes:
        """Take in the lines added since the last call. Return the last if it lacks only its end."""
        if stream.seek(0, os.SEEK_END) < self._offset:
            raise ValueError(f"{self._name} was cut or replaced during the sweep; run it again.")
        stream.seek(self._offset)
        while line := stream.readline(-1 if self._offset else _LONGEST_HEADER):
            if (entry := _parse(line)) is None and self._is_torn(line):
                break
            if not self._offset or (entry and "format" in entry):  # as when files are joined
                self._check_header(entry or {})
            elif line.strip():
                self._take(entry, self._line + 1)
            if not line.endswith(b"\n"):
                return line
            self._offset, self._line = self._offset + len(line), self._line + 1
        return b""

    def _is_torn(self, line: bytes) -> bool:
        if not self._offset:
            return _HEADER.startswith(line)
        # After a power cut, what was never written can read as zeros.
        return not line.endswith(b"\n") and _OPENING.startswith(line.rstrip(b"\0")[: len(_OPENING)])

    def _check_header(self, entry: dict[str, Any]) -> None:
        if entry.get("format") != _FORMAT:
            raise ValueError(
                f"{self._name} is not a sweep's file, which is UTF-8 text that begins with the "
                f"line {_HEADER.decode().strip()}. It was left as it is; pass another path."
            )
        if entry.get("version") != _VERSION:
            raise ValueError(
                f"{self._name} has version {entry.get('version')!r} of the format, and this "
                f"icl_lib knows version {_VERSION}. It was left as it is; upgrade icl_lib, or "
                "pass another path."
            )

    def _take(self, entry: dict[str, Any] | None, number: int) -> None:
        if entry is None or entry.pop("check", None) != _checksum(entry):
            cause = "it is not one JSON object" if entry is None else "it fails its checksum"
            raise ValueError(
                f"{self._name} is damaged at line {number}: {cause}. It was left as it is; delete "
                "that line, and the sweep will make anew what it held."
            )
        if entry["type"] == "run":
            risks = float(entry["risk"]), float(entry["in_distribution"])
            super().add_run(entry["point"], int(entry["repeat"]), risks)
        elif entry["type"] == "point":
            point = Point(entry["id"], _typed(entry["settings"]), _typed(entry["labels"]))
            self.points.setdefault(point.id, point)
        else:
            self.fingerprints.setdefault(entry["key"], np.array(entry["values"], float))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock and be up to date. What is added in the block is written at its end."""
        from filelock import FileLock  # here, so that importing the library stays quick

        with self._explained("written"):
            if not self._offset:
                self.path.open("ab").close()  # before the lock, which would make missing folders
            lock = FileLock(f"{self.path}.lock", poll_interval=0.005)
            with lock, self.path.open("r+b") as stream:
                unended = self._catch_up(stream)
                self._unwritten, old_keys, old_points = [], len(self.fingerprints), len(self.points)
                yield
                new = [*self._entries_after(old_keys, old_points), *self._unwritten]
                if lines := "".join(json.dumps(e | {"check": _checksum(e)}) + "\n" for e in new):
                    # We hold the lock, so any bytes past here were left by a killed job.
                    stream.truncate(stream.seek(self._offset + len(unended)))
                    opening = b"\n" if unended else b"" if self._offset else _HEADER
                    stream.write(opening + lines.encode())
                    self._catch_up(stream)

    def _entries_after(self, keys: int, points: int) -> Iterator[dict[str, Any]]:
        """The lines for the fingerprints and the points beyond the first so many."""
        for key, values in itertools.islice(self.fingerprints.items(), keys, None):
            yield {"type": "fingerprint", "key": key, "values": (values.round(13) + 0.0).tolist()}
        for point in itertools.islice(self.points.values(), points, None):
            # JSON has no number for infinity.
            settings = {k: "inf" if v == math.inf else v for k, v in point.settings.items()}
            yield {"type": "point", "id": point.id, "labels": point.labels, "settings": settings}

    def add_run(self, point_id: str, repeat: int, risks: Risks) -> None:
        if repeat not in self.runs.get(point_id, ()):
            entry = {"type": "run", "point": point_id, "repeat": repeat}
            self._unwritten.append(entry | {"risk": risks[0], "in_distribution": risks[1]})
        super().add_run(point_id, repeat, risks)
