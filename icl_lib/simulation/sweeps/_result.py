"""What a sweep returns: its finished points, as arrays, one by one, or as the rows of a table."""

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field, fields
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.links import LINK_NAMES, Link, RandomLink, as_link, is_linear
from icl_lib.simulation.experiment import Risks, Simulation, collect
from icl_lib.simulation.risk import Estimate
from icl_lib.simulation.sweeps._fingerprints import link_fingerprint, same
from icl_lib.simulation.sweeps._ledger import Ledger, Point
from icl_lib.theory.risk import linear_risk, nonlinear_risk


@dataclass(frozen=True, eq=False)
class SweepPoint:
    """One point of a `Sweep`: its settings and its `Simulation`, in plain numbers and strings.

    Every argument of `simulate` is an attribute, with `seed` for `rng`. A link goes by its name,
    and a covariance that is no multiple of I by a description. So are `n`, `ell`, `k`, `mean`,
    `stderr`, `values` and `in_distribution`, as in `Simulation`.
    """

    # pandas makes a column of each field, so all are scalars.
    link: str
    d: int
    alpha: float
    kappa: float
    tau: float
    rho: float
    c_train: float | str
    c_test: float | str
    c_input: float | str = field(default=1.0, kw_only=True)
    ridge: float
    alpha_test: float
    task_norm: str
    seed: int | str
    n: int
    ell: int
    k: int
    repeats: int
    mean: float
    stderr: float
    in_distribution_mean: float
    in_distribution_stderr: float
    risks: InitVar[Array]

    def __post_init__(self, risks: Array) -> None:
        vars(self)["_risks"] = risks

    @property
    def values(self) -> Array:
        """The risk on fresh tasks in each run."""
        return vars(self)["_risks"]

    @property
    def in_distribution(self) -> Estimate:
        """The risk on the pretraining tasks."""
        return Estimate(self.in_distribution_mean, self.in_distribution_stderr)


_UNSAID: dict[str, Any] = {"c_input": 1.0}  # what a point means by leaving a setting out
_COLUMNS = [column.name for column in fields(SweepPoint)]
SETTINGS = _COLUMNS[: _COLUMNS.index("repeats")]
_THEORY_ARGUMENTS = SETTINGS[SETTINGS.index("alpha") : SETTINGS.index("task_norm")]


def table(points: list[Point]) -> list[dict[str, Any]]:
    """The settings as cells. Links or covariances that share a label get a mark that parts them."""
    keys = defaultdict(set)
    for point in points:
        for name in point.labels.keys() & point.settings.keys():
            keys[point.labels[name]].add(point.settings[name])
    rows = []
    for point in points:
        cells = _UNSAID | point.settings | point.labels
        for name in point.labels.keys() & point.settings.keys():
            if len(keys[cells[name]]) > 1:
                cells[name] += f" #{point.settings[name][:8]}"
        rows.append({name: cells[name] for name in SETTINGS})
    return rows


class Request(NamedTuple):
    """The points that were asked for, finished or not."""

    points: list[Point]
    repeats: Sequence[Sequence[int]]
    shape: tuple[int, ...]
    columns: dict[str, list[Any]]  # the value at each point of every argument that varies
    originals: dict[str, Any]  # the link or the covariance behind each fingerprint's key


@dataclass(frozen=True, eq=False)
class Sweep:
    """The finished points of a sweep, in the order given.

    It has a length, and iterating or ``result[i]`` gives each as a `SweepPoint`.
    ``result["tau"]`` are the values at those points of an argument that varies.
    ``pandas.DataFrame(result)`` is a table with a row for each.

    Attributes:
        points: The `Simulation` at each point.
        indices: Their positions among the points asked for: all, unless the sweep was cut short.
        mean: The mean risk on fresh tasks at each point.
        stderr: The standard error of each mean.
        n: The realised number of prompts at each point.
        ell: The realised context length at each point.
        k: The realised number of tasks at each point.
        shape: The lengths of `over` and of each list in `grid`, for ``result.mean.reshape``.
    """

    points: tuple[Simulation, ...]
    indices: tuple[int, ...]
    _rows: list[SweepPoint] = field(repr=False)
    _runs: list[dict[int, Risks]] = field(repr=False)
    _request: Request = field(repr=False)
    _ledger: Ledger = field(repr=False)
    mean: Array = field(init=False, repr=False)
    stderr: Array = field(init=False, repr=False)
    n: Array = field(init=False, repr=False)
    ell: Array = field(init=False, repr=False)
    k: Array = field(init=False, repr=False)
    shape: tuple[int, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("mean", "stderr", "n", "ell", "k"):
            vars(self)[name] = np.array([getattr(point, name) for point in self.points])
        vars(self)["shape"] = self._request.shape

    def __getstate__(self) -> dict[str, Any]:
        """Keeps only the names of the links, since pickle refuses a lambda."""
        points, _, _, columns, originals = self._request
        kept = {k: v for k, v in originals.items() if not isinstance(v, Link | RandomLink)}
        if "link" in columns:
            columns = columns | {"link": [row["link"] for row in table(points)]}
        return vars(self) | {"_request": self._request._replace(columns=columns, originals=kept)}

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[SweepPoint]:
        return iter(self._rows)

    def __getitem__(self, name: str | SupportsIndex | slice) -> Any:
        if isinstance(name, SupportsIndex) and not -len(self) <= operator.index(name) < len(self):
            raise IndexError(f"there is no point {name} in a sweep of {len(self)} points.")
        if isinstance(name, SupportsIndex | slice):
            return self._rows[name]
        columns = self._request.columns
        column = columns[_checks.choice("name", name, columns)]
        settings = [column[index] for index in self.indices]
        # NumPy would turn numbers that stand among strings into strings.
        mixed = len({isinstance(value, str) for value in column}) > 1
        return np.array(settings) if all(map(np.isscalar, column)) and not mixed else settings

    def records(self, per: str = "point") -> list[dict[str, Any]]:
        """A dictionary of plain numbers and strings for each row of a tidy table.

        Args:
            per: ``"point"`` gives the fields of each `SweepPoint`. ``"run"`` gives the settings,
                the `point`'s index, and the `repeat`, `risk` and `in_distribution` of each run.
        """
        if _checks.choice("per", per, ("point", "run")) == "point":
            return [{name: getattr(row, name) for name in _COLUMNS} for row in self]
        return [
            {name: getattr(row, name) for name in SETTINGS}
            | {"point": index, "repeat": repeat, "risk": fresh, "in_distribution": seen}
            for index, row, runs in zip(self.indices, self, self._runs, strict=True)
            for repeat, (fresh, seen) in runs.items()
        ]

    def theory(self) -> Array:
        """The limiting risk at each point, to compare with `mean`.

        It is `linear_risk` for the linear link, and `nonlinear_risk` for any other.
        """
        points = [self._request.points[index] for index in self.indices]
        one_for_each_link = {point.settings["link"]: point for point in points}
        links = {key: self._original(point, "link") for key, point in one_for_each_link.items()}
        risks = []
        for point in points:
            link = links[point.settings["link"]]
            given = {name: self._original(point, name) for name in _THEORY_ARGUMENTS}
            linear = isinstance(link, Link) and is_linear(link)
            risks.append(linear_risk(**given) if linear else nonlinear_risk(link, **given))
        return np.array(risks)

    def _original(self, point: Point, name: str) -> Any:
        """A setting as it was given. A link must still have the values that were simulated."""
        if name not in point.labels:
            return (_UNSAID | point.settings)[name]
        key, label = point.settings[name], point.labels[name]
        value = self._request.originals.get(key, as_link(label) if label in LINK_NAMES else None)
        if value is None or (
            name == "link" and not same(link_fingerprint(value), self._ledger.fingerprints[key])
        ):
            raise ValueError(
                f"{name}={label!r} is not kept in a file, or has changed since the sweep; call "
                "`sweep` again with it and the same `file` or `resume`, and use that result."
            )
        return value


def gather(request: Request, ledger: Ledger) -> Sweep:
    """Those points of a request for which the ledger holds every run."""
    indices, points, rows, all_runs = [], [], [], []
    for index, cells in enumerate(table(request.points)):
        asked, repeats = request.points[index], request.repeats[index]
        if ledger.lacking(asked, repeats):
            continue
        all_runs.append(runs := {repeat: ledger.runs[asked.id][repeat] for repeat in repeats})
        point = collect(list(runs.values()), cells["d"], cells["n"], cells["ell"], cells["k"])
        row = SweepPoint(
            **cells,
            repeats=len(runs),
            mean=point.mean,
            stderr=point.stderr,
            in_distribution_mean=point.in_distribution.mean,
            in_distribution_stderr=point.in_distribution.stderr,
            risks=point.values,
        )
        indices.append(index)
        points.append(point)
        rows.append(row)
    return Sweep(tuple(points), tuple(indices), rows, all_runs, request, ledger)
