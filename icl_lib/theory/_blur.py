"""A link seen through an uncertain index: g = omega + sqrt(V) z, with Var(omega) = 1 - V.

Everything here is a sum over a grid of omega (rows) and of z (columns).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from icl_lib._checks import Array
from icl_lib.links import Link

_REACH = 5.0  # standard deviations, of omega and of z
_WIDEST_CELL = 2e-3  # of g; a jump is misplaced by at most half of it
_LEAST_VARIANCE = 1e-7  # a finer grid would not fit in memory
_BINS = 3  # of the labels, in a standard deviation of their noise
_TAPS = np.arange(-5 * _BINS, 5 * _BINS + 1)


class _Grid(NamedTuple):
    values: Array  # of the link, cell by cell
    stride: int  # cells from one row to the next
    z: Array
    row_weights: Array

    def rows(self, values: Array) -> Array:
        return sliding_window_view(values, len(self.z))[:: self.stride]


def _gaussian(x: Array) -> Array:
    weights = np.exp(-(x**2) / 2)
    return weights / weights.sum()


def _grid(link: Link, variance: float, cell: float) -> _Grid:
    known, unknown = np.sqrt([1 - variance, variance])
    cell = min(cell, unknown / 12)
    stride = max(int(min(known, unknown) / 2 / cell), 1)
    rows, columns = int(_REACH * known / (stride * cell)) + 1, int(_REACH * unknown / cell)
    cells = rows * stride + columns
    return _Grid(
        link((np.arange(-cells, cells) + 0.5) * cell),
        stride,
        (np.arange(-columns, columns) + 0.5) * cell / unknown,
        _gaussian(np.arange(-rows, rows + 1) * stride * cell / known),
    )


@lru_cache(maxsize=32)
def unexplained_energy(link: Link, variance: float) -> float:
    """E Var(f(g) | omega), for a small V."""
    if (share := variance / _LEAST_VARIANCE) < 1:
        # Jumps leave a multiple of sqrt(V), and the rest of the link a multiple of V.
        near, far = (unexplained_energy(link, times * _LEAST_VARIANCE) for times in (1, 4))
        jumps = min(max(2 * near - far / 2, 0), near)
        return jumps * share**0.5 + (near - jumps) * share
    grid = _grid(link, variance, _WIDEST_CELL)
    values, weights = grid.rows(grid.values), _gaussian(grid.z)
    return float(grid.row_weights @ (values - (values @ weights)[:, None]) ** 2 @ weights)


@lru_cache(maxsize=32)
def slopes(link: Link) -> tuple[float, float]:
    """The link's mean squared slope, and the slope that one label in 1,000 exceeds."""
    g = np.arange(-_REACH, _REACH, _WIDEST_CELL)
    steps = np.abs(np.diff(link(g)))
    sizes = np.minimum(steps[1:], steps[:-1]) / _WIDEST_CELL  # the smaller step, to ignore jumps
    order, weights = np.argsort(sizes), _gaussian(g[1:-1])
    steep = sizes[order][np.searchsorted(np.cumsum(weights[order]), 0.999)]
    return float(weights @ sizes**2), float(steep)


def _in_bins(values: Array, rho: float) -> Array:
    """The labels in units of bins. Gaps too wide for noise to cross are narrowed, to save bins."""
    order, places = np.argsort(values), np.zeros_like(values)
    places[order[1:]] = np.cumsum(np.minimum(np.diff(values[order]) / rho**0.5, 10))
    return _BINS * places


@lru_cache(maxsize=4096)
def revealed_share(link: Link, rho: float, variance: float) -> float:
    """S = E[E[z | y, omega]**2], the share of the index's uncertainty that its label removes."""
    # Across a cell, the link must move by less than the noise.
    grid = _grid(link, variance, _WIDEST_CELL / max(1, slopes(link)[1] * _WIDEST_CELL / rho**0.5))
    weights, share = _gaussian(grid.z), 0.0
    # Sharing a label among three bins adds a variance of 1/4, wherever it falls.
    noise = _gaussian(_TAPS / np.sqrt(_BINS**2 - 1 / 4))
    masses = weights, weights * grid.z
    all_places = grid.rows(_in_bins(grid.values, rho))
    for block in np.array_split(np.arange(len(all_places)), all_places.size // 2**16 + 1):
        if not len(block):
            continue
        places = all_places[block] - all_places[block].min(axis=1, keepdims=True)
        bins = np.rint(places).astype(int)
        off, width = places - bins, bins.max() + len(_TAPS) + 2
        bins += width * np.arange(len(block))[:, None]
        shares = np.array([(0.5 - off) ** 2 / 2, 0.75 - off**2, (0.5 + off) ** 2 / 2])
        targets, size = np.ravel([bins, bins + 1, bins + 2]), width * len(block)
        binned = (np.bincount(targets, (shares * m).ravel(), size) for m in masses)
        density, moment = (
            np.convolve(mass.astype(float), noise)[:size].reshape(len(block), width)
            for mass in binned
        )
        share += grid.row_weights[block] @ (moment**2 / (density + 1e-300)).sum(axis=1)
    return float(share / (weights @ grid.z**2))
