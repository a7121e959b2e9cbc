"""The limiting risk turned around: the best ridge, and the data that a target risk needs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.hermite import link_energies
from icl_lib.links import LinkLike, RandomLink, as_link, as_random_link
from icl_lib.theory.risk import nonlinear_risk

_LOG_RATIOS = np.arange(-400, 601) / 100  # log10; it includes 0, since the peak is at tau = 1
_LOG_RIDGES = np.arange(-40, 49) / 4  # in decades, relative to the energy of the labels


def _argmin(function: Callable[[Array], Array], grid: Array) -> Array:
    """Where `function` is least along the first axis, found on finer and finer grids."""
    low, high = grid[0], grid[-1]
    for _ in range(9):
        best = np.take_along_axis(grid, function(grid).argmin(axis=0)[None], axis=0)[0]
        step = grid[1] - grid[0]
        grid = np.linspace(np.maximum(best - step, low), np.minimum(best + step, high), 17)
    return best


def best_ridge(link: LinkLike | RandomLink, **setting: Any) -> tuple[Any, Any]:
    """The ridge at which `nonlinear_risk` is least, and that risk.

    It takes the other arguments of `nonlinear_risk`, and broadcasts. The ridge is 0 if no penalty
    helps, and ``inf`` if nothing beats predicting zero, as for a link with :math:`a_1 = 0`.
    """
    f = link if isinstance(link, RandomLink) else as_link(link)
    ridgeless = nonlinear_risk(f, ridge=0, **setting)
    energy = max(link_energies(one).total for one in as_random_link(f).links)
    unit = np.broadcast_to(np.add(setting["rho"], energy), np.shape(ridgeless))

    def risk(decades: Any) -> Array:
        return nonlinear_risk(f, ridge=unit * 10.0**decades, **setting)

    best = _argmin(risk, np.add.outer(_LOG_RIDGES, 0 * unit))
    least = risk(best)
    ends = [at_end <= least * (1 + 1e-13) for at_end in (ridgeless, risk(_LOG_RIDGES[-1]))]
    ridge = np.select(ends, [0, np.inf], unit * 10.0**best)
    return _checks.float_if_scalar(ridge), _checks.float_if_scalar(np.minimum(least, ridgeless))


@dataclass(frozen=True, repr=False)
class Requirement:
    """Where a target risk is met, as one ratio goes from 1e-4 to 1e6. It prints as a sentence.

    Attributes:
        ratio: ``"alpha"`` or ``"tau"``.
        least: The smallest value that meets the target, or ``inf`` if it is out of reach.
        ranges: Each interval ``(low, high)`` that meets it. More is not always better, so an
            interval can end. One that reaches an end of the search has 0 or ``inf`` there.
        best: The value with the lowest risk.
        best_risk: That risk.
    """

    ratio: str
    least: float
    ranges: list[tuple[float, float]]
    best: float
    best_risk: float

    def __repr__(self) -> str:
        spans = " and ".join(f"from {low:.4g} to {high:.4g}" for low, high in self.ranges)
        verdict = f"met for {self.ratio} {spans}" if spans else "out of reach"
        lowest = f"{self.best_risk:.4g}, at {self.ratio} = {self.best:.4g}"
        return f"The target is {verdict}. The lowest risk is {lowest}."


def _requirement(
    ratio: str, link: LinkLike | RandomLink, target: float, setting: dict[str, Any]
) -> Requirement:
    f = link if isinstance(link, RandomLink) else as_link(link)
    target = _checks.ratio("target", target)
    for name, value in setting.items():
        if not name.startswith("c_") and np.ndim(value):
            raise TypeError(f"{name}={_checks.describe(value)} holds several values; pass one.")

    def risk(decades: Any) -> Array:
        return nonlinear_risk(f, **{ratio: 10.0**decades}, **setting)

    best = _argmin(risk, _LOG_RATIOS)
    grid = np.union1d(_LOG_RATIOS, best)
    met = risk(grid) <= target
    (changes,) = np.nonzero(np.diff(met))
    cells = np.linspace(grid[changes], grid[changes + 1], 17)
    crossings = 10.0 ** _argmin(lambda x: abs(risk(x) - target), cells)
    edges = [0.0, *crossings.tolist(), np.inf]
    ranges = list(pairwise(edges))[0 if met[0] else 1 :: 2]
    least = ranges[0][0] if ranges else np.inf
    return Requirement(ratio, least, ranges, float(10.0**best), float(risk(best)))


def context_needed(link: LinkLike | RandomLink, *, target: float, **setting: Any) -> Requirement:
    """The context lengths `alpha` at which `nonlinear_risk` is at most `target`.

    It takes the other arguments of `nonlinear_risk`, with one number for each ratio. With few tasks
    a longer context can raise the risk, and with few prompts no context reaches the floor.
    """
    return _requirement("alpha", link, target, setting)


def prompts_needed(link: LinkLike | RandomLink, *, target: float, **setting: Any) -> Requirement:
    """The numbers of prompts `tau` at which `nonlinear_risk` is at most `target`.

    The arguments are as for `context_needed`. A target that is met below the peak at ``tau=1`` can
    be lost there, and met again beyond it.
    """
    return _requirement("tau", link, target, setting)
