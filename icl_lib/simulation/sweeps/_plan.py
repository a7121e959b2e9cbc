"""From the arguments of `sweep` to its points: their settings, identities and random streams."""

import inspect
import itertools
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.covariance import as_covariance
from icl_lib.links import Link, RandomLink, as_link, is_named
from icl_lib.simulation.experiment import Experiment
from icl_lib.simulation.sweeps._fingerprints import (
    covariance_fingerprint,
    digest,
    key_among,
    link_fingerprint,
    same,
)
from icl_lib.simulation.sweeps._ledger import Ledger, Point
from icl_lib.simulation.threads import one_blas_thread

Columns: TypeAlias = dict[str, list[Any]]
Lists: TypeAlias = Mapping[str, Iterable[Any]]

_REQUIRED = inspect.Parameter.empty
_DEFAULTS = {
    name: parameter.default for name, parameter in inspect.signature(Experiment).parameters.items()
} | {"repeats": _REQUIRED}
_RATIOS = ("alpha", "kappa", "tau", "rho", "ridge", "alpha_test")


def _lists(argument: str, given: Lists) -> Columns:
    if not isinstance(given, Mapping) or not given:
        raise TypeError(
            f"{argument}={_checks.describe(given)} names nothing to vary; pass "
            "{'tau': [0.5, 2]}, say."
        )
    for name, values in given.items():
        if isinstance(values, str) or not np.iterable(values):
            raise TypeError(
                f"{argument}[{name!r}]={_checks.describe(values)} is one value; pass a list."
            )
    lists = {name: list(values) for name, values in given.items()}
    lengths = {name: len(values) for name, values in lists.items()}
    if 0 in lengths.values():
        raise ValueError(f"{argument} has lists of lengths {lengths}; give each a positive length.")
    if argument == "over" and len(set(lengths.values())) > 1:
        raise ValueError(
            f"over has lists of lengths {lengths}; give them one positive length, or pass them as "
            "`grid` to run every combination."
        )
    return lists


def _axes(over: Lists | None, grid: Lists | None, fixed: Mapping[str, Any]) -> list[Columns]:
    """The lists of `over`, which make one axis, and each list of `grid`, which makes another."""
    if over is None and grid is None:
        raise TypeError("nothing varies; pass over={'tau': [0.5, 2]}, say, or a `grid`.")
    together = {} if over is None else _lists("over", over)
    apart = {} if grid is None else _lists("grid", grid)
    places: dict[str, str] = {}
    for place, names in (("in `over`", together), ("in `grid`", apart), ("fixed", fixed)):
        for name in names:
            if places.setdefault(_checks.choice("argument", name, _DEFAULTS), place) != place:
                raise TypeError(
                    f"{name} is both {places[name]} and {place}; give it in one place only."
                )
    required = [name for name, default in _DEFAULTS.items() if default is _REQUIRED]
    if missing := [name for name in required if name not in places]:
        raise TypeError(
            f"{', '.join(missing)} not given; pass each by keyword, in `over` or in `grid`."
        )
    return [together] * bool(together) + [{name: values} for name, values in apart.items()]


class _Argument(NamedTuple):
    """One value of an argument, prepared once for all the points that use it."""

    given: Any
    prepared: Any
    label: Any = None  # what a table shows for a link or a covariance
    fingerprint: Array | None = None


def _renewed(link: Any) -> Any:
    """A fresh copy of a user's link, whose cached integrals are stale if the function changed."""
    if isinstance(link, RandomLink):
        return replace(link, links=tuple(map(_renewed, link.links)))
    return as_link(link, link.name if isinstance(link, Link) and not is_named(link) else None)


def _prepare(name: str, given: Any) -> _Argument:
    if name == "link":
        link = _renewed(given)
        return _Argument(given, link, link.name, link_fingerprint(link))
    if not name.startswith("c_") or (given is None and _DEFAULTS[name] is None):
        return _Argument(given, given)
    covariance = as_covariance(name, given)
    if np.ptp(covariance.eigenvalues) == 0:
        return _Argument(given, covariance, float(covariance.eigenvalues.max()))
    label = (
        f"{'matrix' if np.ndim(given) == 2 else 'diagonal'} of mean "
        f"{covariance.eigenvalues.mean():.3g}, effective rank {covariance.effective_rank:.3g}"
    )
    return _Argument(np.array(given), covariance, label, covariance_fingerprint(given))


def _rounded(value: Any) -> Any:
    """Round to 12 digits, so that 0.1 * 3 and 0.3 are one setting, and grids can share points."""
    return float(f"{value + 0.0:.12g}") if isinstance(value, float) else value


class Plan:
    """The checked experiments of a sweep. Each list has an entry for each point."""

    @one_blas_thread()
    def __init__(self, over: Lists | None, grid: Lists | None, fixed: Mapping[str, Any]) -> None:
        axes = _axes(over, grid, fixed)
        steps = [
            [
                {name: _prepare(name, value) for name, value in zip(axis, values, strict=True)}
                for values in zip(*axis.values(), strict=True)
            ]
            for axis in axes
        ]
        varying = [name for axis in axes for name in axis]
        constant = {
            k: _prepare(k, v) for k, v in {**_DEFAULTS, **fixed}.items() if k not in varying
        }
        self._rows = [dict(ChainMap(*step, constant)) for step in itertools.product(*steps)]
        self.shape = tuple(map(len, steps))
        self.columns = {name: [row[name].given for row in self._rows] for name in varying}
        self.settings = [{k: value.prepared for k, value in row.items()} for row in self._rows]
        self.repeats = [_checks.count("repeats", each.pop("repeats")) for each in self.settings]
        self.experiments = [Experiment(each.pop("link"), **each) for each in self.settings]
        self.originals: dict[str, Any] = {}  # the link or the covariance behind each key

    def points(self, seed: list[int], label: Any, known: dict[str, Array]) -> list[Point]:
        """The points under this seed. Any new link or covariance is added to those `known`."""
        points = []
        copies: Counter[str] = Counter()
        for row, run in zip(self._rows, self.experiments, strict=True):
            settings, labels = self._describe(row, known)
            settings |= {"d": run.d, "task_norm": str(run.task_norm)}
            settings |= {"n": run.n, "ell": run.ell, "k": run.k}
            identity = digest({k: _rounded(v) for k, v in settings.items()}, run.test_ell, seed)
            copies[identity] += 1  # A setting given twice is run twice, independently.
            point_id = digest(identity, copies[identity])
            points.append(Point(point_id, settings, labels | {"seed": label}))
        return points

    def is_begun(self, seed: list[int], ledger: Ledger) -> bool:
        points = self.points(seed, None, dict(ledger.fingerprints))
        return any(point.id in ledger.points for point in points)

    def enter(self, ledger: Ledger, seed: list[int], label: Any, old: Ledger) -> list[Point]:
        """Identify the points, and add them to the ledger with the runs that `old` has of them."""
        known = old.fingerprints | ledger.fingerprints
        points = self.points(seed, label, known)
        _require_common_points(old, points, known)
        ledger.fingerprints.update(known)
        for point in points:
            ledger.points.setdefault(point.id, point)
            for repeat, risks in old.runs.get(point.id, {}).items():
                ledger.add_run(point.id, repeat, risks)
        return points

    def _describe(
        self, row: dict[str, _Argument], known: dict[str, Array]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The link, the covariances and the ratios in plain values, and the labels of the keys."""
        for name, default in ("c_test", "c_train"), ("alpha_test", "alpha"):
            if row[name].given is None:
                row[name] = row[default]
        settings, labels = {}, {}
        for name in ("link", "c_train", "c_test", "c_input"):
            given, prepared, label, fingerprint = row[name]
            if name == "c_input" and label == 1:
                continue  # omit the default, so that points in older files keep their ids
            if fingerprint is None:
                settings[name] = label
            else:
                settings[name], labels[name] = key_among(known, fingerprint), label
                self.originals[settings[name]] = prepared if name == "link" else given
        return settings | {name: float(row[name].given) for name in _RATIOS}, labels


def _require_common_points(old: Ledger, points: list[Point], known: dict[str, Array]) -> None:
    if not all(same(values, known[key]) for key, values in old.fingerprints.items()):
        names = ["a link or a covariance that is very near one in the file"]
    elif not old.points or any(point.id in old.points for point in points):
        return
    else:
        before, now = next(iter(old.points.values())).settings, points[0].settings
        names = [k for k in now | before if _rounded(now.get(k)) != _rounded(before.get(k))]
    raise ValueError(
        f"resume comes from another sweep, which differs in {', '.join(names) or 'rng'}; repeat "
        "its arguments and its seed, or leave out `resume`."
    )
