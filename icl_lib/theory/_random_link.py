"""The risk when each prompt draws its own link: a heuristic derivation of this book.

Link m has the probability p, the signal c, the effective noise n and the context noise q. Its
prompts enter the fit with a weight of their own, since a loud prompt has more leverage. The fit
then sees one pooled teacher, whose resolvent is that of `_resolvent`, scaled so that F = 1.
"""

from functools import partial

import numpy as np

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.hermite import link_energies
from icl_lib.links import RandomLink
from icl_lib.theory._setting import Setting


def random_link_risk(link: RandomLink, setting: Setting) -> Array:
    energies = [link_energies(f) for f in link.links]
    links = np.array(
        [link.probabilities, *np.transpose([(e.signal, e.residual) for e in energies])]
    )
    with _checks.in_range(**setting.given):
        return np.vectorize(partial(_solve, links), otypes=[float])(*setting[:6])


def _solve(
    links: Array,
    alpha: float,
    kappa: float,
    tau: float,
    rho: float,
    ridge: float,
    alpha_test: float,
) -> float:
    from scipy.optimize import brentq  # here, since it takes a third of the library's import

    p, c, residual = links[:, links[1] + links[2] + rho > 0]  # drop links whose labels are all 0
    if not p.size:
        return 0.0
    n = rho + residual
    q, q_test = (c + n) / alpha, (c + n) / alpha_test
    spare = p.sum() - 1 / tau
    if spare == 0 and not ridge:
        return np.inf

    def weights(t: float) -> tuple[Array, float]:
        """Each link's weight and the penalty, if the pool covers the share t of the tasks."""
        size = t * c + q
        if spare < 0 and not ridge:
            return tau / size, -tau * spare

        def excess(log_x: float) -> float:
            return ridge / np.exp(log_x) + p @ (size / (np.exp(log_x) + size / tau)) - 1

        low, high = max(ridge, spare * size.min()) / 2, 2 * (ridge + p @ size)
        x = np.exp(brentq(excess, np.log(low), np.log(high), xtol=1e-14))
        return 1 / (x + size / tau), ridge / x

    def uncovered(log_t: float) -> float:
        return np.exp(log_t) * (1 + p * c @ weights(np.exp(log_t))[0] / kappa) - 1

    t = np.exp(brentq(uncovered, -np.log(2 + 2 * (c / q).max() / kappa), 0, xtol=1e-14))
    w, penalty = weights(t)
    signal, nu = p * w @ c, p * w @ q + penalty
    # The means of G**2, r G**2 and r**2 G**2, with G = 1 / (signal r + nu), over the pool's r.
    g1 = t / (1 + nu * signal / kappa)
    g0, g2 = 1 + signal**2 * g1 / kappa, t**2 + nu**2 * g1 / kappa
    overlap = np.outer(c, c * g2 + q * g1) + np.outer(q, c * g1 + q * g0)
    influence = p * w**2 / tau
    on_pool = np.linalg.solve(
        np.eye(len(p)) - overlap * influence, n + c * nu**2 * g1 + q * signal**2 * g2
    )
    scatter = influence * on_pool @ (c * g1 + q * g0)
    return float(p @ (n + c * nu**2 * g0 + q_test * signal**2 * g2 + (c + q_test) * scatter))
