"""The self-consistent equations behind the linear risk, in a form that does not cancel.

With c the eigenvalues of the training covariance and <.> their mean,

    t + <t c / (t c + nu)> / kappa = 1,      F = 1 / (t c + nu),      nu = q + xi,
    xi <F> - tau ridge / xi = 1 - tau.

The published risk is a difference of terms that grow like 1/nu**2, which loses every digit at
extreme ratios. Here the two equations are used to rewrite it as a sum of positive terms.

Correlated inputs are this book's own, heuristic, extension. After whitening, only the penalty
remembers their variances s: entry (i, j) of the learnt matrix A feels xi / (s_i s_j). Each row i
then has its own t. The axes of an array are the setting, i and j. For isotropic inputs all rows
are alike, and one stands for them all.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from icl_lib._checks import Array
from icl_lib.errors import ConvergenceError
from icl_lib.theory._setting import Setting

_BLOCK = 2**18  # numbers in one array, which limits how many settings are solved at once


class Fit(NamedTuple):
    """The learnt matrix A, averaged over directions. Here e is the covariance of test tasks."""

    xi: Array  # the renormalised ridge
    slack: Array  # it divides the variance, and is zero at the pole
    learnt: Array  # <A**2>, with A the fit from unlimited prompts under the penalty xi
    overlap: Array  # <e A>
    power: Array  # <e A**2>
    missed: Array  # <e (1 - A)**2>
    missed_on_pool: Array  # the same for the pretraining tasks
    noise_gain: Array  # <F + xi dF/dnu>, by which errors in pretraining make the fit scatter
    noise_gain_on_test: Array  # the same, weighted by e


def solve_fit(setting: Setting, q: Array) -> Fit:
    """The fit when each coordinate of u has the variance q > 0. Its parts have the shape of q."""
    *ratios, c, e = np.broadcast_arrays(
        *(ratio[..., None] for ratio in (setting.kappa, setting.tau, setting.ridge, q)),
        setting.c_train,
        setting.c_test,
    )
    s, shares = setting.c_input, setting.shares
    count = 1 + c.size * len(s) // _BLOCK
    columns = [ratio[..., 0].reshape(-1, 1, 1) for ratio in ratios]
    columns += [variances.reshape(-1, 1, len(shares)) for variances in (c, e)]
    blocks = zip(*(np.array_split(column, count) for column in columns), strict=True)
    parts = np.concatenate([_solve(s, shares, *block) for block in blocks], axis=1)
    return Fit(*parts.reshape(len(parts), *q.shape))


def _solve(
    s: Array, shares: Array, kappa: Array, tau: Array, ridge: Array, q: Array, c: Array, e: Array
) -> Fit:
    stiffness, row_shares = 1 / np.outer(s, s), shares if len(s) > 1 else np.ones(1)
    finite_tau = np.minimum(tau, 1e300)
    surplus = (finite_tau - 1) / finite_tau  # 1 - 1/tau, with all its digits near the pole

    def in_row(values: Array) -> Array:
        return np.vecdot(values, shares)[..., None]

    def overall(values: Array) -> Array:
        return np.vecdot(np.vecdot(values, shares), row_shares)[:, None, None]

    def on_diagonal(values: Array) -> Array:
        return in_row(values if len(s) == 1 else np.diagonal(values, axis1=1, axis2=2)[:, None])

    def coverage(nu: Array) -> Array:
        """The factor t in (0, 1] by which a finite pool of tasks discounts their covariance."""
        if len(shares) == 1:
            return _positive_root(c, nu + c * (1 / kappa - 1), nu)

        def first_equation(t: Array) -> tuple[Array, Array]:
            f = 1 / (t * c + nu)
            return t + t * in_row(c * f) / kappa - 1, 1 + in_row(c * nu * f * f) / kappa

        return _climb(np.zeros_like(nu[..., :1]), first_equation)

    def resolvent(xi: Array) -> tuple[Array, Array, Array, Array, Array]:
        nu = q + xi * stiffness
        t = coverage(nu)
        f = 1 / (t * c + nu)
        damped_t = t / (1 + in_row(c * nu * f * f) / kappa)
        return nu, t, f, damped_t, f * f * (q + c * damped_t * (1 + q * in_row(c * f * f) / kappa))

    def second_equation(xi: Array) -> tuple[Array, Array]:
        _, t, f, _, noise_gain = resolvent(xi)
        # Two forms of one number: the first is accurate for small tau, the second near 1.
        fitted, held = overall((t * c + q) * f), overall(xi * stiffness * f)
        spare = np.where(tau < 0.5, 1 - fitted / tau, surplus + held / tau)
        pull = ridge / (safe_xi := xi + (xi == 0))
        slope = overall(stiffness * noise_gain) / tau + pull / safe_xi
        return spare - pull, slope + (slope == 0)  # it is flat for tau=inf with no ridge

    # The root for c = 0 and the greatest stiffness solves a quadratic, and lies below the true one.
    least_q = q / stiffness.max()
    xi = _climb(_positive_root(1, surplus * least_q - ridge, ridge * least_q), second_equation)
    nu, t, f, damped_t, noise_gain = resolvent(xi)
    learnt, missed, pull = t * c * f, (nu * f) ** 2, ridge / (xi + (xi == 0))
    from_pool = missed * c * damped_t / kappa  # A fluctuates with the finite pool of tasks
    from_pool_on_test = from_pool * in_row(c * e * f * f)
    return Fit(
        xi=xi,
        slack=np.where(xi > 0, pull + xi * overall(stiffness * noise_gain) / tau, surplus),
        learnt=on_diagonal(learnt**2 + from_pool * in_row(c * f * f)),
        overlap=on_diagonal(e * learnt),
        power=on_diagonal(e * learnt**2 + from_pool_on_test),
        missed=on_diagonal(e * missed + from_pool_on_test),
        missed_on_pool=on_diagonal(missed * c * damped_t),
        noise_gain=overall(noise_gain),
        noise_gain_on_test=overall(e * noise_gain),
    )


def _positive_root(a: Array | float, b: Array, c: Array) -> Array:
    """The root x >= 0 of a x**2 + b x = c, for a >= 0 and c >= 0."""
    spread = np.abs(b) + np.sqrt(b**2 + 4 * a * c)
    return np.where(b > 0, 2 * c / (spread + (spread == 0)), spread / (2 * a + (a == 0)))


def _climb(start: Array, value_and_slope: Callable[[Array], tuple[Array, Array]]) -> Array:
    """The root of an increasing concave function. From below, Newton's method cannot overshoot."""
    x = start
    climbing = np.ones(x.shape, dtype=bool)
    for _ in range(500):
        value, slope = value_and_slope(x)
        step = np.where(climbing, -value / slope, 0.0)
        x = x + np.maximum(step, 0)
        # Convergence is quadratic, so after a step this small only rounding is left.
        climbing = ~(step <= 1e-10 * x)
        if not climbing.any():
            return x
    raise ConvergenceError(
        "the self-consistent equations did not converge; keep the ratios between 1e-4 and 1e6."
    )
