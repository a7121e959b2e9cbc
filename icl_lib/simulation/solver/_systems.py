"""Ridge regression on outer-product features, as a linear system in two forms.

Row i of the feature matrix H is vec(x_i (u_i, s_i)'). H has n d (d + 1) entries and is never
stored: its products are computed from the queries X and the contexts S, in O(n d**2).
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from icl_lib._checks import Array
from icl_lib.simulation.prompts import Summaries
from icl_lib.simulation.threads import map_blocks, report_stage, slices

_BLOCK = 2048  # prompts handled at a time, so that temporaries stay in the cache
_LARGE = 2**28  # multiplications from which a product is worth several threads
PANEL = 256  # rows of a stored matrix that are handled at a time


def features(x: Array, s: Array) -> Array:
    """The rows of H for a few prompts."""
    return (x[:, :, None] * s[:, None, :]).reshape(len(x), -1)


def predict(x: Array, s: Array, gamma: Array) -> Array:
    """H gamma."""
    return np.asarray(np.vecdot(s @ gamma.T, x))


def correlate(x: Array, s: Array, weights: Array) -> Array:
    """H' weights, as a d x (d + 1) matrix."""
    return (x * weights[:, None]).T @ s


def add_product(total: Array, left: Array, right: Array) -> None:
    """total += left @ right.T, with no temporary of that size."""

    def add(rows: slice) -> None:
        total[rows] += left[rows] @ right.T

    map_blocks(add, slices(len(total), 2 * PANEL), list, large=left.size * len(right) > _LARGE)


def _pair_products(columns: Array) -> Array:
    """The product of each pair of columns, as rows in the order of `np.triu_indices`."""
    rows = np.ascontiguousarray(columns.T)
    return np.concatenate([row * rows[i:] for i, row in enumerate(rows)])


def _pair_numbers(size: int) -> Any:
    """A matrix whose entry (i, j) is the row of that pair in `_pair_products`."""
    numbers, pairs = np.zeros((size, size), int), np.triu_indices(size)
    numbers[pairs] = numbers.T[pairs] = np.arange(len(pairs[0]))
    return numbers


class _Regression:
    """What both forms share: the prompts, and the current estimate `gamma` of the fit."""

    def __init__(self, data: Summaries, shift: float) -> None:
        self.data, self.shift = data, shift
        self.n, self.d = data.queries.shape
        self.reset()

    def reset(self) -> None:
        self.gamma: Array = np.zeros((self.d, self.d + 1))

    def block(self, rows: slice, dtype: DTypeLike = float) -> tuple[slice, Array, Array]:
        x, s = self.data.queries[rows], self.data.contexts[rows]
        return rows, x.astype(dtype, copy=False), s.astype(dtype, copy=False)

    def double_blocks(self, height: int) -> Iterator[tuple[slice, Array, Array]]:
        return map(self.block, slices(self.n, height))

    def _over_blocks(
        self,
        function: Callable[[slice, Array, Array], Array],
        combine: Callable[[Iterator[Array]], Any] = sum,
        dtype: DTypeLike = float,
    ) -> Any:
        """Combine ``function(rows, x, s)`` over all the blocks of prompts."""
        blocks, large = slices(self.n, _BLOCK), self.n * self.d**2 > _LARGE
        return map_blocks(lambda b: function(*self.block(b, dtype)), blocks, combine, large=large)

    def predictions(self, gamma: Array) -> Array:
        """H gamma, in the precision of gamma."""
        parts = self._over_blocks(lambda _, x, s: predict(x, s, gamma), list, gamma.dtype)
        return np.concatenate(parts)


class Primal(_Regression):
    """(H'H + shift I) gamma = H'y: one unknown for each parameter."""

    def residual(self) -> Array:
        """The right-hand side for the next correction, in double precision."""

        def unexplained(rows: slice, x: Array, s: Array) -> Array:
            fitted = predict(x, s, self.gamma) if self.gamma.any() else np.zeros(len(x))
            return correlate(x, s, self.data.targets[rows] - fitted)

        return np.ravel(self._over_blocks(unexplained) - self.shift * self.gamma)

    def correct(self, step: Array) -> float:
        """Apply a solution for `residual`; return how far `gamma` moved."""
        self.gamma += step.reshape(self.gamma.shape)
        return float(np.linalg.norm(step))

    def times(self, vector: Array) -> Array:
        """The matrix times a vector, in the precision of the vector."""
        gamma = vector.reshape(self.gamma.shape)
        total = self._over_blocks(
            lambda _, x, s: correlate(x, s, predict(x, s, gamma)), dtype=vector.dtype
        )
        return np.ravel(total + self.shift * gamma)

    @cached_property
    def _kronecker(self) -> tuple[Array, Array, Array]:
        """Queries are independent of contexts, so H'H is near (X'X) kron (S'S) / n."""
        xx, ss = np.zeros((self.d, self.d)), np.zeros((self.d + 1, self.d + 1))
        for rows, x, s in self.double_blocks(_BLOCK):
            report_stage(f"whitening, {rows.start / self.n:.0%}")
            xx += x.T @ x
            ss += s.T @ s
        (x_values, x_axes), (s_values, s_axes) = self._diagonalise(xx), self._diagonalise(ss)
        return x_axes, np.outer(x_values, s_values) / self.n + self.shift, s_axes

    def _diagonalise(self, matrix: Array) -> tuple[Array, Array]:
        # With no ridge the units of the columns are free, and s has the square of those of u.
        units = np.ones(len(matrix)) if self.shift else np.sqrt(np.diag(matrix))
        units[units == 0] = 1
        values, axes = np.linalg.eigh(matrix / np.outer(units, units))
        return values, axes / units[:, None]

    def may_be_singular(self, solve: Callable[["Primal"], object]) -> bool:
        """Whether many fits could tie, in which case whitening would not pick the shortest."""
        eigenvalues = self._kronecker[1]
        if self.shift > 1e-6 * eigenvalues.max():
            return False
        if eigenvalues.min() <= 1e-14 * eigenvalues.max():
            return True
        # Continuous draws never repeat, so three columns are enough to tell rows apart.
        fingerprints = (
            sum(np.pi**j * column.astype(float) for j, column in enumerate(rows.T[:3]))
            for rows in (self.data.queries, self.data.contexts)
        )
        repeats = any(np.any(np.diff(np.sort(marks)) == 0) for marks in fingerprints)
        return repeats and not self._finds_planted_fit(solve)

    def _finds_planted_fit(self, solve: Callable[["Primal"], object]) -> bool:
        """Make targets from a random fit, and solve for it. If fits can tie, another comes back."""
        x, s, eigenvalues = self.data.queries, self.data.contexts, self._kronecker[1]
        if eigenvalues.min() - self.shift <= 1e-14 * eigenvalues.max():
            return False  # Only the ridge tells the fits apart.
        units = np.outer(*(np.abs(part).max(axis=0).astype(float) for part in (x, s)))
        planted = np.random.default_rng(0).standard_normal(units.shape) / units
        twin = Primal(Summaries(x, s, self.predictions(planted)), shift=0)
        solve(twin)
        return bool(np.linalg.norm((twin.gamma - planted) * units) < 1e-5)

    def whiten(self, vector: Array) -> Array:
        """W vector, where W (matrix) W' is close to the identity."""
        x_axes, eigenvalues, s_axes = self._kronecker
        rotated = x_axes.T @ vector.reshape(self.gamma.shape) @ s_axes
        return np.ravel(rotated / np.sqrt(eigenvalues))

    def unwhiten(self, vector: Array) -> Array:
        """W' vector."""
        x_axes, eigenvalues, s_axes = self._kronecker
        scaled = vector.reshape(self.gamma.shape) / np.sqrt(eigenvalues)
        return np.ravel(x_axes @ scaled @ s_axes.T)

    def unshifted_matrix(self) -> Array:
        """The matrix without the ridge. Only its lower triangle is sure to be filled in."""
        # Each entry is a sum of x_i x_j s_a s_b. Only those with i <= j and a <= b differ.
        d, x_pairs, s_pairs = self.d, _pair_numbers(self.d), _pair_numbers(self.d + 1)
        sums = np.zeros((x_pairs.max() + 1, s_pairs.max() + 1))
        for rows, x, s in self.double_blocks(512):
            report_stage(f"forming the matrix, {rows.start / self.n:.0%}")
            add_product(sums, _pair_products(x), _pair_products(s))
        matrix = np.zeros((d, d + 1, d, d + 1))
        for i in range(d):
            matrix[i, :, : i + 1] = sums[x_pairs[i, : i + 1]].take(s_pairs, axis=1).swapaxes(0, 1)
        return matrix.reshape(self.gamma.size, -1)


class Dual(_Regression):
    """(HH' + shift I) c = y, and gamma = H'c: one unknown for each prompt.

    Being a combination of the features, gamma is the shortest fit however c is preconditioned.
    The methods mean what they do in `Primal`.
    """

    def __init__(self, data: Summaries, shift: float) -> None:
        super().__init__(data, shift)
        diagonal = shift + np.concatenate(
            self._over_blocks(lambda _, x, s: np.vecdot(x, x) * np.vecdot(s, s), list)
        )
        self._scales: Array = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))

    def reset(self) -> None:
        super().reset()
        self._weights = np.zeros(self.n)

    def correlate(self, weights: Array) -> Any:
        return self._over_blocks(
            lambda rows, x, s: correlate(x, s, weights[rows]), dtype=weights.dtype
        )

    def residual(self) -> Array:
        return self.data.targets - self.predictions(self.gamma) - self.shift * self._weights

    def correct(self, step: Array) -> float:
        move = self.correlate(step)
        self._weights += step
        self.gamma += move
        return float(np.linalg.norm(move))

    def times(self, vector: Array) -> Array:
        return self.predictions(self.correlate(vector)) + self.shift * vector

    def whiten(self, vector: Array) -> Array:
        return self._scales * vector

    unwhiten = whiten

    def unshifted_matrix(self) -> Array:
        _, all_x, all_s = self.block(slice(None))
        gram = np.zeros((self.n, self.n))
        for rows, x, s in self.double_blocks(PANEL):
            gram[rows, : rows.stop] = (x @ all_x[: rows.stop].T) * (s @ all_s[: rows.stop].T)
        return gram


System: TypeAlias = Primal | Dual  # positive semidefinite, and solved by the same methods
