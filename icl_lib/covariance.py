"""How tasks are spread. A covariance is a number (that multiple of I), a diagonal or a matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.errors import warn_of_theory

TASK_NORMS = ("gaussian", "sphere")

# Below this, |w|**2/d has a standard deviation above 45% of its mean.
_SMALL_EFFECTIVE_RANK = 10
_EPSILON = float(np.finfo(float).eps)


def power_law_covariance(d: int, exponent: float) -> Array:
    r"""The diagonal :math:`c_i \propto i^{-\text{exponent}}`, scaled to trace `d`."""
    decay = _checks.ratio("exponent", exponent, zero=True)
    spectrum = np.arange(1.0, _checks.count("d", d) + 1) ** -decay
    return spectrum / spectrum.mean()


def low_rank_covariance(d: int, rank: int) -> Array:
    """The diagonal with `rank` equal entries and then zeros, scaled to trace `d`."""
    if _checks.count("rank", rank) > _checks.count("d", d):
        raise ValueError(f"rank={rank} exceeds d={d}; pass a rank from 1 to {d}.")
    return np.where(np.arange(d) < rank, d / rank, 0.0)


def effective_rank(covariance: ArrayLike, d: int | None = None) -> float:
    r"""How many directions share the variance: :math:`(\mathrm{tr}\,C)^2/\mathrm{tr}\,C^2`.

    For Gaussian tasks :math:`\|w\|^2` has relative variance 2 over this number.

    Args:
        covariance: A number, a vector or a matrix.
        d: The dimension. Without it a multiple of the identity has infinite effective rank.
    """
    dimension = None if d is None else _checks.count("d", d)
    return as_covariance("covariance", covariance, dimension).effective_rank


def split_tasks(tasks: Array) -> tuple[Array, Array]:
    """Each task's sigma = |w|**2/d and unit direction. Any direction serves for a zero task."""
    squared_norms = np.vecdot(tasks, tasks)
    directions = tasks / np.sqrt(np.where(squared_norms > 0, squared_norms, 1))[:, None]
    directions[squared_norms == 0, 0] = 1
    return squared_norms / tasks.shape[1], directions


@dataclass(frozen=True)
class Covariance:
    """A checked covariance. A multiple of I in no given dimension has one 0-d eigenvalue."""

    name: str
    eigenvalues: Array
    basis: Array | None = None  # eigenvectors as columns; None for the coordinate axes
    rank_is_clear: bool = True  # False if the eigenvalues fade into the matrix's rounding errors

    @property
    def d(self) -> int | None:
        return len(self.eigenvalues) if self.eigenvalues.ndim else None

    @property
    def effective_rank(self) -> float:
        if not self.eigenvalues.any():
            return 0.0
        shares = self.eigenvalues / self.eigenvalues.sum()
        return float(1 / np.sum(shares**2)) if self.d else np.inf

    @property
    def axes(self) -> Array:
        return np.eye(len(self.eigenvalues)) if self.basis is None else self.basis

    def diagonal_in(self, basis: Array | None) -> Array:
        """The variances along the columns of another basis."""
        if self.d is None or (basis is self.basis):
            return self.eigenvalues
        return (self.axes if basis is None else basis.T @ self.axes) ** 2 @ self.eigenvalues


def _decompose(name: str, matrix: Array, precision: np.dtype) -> Covariance:
    """Diagonalise, and set to zero the eigenvalues that rounding alone could have made."""
    d, largest = len(matrix), np.abs(matrix).max()
    eps = float(np.finfo(precision).eps)
    # How much asymmetry or negativity to put down to rounding. It is too wide for judging rank.
    forgiven = 8 * d * min(eps, float(np.finfo(np.float32).eps)) * largest
    asymmetry = np.abs(matrix - matrix.T).max()
    if asymmetry > max(forgiven, 1e-10 * largest, eps * largest):
        raise ValueError(
            f"{name} differs from its transpose by {asymmetry:g}; pass a symmetric matrix, "
            "such as (C + C.T) / 2."
        )
    eigenvalues, basis = np.linalg.eigh(matrix)
    variances = np.abs(np.diag(matrix))
    noise = np.zeros(d)
    if np.count_nonzero(matrix) > np.count_nonzero(variances):
        # Entries are rounded relative to their own variances, and their errors add like a random
        # walk. The second term is the error of eigh.
        noise = 4 * eps * np.sqrt(d) * (variances @ basis**2) + 8 * d * _EPSILON * largest
        noise = np.maximum(noise, -2 * np.clip(eigenvalues[0], -forgiven, 0))
    lost = (eigenvalues <= noise) & (eigenvalues >= -np.maximum(noise, forgiven))
    is_clear = not lost.any() or bool(np.all(lost | (eigenvalues > 10 * noise)))
    eigenvalues[lost] = 0
    if lost.any() and eigenvalues.sum() > 0 and eigenvalues.min() >= 0:
        eigenvalues *= variances.sum() / eigenvalues.sum()
    return Covariance(name, eigenvalues, basis, is_clear)


def as_covariance(name: str, value: ArrayLike | Covariance, d: int | None = None) -> Covariance:
    if isinstance(value, Covariance):
        return value
    array = _checks.finite_array(name, value).astype(float)
    size = d or (len(array) if array.ndim else 0)
    if array.size == 0 or array.shape not in ((), (size,), (size, size)):
        length = d or "d"
        raise ValueError(
            f"{name} has shape {array.shape}; pass a number, a vector of length {length} "
            f"or a {length} x {length} matrix."
        )
    if array.ndim == 2:
        given = np.asarray(value).dtype
        covariance = _decompose(name, array, given if given.kind == "f" else array.dtype)
    else:
        covariance = Covariance(name, np.full(d, array) if d else array)
    if (lowest := covariance.eigenvalues.min()) < 0:
        raise ValueError(
            f"{name} has the eigenvalue {lowest:g}; pass a positive semidefinite covariance, with "
            "no negative eigenvalue."
        )
    return covariance


def is_identity(name: str, value: ArrayLike | Covariance) -> bool:
    return bool(np.all(np.abs(as_covariance(name, value).eigenvalues - 1) < 1e-12))


def warn_if_few_directions(*covariances: Covariance) -> None:
    for covariance in covariances:
        if 0 < covariance.effective_rank < _SMALL_EFFECTIVE_RANK - 1e-9:
            warn_of_theory(
                f"{covariance.name} has effective rank {covariance.effective_rank:.3g}, so the "
                "asymptotic theory does not apply: it assumes that tasks vary in many directions. "
                f"Spread the variance over well more than {_SMALL_EFFECTIVE_RANK} of them."
            )
            return
