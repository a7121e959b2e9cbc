"""What a sweep knows: its links and covariances, its points and its finished runs."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from icl_lib._checks import Array
from icl_lib.simulation.experiment import Risks

Seeds = dict[np.random.Generator, list[list[int]]]
"""The seeds that each generator has given, so that a repeated call can find its runs."""


@dataclass(frozen=True)
class Point:
    """A setting with its seed, in plain values.

    Attributes:
        id: Equal for two points exactly when their runs may stand in for each other.
        settings: Every setting, with a link or a covariance array as its fingerprint's key.
        labels: What a table shows for those keys, and for the seed.
    """

    id: str
    settings: dict[str, Any]
    labels: dict[str, Any]


class Ledger:
    """Entries are only ever added. If two describe the same thing, the earlier one is used."""

    def __init__(self) -> None:
        self.fingerprints: dict[str, Array] = {}
        self.points: dict[str, Point] = {}
        self.runs: dict[str, dict[int, Risks]] = {}  # by the point's id, and then by repeat
        self.seeds: Seeds = {}

    def writing(self) -> AbstractContextManager[None]:
        """Entries are added within this block, so that a `SweepFile` can store them."""
        return nullcontext()

    def lacking(self, point: Point, repeats: Iterable[int]) -> list[int]:
        return [repeat for repeat in repeats if repeat not in self.runs.get(point.id, ())]

    def add_run(self, point_id: str, repeat: int, risks: Risks) -> None:
        self.runs.setdefault(point_id, {}).setdefault(repeat, risks)

    def keep(self, point: Point, repeat: int, risks: Risks) -> None:
        try:
            with self.writing():
                self.add_run(point.id, repeat, risks)
        finally:
            Ledger.add_run(self, point.id, repeat, risks)  # so that a full disk does not lose it
