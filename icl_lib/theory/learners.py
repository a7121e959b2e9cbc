"""Attention beside better learners, with isotropic tasks and unlimited pretraining."""

from decimal import ROUND_CEILING, Context
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.hermite import hermite_coefficients, link_energies, link_variance
from icl_lib.links import Link, LinkLike, as_link
from icl_lib.theory._blur import revealed_share, slopes, unexplained_energy

_KNOWING_THE_LINK = ("message passing", "bayes")
_LEARNERS = ("attention", "ridge", *_KNOWING_THE_LINK)
_DEGREE = 1000
_NARROWEST_CELL = 2e-5  # of the grid of g; a finer one would not fit in memory
_LOG_ODDS = np.arange(-10, 14.1, 1 / 3)  # of q = m**2, at which the Bayes learner is computed


def _halved(values: Array) -> Array:
    """Halve a table's step by cubic interpolation. Its first and last entries are dropped."""
    middles = (9 * (values[1:-2] + values[2:-1]) - values[:-3] - values[3:]) / 16
    return np.insert(values[1:-1], np.arange(1, len(middles) + 1), middles)


def _require_enough_noise(link: Link, alpha: float, rho: float) -> None:
    """The grid of g must resolve the noise, and the table of q must reach far enough."""
    mean_square, steep = slopes(link)
    least = max((steep * _NARROWEST_CELL) ** 2, 1e-30)
    if alpha > 0.999:  # Otherwise q < alpha, which is well inside the table.
        # At the table's end S is about mean_square (1 - q) / rho. It must be well below 1 / alpha,
        # so that the solution is inside, or below 0.01, where a power law takes over.
        least = max(least, mean_square * np.exp(-_LOG_ODDS[-1]) * min(2 * alpha, 100))
    if rho < least:
        enough = float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(least))
        raise ValueError(
            f"rho={rho:g} is too small for this learner to be computed with link={link.name!r} "
            f"and alpha={alpha:g}; pass {enough:g} or more."
        )


def _table(link: Link, learner: str, alpha: float, rho: float) -> tuple[Array, Array]:
    """Values of q, as log odds, and the log of the alpha at which each solves q = alpha S(q).

    The table stops once it holds every solution that the learner could use, up to this alpha.
    """
    q = 1 / (1 + np.exp(-_LOG_ODDS))
    # A label can reveal no more than a Gaussian signal of the same energy would.
    energy = _left_by_series(link, q)
    possible = alpha * energy / (energy + rho) >= q
    needed: list[float] = []
    for i, odds in enumerate(np.exp(_LOG_ODDS)):
        needed.append(np.log(q[i] / max(revealed_share(link, rho, 1 / (1 + odds)), 1e-100)))
        # Halving uses up the last two entries, so a solution must lie before them.
        passed_one = i > 4 and max(needed[:-2]) > np.log(alpha)
        if passed_one and (learner == "message passing" or not possible[i - 2]):
            break
    log_alpha, log_odds = np.array(needed), _LOG_ODDS[: len(needed)]
    for _ in range(3):
        log_alpha, log_odds = _halved(log_alpha), _halved(log_odds)
    return log_odds, log_alpha


def _knowing_the_link(link: Link, learner: str, alphas: Array, rho: float) -> Array:
    """Solve q = alpha S(q) at each alpha. Message passing takes the smallest stable solution.

    The Bayes learner's is the one with the largest free entropy Phi(q), which is the integral of
    (alpha S(r) - r) / (2 (1 - r)) from 0 to q.
    """
    log_odds, log_alpha = _table(link, learner, alphas.max(), rho)
    q = 1 / (1 + np.exp(-log_odds))
    # Phi is alpha * gain - cost, up to a factor, since dr = r (1 - r) d(log odds).
    gain, cost = (np.cumsum(part) - part / 2 for part in (q**2 * np.exp(-log_alpha), q**2))
    # Beyond the table, 1 - q falls as a power of alpha.
    log_alpha = np.append(log_alpha, log_alpha[-1] + 1000 * (log_alpha[-1] - log_alpha[-2]))
    log_odds = np.append(log_odds, log_odds[-1] + 1000 * (log_odds[-1] - log_odds[-2]))
    found = []
    for alpha in alphas:
        # Climb to the next solution, from the start or from just below the peak of Phi.
        start = max(int(np.argmax(alpha * gain - cost)) - 2, 0) if learner == "bayes" else 0
        climb = np.maximum.accumulate(log_alpha[start:])
        stuck = log_odds[start] if start else -np.inf
        found.append(np.interp(np.log(alpha), climb, log_odds[start:], left=stuck))
    return np.exp(-np.logaddexp(0, np.negative(found)))


def _squared_correlation(link: Link, learner: str, alpha: ArrayLike, rho: ArrayLike) -> Array:
    _checks.choice("learner", learner, _LEARNERS)
    alpha, rho = _checks.settings(alpha=alpha, rho=rho)
    if learner in _KNOWING_THE_LINK:
        _require_enough_noise(link, alpha.max(initial=0), rho.min(initial=np.inf))
        q = np.empty(alpha.shape)
        for noise in np.unique(rho):
            q[rho == noise] = _knowing_the_link(link, learner, alpha[rho == noise], float(noise))
        return q
    energies = link_energies(link)
    with _checks.in_range(alpha=alpha, rho=rho):
        signal = energies.signal / np.maximum(rho + energies.total, 1e-300)
        if learner == "attention":
            return signal * alpha / (signal * alpha + 1)
        # The smaller root of a quadratic, in a form that suffers no cancellation.
        root = np.hypot(1 - signal * alpha, 2 * np.sqrt(signal * alpha * (1 - signal)))
        return np.minimum(2 * signal * alpha / (1 + signal * alpha + root), 1)


@lru_cache(maxsize=32)
def _modes(link: Link) -> tuple[Array, float]:
    """The energy of each mode from 1 to _DEGREE, and of all higher ones together."""
    modes = hermite_coefficients(link, _DEGREE)[1:] ** 2
    return modes, max(link_variance(link) - modes.sum(), 0)


def _left_by_series(link: Link, q: Array) -> Array:
    """The sum of a_j**2 (1 - q**j), if no mode beyond _DEGREE is learnt at all."""
    modes, higher = _modes(link)
    # 1 - q**j = (1 - q) (1 + q + ... + q**(j - 1)), which does not cancel near q = 1.
    return higher + (1 - q) * np.polynomial.polynomial.polyval(q, np.cumsum(modes[::-1])[::-1])


def _left_by_readout(link: Link, q: Array) -> Array:
    """The sum of a_j**2 (1 - q**j) over all modes."""
    left, (_, higher) = np.array(_left_by_series(link, q)), _modes(link)
    # With a jump in the link and q near 1, a readout learns part of the higher modes too.
    unsure = higher * q**_DEGREE > np.maximum(1e-5 * left, 1e-12 * link_variance(link))
    left[unsure] = [unexplained_energy(link, variance) for variance in 1 - q[unsure]]
    return left


def learner_correlation(link: LinkLike, *, learner: str, alpha: ArrayLike, rho: ArrayLike) -> Any:
    r"""The limiting cosine m between the task and the direction that a learner finds.

    - ``"attention"``: :math:`m^2 = a_1^2 \alpha / (a_1^2 \alpha + \rho_f)`.
    - ``"ridge"``: :math:`m^2 (\rho_f / a_1^2 - m^2) = \alpha (1 - m^2)`.
    - ``"message passing"``: the first stable solution of :math:`m^2 = \alpha S(m^2)`, as in
      :ref:`ch-ladder`.
    - ``"bayes"``: the solution of that equation with the largest free entropy,
      :math:`\int_0^{m^2} (\alpha S(r) - r) / (2 - 2r)\,dr` (Barbier et al., 2019).

    The arguments are those of `learner_risk`. For the last two, an m below 0.01 is given as 0.
    """
    q = _squared_correlation(as_link(link), learner, alpha, rho)
    return _checks.float_if_scalar(np.sqrt(q))


def learner_risk(
    link: LinkLike, *, learner: str, alpha: ArrayLike, rho: ArrayLike, readout: bool = False
) -> Any:
    r"""The limiting risk of a learner on isotropic tasks, after unlimited pretraining.

    With m from `learner_correlation`, it is

    .. math:: \rho_f - a_1^2 m^2, \quad\text{or with a readout}\quad \rho_f - \sum_j a_j^2 m^{2j}.

    It broadcasts over `alpha` and `rho`. The relative error is below :math:`10^{-3}`, except at an
    `alpha` where the risk jumps. For the learners that know the link, each new `rho` takes about a
    second, and it must be positive. One below 1e-4 of the link's energy is slower, or is refused.

    Args:
        link: A name or a function.
        learner: ``"attention"`` is one gradient step on the context, and ``"ridge"`` is ridge
            regression with the best penalty. ``"message passing"`` knows the link and the noise,
            and is the best efficient method known. ``"bayes"`` knows them too, and has the least
            risk that is possible at any cost. The two often agree, but not for sin 3g.
        alpha: The context length over d.
        rho: The variance of the label noise.
        readout: Predict with the best function of the learner's index, and not with the best
            multiple of it. The learners that know the link always do.
    """
    if not isinstance(readout, bool | np.bool_):
        raise TypeError(f"readout={_checks.describe(readout)} is not valid; pass True or False.")
    f = as_link(link)
    q, energies = _squared_correlation(f, learner, alpha, rho), link_energies(f)
    if readout or learner in _KNOWING_THE_LINK:
        left = _left_by_readout(f, q)
    else:
        left = energies.residual + energies.signal * (1 - q)
    return _checks.float_if_scalar(np.asarray(rho, dtype=float) + left)
