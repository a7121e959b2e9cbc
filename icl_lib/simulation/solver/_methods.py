"""Two ways to solve a system. Each returns its number of steps, or None if it fell short.

Both work by correction: compute the residual in double precision, solve for it approximately,
add the result, and repeat. So a cheap or inexact inner solve cannot spoil the answer.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular

from icl_lib._checks import Array
from icl_lib.simulation.prompts import Summaries
from icl_lib.simulation.solver._systems import PANEL, Dual, System, add_product
from icl_lib.simulation.threads import report_stage, slices

_SINGLE_PRECISION_GAIN = 1e-5  # what one pass in single precision can be trusted to deliver
_SMALLEST_RESIDUAL = 1e-12  # what double precision can be trusted to reach
_SMALLEST_MOVE = 1e-9  # rounding keeps corrections near this size at the interpolation threshold
_SMALLEST_PIVOT = 1e-14


def _suits_single_precision(system: System) -> bool:
    sizes = [max(part.max(), -part.min()) for part in (system.data.queries, system.data.contexts)]
    return all(1e-6 < size < 1e6 for size in sizes) and system.shift < 1e12


def _error_amplification(system: System) -> float:
    """Roughly how much larger the relative error of gamma is than that of the predictions.

    With few tasks and long contexts some directions of (u, s) barely vary in pretraining. The
    residual hardly sees them, yet they decide the risk on fresh tasks.
    """
    sample = system.data.contexts[: 8 * system.d].astype(float)
    spectrum = np.linalg.eigvalsh(sample.T @ sample)[-len(sample) :]
    shares = np.maximum(spectrum / (spectrum.mean() or 1), 1e-12)
    return float(np.sqrt(np.mean(1 / shares)))


def conjugate_gradients(system: System, tolerance: float, budget: int) -> int | None:
    """Iterate until the whitened residual has shrunk by `tolerance`, at most `budget` times."""
    dtype = np.float32 if _suits_single_precision(system) else np.float64
    iterations, residual = 0, system.whiten(system.residual())
    size = np.linalg.norm(residual)
    goal = size * max(tolerance / _error_amplification(system), min(tolerance, _SMALLEST_RESIDUAL))
    while not size <= goal:
        if iterations >= budget or not np.isfinite(size):
            return None
        gain = max(0.9 * goal / size, _SINGLE_PRECISION_GAIN if dtype == np.float32 else 0)
        with np.errstate(all="ignore"):  # a singular system breaks down; `size` then shows it
            step, rest = np.zeros_like(residual), residual / size
            direction, square = rest, rest @ rest
            while square >= gain**2 and iterations < budget:
                iterations += 1
                report_stage(f"solving, iteration {iterations}")
                image = system.whiten(system.times(system.unwhiten(direction).astype(dtype)))
                length = square / (direction @ image)
                step, rest = step + length * direction, rest - length * image
                direction, square = rest + (rest @ rest) / square * direction, rest @ rest
            system.correct(system.unwhiten(size * step))
            residual = system.whiten(system.residual())
            previous, size = size, np.linalg.norm(residual)
        if size > previous / 10:
            dtype = np.float64
    return iterations


def _factorise(matrix: Array) -> None:
    """Overwrite the lower triangle with its Cholesky factor, a panel of columns at a time.

    SciPy would do it in one call, but no other Python thread could run meanwhile.
    """
    for columns in slices(len(matrix), PANEL):
        top, bottom = columns.start, columns.stop
        report_stage(f"factorising, {top / len(matrix):.0%}")
        add_product(matrix[top:, columns], matrix[top:, :top], -matrix[columns, :top])
        corner = matrix[columns, columns] = np.linalg.cholesky(matrix[columns, columns])
        below = matrix[bottom:, columns].T
        below[:] = solve_triangular(corner, below, lower=True, check_finite=False)


def _inverse(system: System) -> Callable[[Array], Array]:
    """A function that solves the system, or a LinAlgError if rounding hides the solution."""
    matrix = system.unshifted_matrix()
    matrix[np.diag_indices_from(matrix)] += system.shift
    diagonal = np.diag(matrix).copy()
    _factorise(matrix)
    # A pivot that is mostly rounding makes corrections small long before they are right.
    if not (np.diag(matrix) ** 2 >= _SMALLEST_PIVOT * diagonal).all():
        raise np.linalg.LinAlgError
    solve = partial(solve_triangular, matrix, lower=True, check_finite=False)
    return lambda vector: solve(solve(vector), trans="T")


def _inverse_by_square_part(system: System) -> Callable[[Array], Array]:
    """As `_inverse`, for n just above the number of parameters, with a cheaper matrix than H'H.

    The first rows of H make a square Q, and the few others are B Q. So H'H = Q'(I + B'B) Q. The
    dual matrix QQ' inverts Q, and Woodbury's identity inverts the middle factor.
    """
    p, (x, s) = system.gamma.size, system.block(slice(None))[1:]
    square = Dual(Summaries(x[:p], s[:p], np.zeros(p)), shift=0)
    solve = _inverse(square)
    b = solve((x[:p] @ x[p:].T) * (s[:p] @ s[p:].T)).T
    woodbury = np.linalg.solve(np.eye(len(b)) + b @ b.T, b)

    def inverse(vector: Array) -> Array:
        z = solve(square.predictions(vector.reshape(system.gamma.shape)))
        return np.ravel(square.correlate(solve(z - b @ z @ woodbury)))

    return inverse


def cholesky(system: System, tolerance: float) -> int | None:
    """Correct until gamma stops moving. This wins back the digits lost in forming H'H or HH'."""
    just_past = not system.shift and 1 < system.n / system.gamma.size < 1.1
    for invert in [_inverse_by_square_part] * just_past + [_inverse]:
        system.reset()
        with suppress(np.linalg.LinAlgError):
            if steps := _refine(system, invert(system), tolerance):
                return steps
    return None


def _refine(system: System, solve: Callable[[Array], Array], tolerance: float) -> int | None:
    for steps in range(1, 21):
        move = system.correct(solve(system.residual()))
        if not np.isfinite(move):
            break
        if move <= max(tolerance, _SMALLEST_MOVE) * np.linalg.norm(system.gamma):
            return steps
    return None
