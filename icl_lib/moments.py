"""Exact moments of the labels and of the summaries (u, s), at finite d and context length."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy.special import chdtri

from icl_lib import _checks
from icl_lib._checked_link import integration_rule
from icl_lib._checks import Array
from icl_lib._quadrature import TooFastError
from icl_lib.covariance import split_tasks
from icl_lib.links import Link, LinkLike, as_link

_GRID = chebyshev.chebpts1(32)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_GRID, 31))
_WIDEST_RANGE = 1e4  # largest over smallest value of a moment, within one series
_MOST_HALVINGS = 10  # 8 are enough for any link that `integration_rule` accepts
_DEGREES = np.array([[1], [2], [2], [3], [4]])  # of the five moments, in the label
_TAIL_CHANCES = (1e-40, 1e-100, 1e-200)


@dataclass(frozen=True, eq=False)
class LabelMoments:
    r"""Moments of :math:`y = f(\sqrt{\sigma} g) + \varepsilon`, with g standard normal.

    Attributes:
        gy: :math:`\mathbb{E}[g y]`, which is :math:`a_1` at :math:`\sigma = 1`.
        y2: :math:`\mathbb{E}[y^2]`, which is :math:`\rho_f` at :math:`\sigma = 1`.
        g2y2: :math:`\mathbb{E}[g^2 y^2]`.
        gy3: :math:`\mathbb{E}[g y^3]`.
        y4: :math:`\mathbb{E}[y^4]`.
    """

    gy: Array
    y2: Array
    g2y2: Array
    gy3: Array
    y4: Array


@lru_cache(maxsize=1024)
def _series(link: Link, low: float, high: float) -> tuple[Array, float] | None:
    """Chebyshev series for the noiseless moments at scales sqrt(sigma) from low to high.

    One set of link values serves them all: a smaller scale only narrows the Gaussian weight. For
    the same reason the moments are smooth in the scale even when the link jumps. Labels are in a
    unit of their own, which is returned too. None means that one series cannot span the interval.
    """
    try:
        rule = integration_rule(link, high, 4)
    except ValueError:
        return None
    unit = rule.size(4) or 1.0
    g, f = rule.nodes, rule.values / unit
    integrands = np.array([g * f, f * f, (g * f) ** 2, g * f * f * f, (f * f) ** 2]) * rule.steps
    stretch = high / (low + (high - low) * (1 + _GRID) / 2)
    exponent = -(g**2) / 2
    moments = np.array([integrands @ np.exp(exponent * factor**2) for factor in stretch])
    moments *= stretch[:, None] ** [2, 1, 3, 2, 1] / np.sqrt(2 * np.pi)
    even = moments[:, [1, 2, 4]]
    if (even.max(axis=0) > _WIDEST_RANGE * even.min(axis=0)).any():
        return None
    return _TO_SERIES @ moments, unit


def _moments_between(link: Link, scales: Array, low: float, high: float) -> Array:
    """The noiseless moments at `scales`, halving their interval wherever a series needs that."""
    if found := _series(link, low, high):
        series, unit = found
        with _checks.in_range(**{f"the size of link={link.name!r}": unit}):
            return chebyshev.chebval(2 * (scales - low) / (high - low) - 1, series) * unit**_DEGREES
    if high - low < high / 2**_MOST_HALVINGS:
        integration_rule(link, high, 4)  # which raises, and says why
        raise ValueError(f"link={link.name!r} has no steady moments at sigma={high**2:g}; clip it.")
    middle, moments = (low + high) / 2, np.empty((5, len(scales)))
    for half, ends in ((scales > middle, (middle, high)), (scales <= middle, (low, middle))):
        if half.any():
            moments[:, half] = _moments_between(link, scales[half], *ends)
    return moments


def label_moments(link: LinkLike, *, sigma: ArrayLike = 1.0, rho: float) -> LabelMoments:
    r"""The five moments of a label that fix the risk of any predictor.

    Each is accurate to about :math:`10^{-8}` of the size that it has at that `sigma`, however fast
    the link grows.

    Args:
        link: A name or a function, with a finite fourth moment.
        sigma: :math:`\|w\|^2/d`. Each moment has its shape.
        rho: The variance of the label noise.
    """
    f = as_link(link)
    rho = _checks.ratio("rho", rho, zero=True)
    scales = np.sqrt(_checks.ratios("sigma", sigma, zero=True))
    with np.errstate(divide="ignore"):
        tops = np.exp2(np.ceil(np.log2(scales)))
    moments = np.empty((5, *scales.shape))
    for top in np.unique(tops)[::-1]:  # the longest tasks are the likeliest to be refused
        if top == 0:
            moments[:, tops == 0] = [[0], [1], [1], [0], [1]] * f(0.0) ** _DEGREES
        else:
            moments[:, tops == top] = _moments_between(f, scales[tops == top], top / 2, top)
    return _with_noise(LabelMoments(*moments), rho)


def _with_noise(f: LabelMoments, rho: float) -> LabelMoments:
    with _checks.in_range(rho=rho):
        return LabelMoments(
            gy=f.gy,
            y2=f.y2 + rho,
            g2y2=f.g2y2 + rho,
            gy3=f.gy3 + 3 * rho * f.gy,
            y4=f.y4 + 6 * rho * f.y2 + 3 * rho**2,
        )


def moments_over_norms(
    link: Link, rho: float, mean_sigma: float, rank: float | None, least: float = 0.0
) -> tuple[Array, Array, LabelMoments]:
    """A grid of sigma, its weights and the moments on it, for averages over the task's norm.

    Beyond `least`, sigma is a scaled chi-square with `rank` degrees of freedom; with None it is
    fixed. The grid goes on until longer tasks add nothing to E[y**4].
    """
    if rank is None:
        return np.array([mean_sigma]), np.ones(1), label_moments(link, sigma=[mean_sigma], rho=rho)
    rho = _checks.ratio("rho", rho, zero=True)
    for attempt, chance in enumerate(_TAIL_CHANCES):
        # The trapezoid rule in log(chi-square), whose error falls exponentially.
        ends = chdtri(rank, [1 - 1e-13, chance]) / rank
        relative = np.geomspace(ends[0], ends[1], 400 * 2**attempt)
        weights = np.exp(rank / 2 * (np.log(relative) - relative + 1))
        sigmas = least + (mean_sigma - least) * relative
        try:
            clean = label_moments(link, sigma=sigmas, rho=0)
        except ValueError as error:
            if not attempt and not isinstance(error.__cause__, TooFastError):
                raise
            break
        shares = weights * clean.y4
        if shares[-1] <= min(shares[-2], 1e-10 * shares.sum()):
            return sigmas, weights / weights.sum(), _with_noise(clean, rho)
    raise ValueError(
        f"link={link.name!r} grows so fast that rare long tasks dominate the risk, which may be "
        "infinite; pass task_norm='sphere' or a larger d, or clip the link."
    )


def second_moment_weights(y: LabelMoments, d: int, ell: int) -> tuple[Array, Array, Array, Array]:
    """The numbers in E[u u'] = spike w^ w^' + bulk I, E[u s] = cross w^ and E[s**2] = corner."""
    spike = d * (y.gy**2 + (y.g2y2 - y.gy**2 - y.y2) / ell)
    bulk = d * y.y2 / ell
    cross = np.sqrt(d) * (y.gy * y.y2 + (y.gy3 - y.gy * y.y2) / ell)
    corner = y.y2**2 + (y.y4 - y.y2**2) / ell
    return spike, bulk, cross, corner


def context_moments(
    link: LinkLike, task: ArrayLike, *, ell: int, rho: float
) -> tuple[Array, Array]:
    r"""The exact mean and second moment of the vector :math:`(u, s)` for one task.

    Returns:
        Arrays of shapes ``(d + 1,)`` and ``(d + 1, d + 1)``. They keep the terms in
        :math:`1/\ell` that the paper's leading moments drop.
    """
    w = _checks.finite_array("task", task, (None,)).astype(float)
    (sigma,), (w_hat,) = split_tasks(w[None])
    d = len(w)
    y = label_moments(link, sigma=sigma, rho=rho)
    spike, bulk, cross, corner = second_moment_weights(y, d, _checks.count("ell", ell))
    second = np.empty((d + 1, d + 1))
    second[:d, :d] = spike * np.outer(w_hat, w_hat) + bulk * np.eye(d)
    second[:d, d] = second[d, :d] = cross * w_hat
    second[d, d] = corner
    return np.append(np.sqrt(d) * y.gy * w_hat, y.y2), second
