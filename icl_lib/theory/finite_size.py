"""The ridgeless risk at finite d, for isotropic tasks. The paper has no such corrections."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.covariance import TASK_NORMS
from icl_lib.errors import warn_of_theory
from icl_lib.hermite import link_energies
from icl_lib.links import Link, LinkLike, as_link
from icl_lib.moments import LabelMoments, label_moments, moments_over_norms
from icl_lib.theory._setting import Setting
from icl_lib.theory.risk import Solution, solve_linear_teacher

_CORRECTIONS = ("threshold", "norms", "context", "tasks", "leverage")
_STEP = 1e-4  # in log(sigma), for a central difference


@dataclass(frozen=True)
class _Labels:
    """The moments of a label on a grid of task norms, which is the last axis."""

    weights: Array
    y: LabelMoments
    g3y: Array

    def average(self, values: Array) -> Array:
        return values @ self.weights[:, None]


def _labels_over_norms(link: Link, d: int, rho: float, norms_vary: bool) -> _Labels:
    sigmas, weights, y = moments_over_norms(link, rho, mean_sigma=1, rank=d if norms_vary else None)
    # Stein's lemma: E[g**3 y] = 2 E[g y] + 2 dE[g y]/dlog(sigma).
    below, above = label_moments(link, sigma=np.exp([[-_STEP], [_STEP]]) * sigmas, rho=rho).gy
    return _Labels(weights, y, 2 * y.gy + (above - below) / _STEP)


def _uneven_prompts(labels: _Labels, d: int, alpha: Array, gain: Array) -> tuple[Array, Array]:
    """E[size**2] and E[size * r**2] / E[r**2], to leading order in 1/ell.

    The size of a prompt is |x|**2 |u|**2 over its mean, and r = y - gain * x.u is its residual.
    Below, `energy` is |u|**2/d and `along` is g.y/ell, the part of u/sqrt(d) along the task.
    """
    y, average, ell = labels.y, labels.average, alpha * d
    var_along = (y.g2y2 - y.gy**2) / ell
    cov_along_s = (y.gy3 - y.gy * y.y2) / ell
    var_s = (y.y4 - y.y2**2) / ell

    # Given the task's norm, over contexts.
    energy = y.gy**2 + y.y2 / alpha
    cov_along_energy = 2 * y.gy * var_along + cov_along_s / alpha
    cov_s_energy = 2 * y.gy * cov_along_s + var_s / alpha
    var_energy = 2 * y.gy * cov_along_energy + (cov_s_energy + 2 * y.y2**2 / ell) / alpha
    r2 = y.y2 - 2 * gain * y.gy**2 + gain**2 * energy
    cov_r2_energy = gain**2 * var_energy - 2 * gain * y.gy * cov_along_energy
    # Over queries, whose squared length has mean 1 and variance 2/d.
    cov_r2_query = (
        y.g2y2 - y.y2 - 2 * gain * y.gy * (labels.g3y - y.gy) + 2 * gain**2 * energy
    ) / d

    spread = (1 + 2 / d) * average(energy**2 + var_energy) / average(energy) ** 2
    context_tilt = average(r2 * energy + cov_r2_energy) / (average(r2) * average(energy))
    return spread, context_tilt * (1 + average(cov_r2_query) / average(r2))


def _warn_if_too_uneven(spread: Array, d: int, tau: Array) -> None:
    """The expansion is in the variance of the prompts' sizes, spread - 1, which must be below 1.

    Far above the threshold each prompt has little leverage, and a wider spread does no harm. There
    it is enough that the n prompts, which are worth n / spread even ones, stay above the threshold.
    """
    if (failed := spread > np.maximum(tau, 2)).any():
        widest = spread[failed].max()
        warn_of_theory(
            f"at d={d} the prompts differ so much in size (the variance is {widest - 1:.3g} times "
            f"the squared mean) that, for tau below {widest * (1 + 1 / d):.2g}, an expansion in "
            "1/d can be off by a factor of two or more; raise d or alpha, or call simulate."
        )


def _chosen(corrections: Iterable[str]) -> set[str]:
    if isinstance(corrections, str) or not np.iterable(corrections):
        raise TypeError(
            f"corrections={_checks.describe(corrections)} is not a list of names; pass "
            "['threshold', 'norms'], say."
        )
    return {_checks.choice("corrections", name, _CORRECTIONS) for name in corrections}


def finite_size_risk(
    link: LinkLike,
    *,
    d: int,
    alpha: ArrayLike,
    kappa: ArrayLike,
    tau: ArrayLike,
    rho: float,
    task_norm: str = "gaussian",
    corrections: Iterable[str] = _CORRECTIONS,
) -> Any:
    r"""An estimate of what `simulate` gives at dimension `d`, for isotropic tasks and no ridge.

    It is `nonlinear_risk` with five corrections of order :math:`1/d`, which the chapter "How large
    must d be?" derives and tests. They are heuristic. They remove most of the gap, and are least
    reliable for fast-growing links below the threshold and for :math:`\tau` near 1.

    - ``"threshold"``: there are :math:`d(d+1)` parameters, and not :math:`d^2`.
    - ``"norms"``: the signal and the label energy are averaged over the task's norm.
    - ``"context"``: a finite context makes u noisier along the task than across it.
    - ``"tasks"``: b learns the mean of the k pretraining tasks, which fresh tasks do not share.
    - ``"leverage"``: prompts differ in size, and the large ones sway the fit.

    Args:
        link: A name or a function, with a finite fourth moment.
        d: The dimension, 2 or more.
        alpha: :math:`\ell/d`. The three ratios broadcast, and are not rounded to whole counts.
        kappa: :math:`k/d`, for two tasks or more; ``inf`` gives each prompt a new task.
        tau: :math:`n/d^2`; ``inf`` is unlimited pretraining.
        rho: The variance of the label noise, one number.
        task_norm: ``"gaussian"`` or ``"sphere"``, as in `simulate`.
        corrections: Which to apply. With none, the result is that of `nonlinear_risk`.

    Returns:
        A float for scalar ratios and otherwise an array; ``inf`` at the threshold.

    Warns:
        TheoryWarning: The sizes of the prompts scatter by more than their mean, so that the
            expansion fails. That happens at small `d` if the link grows fast, or is rarely nonzero.
    """
    f, d = as_link(link), _checks.count("d", d, minimum=2)
    rho = _checks.ratio("rho", rho, zero=True)
    _checks.choice("task_norm", task_norm, TASK_NORMS)
    chosen = _chosen(corrections)
    alpha, kappa, tau = (x[..., None] for x in _checks.settings(alpha=alpha, kappa=kappa, tau=tau))
    if "tasks" in chosen and (kappa < 2 / d).any():
        raise ValueError(
            f"kappa={kappa.min():g} gives fewer than two tasks at d={d}; raise kappa to "
            f"{2 / d:.3g} or more, or raise d."
        )

    labels = _labels_over_norms(f, d, rho, norms_vary="norms" in chosen and task_norm == "gaussian")
    given: dict[str, ArrayLike] = {"alpha": alpha, "kappa": kappa, "tau": tau, "rho": rho}
    given[f"the energy of link={f.name!r}"] = link_energies(f).total
    with _checks.in_range(**given):
        risk = _corrected_risk(labels, chosen, d, alpha, kappa, tau, given)
    return _checks.float_if_scalar(risk[..., 0])


def _corrected_risk(
    labels: _Labels, chosen: set[str], d: int, alpha: Array, kappa: Array, tau: Array, given: Any
) -> Array:
    y = labels.y
    signal, total = labels.average(y.gy**2), labels.average(y.y2)
    if not total.any():  # every label is zero, and so is the fit
        return np.zeros_like(alpha)
    q = total / alpha
    if "context" in chosen:
        q = q + labels.average(y.g2y2 - y.gy**2 - y.y2) / (alpha * d)
    if "threshold" in chosen:
        tau = tau / (1 + 1 / d)
    noise = np.maximum(total - signal, 0)

    def linear_teacher(train: Array, test: Array, kappa: Array) -> Solution:
        """The ridgeless solution, at the context lengths that give u the variance q."""
        ratios = (noise + train) / q, kappa, tau, noise, np.zeros(1), (noise + test) / q
        return solve_linear_teacher(Setting(*ratios, train[..., None], test[..., None], given))

    solution = linear_teacher(signal, signal, kappa)
    xi = solution.renormalised_ridge
    if "tasks" in chosen:
        # Below the threshold the renormalised ridge lets b learn only this share of the mean.
        share, k = total**2 / (total**2 + xi), kappa * d
        train, test = signal * (1 - share / k), signal * (1 + share**2 / k)
        solution = linear_teacher(train, test, kappa - share / d)
    variance = solution.variance
    if "leverage" in chosen:
        spread, tilt = _uneven_prompts(labels, d, alpha, gain=signal / (signal + q + xi))
        if (tilt <= 0).any():
            raise ValueError(
                f"alpha={alpha[tilt <= 0].min():g} gives too short a context at d={d} for an "
                "expansion in 1/d with this link; raise alpha or d, or call simulate."
            )
        _warn_if_too_uneven(spread, d, tau)
        leverage = np.minimum(1, 1 / tau)
        variance = variance * (1 + (spread - 1) * leverage) * tilt ** (1 - 2 * leverage)
    return solution.bias + variance
