r"""The risk as :math:`d \to \infty` at fixed :math:`\alpha`, :math:`\kappa` and :math:`\tau`.

The linear risk is due to Lu et al. (2025) for isotropic tasks and to Letey et al. (ICLR 2026) for
general covariances. The reduction of a nonlinear teacher to it is Result 1 of the paper.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array, float_if_scalar
from icl_lib.covariance import is_identity
from icl_lib.hermite import link_energies
from icl_lib.links import Link, LinkLike, RandomLink, as_link, is_linear
from icl_lib.theory._random_link import random_link_risk
from icl_lib.theory._resolvent import solve_fit
from icl_lib.theory._setting import Setting, check_setting


def equivalent_linear_teacher(link: Link, setting: Setting) -> Setting:
    """Result 1: a teacher with this link has the risk of a linear teacher in another setting.

    Write f(g) = a1 g + r(g). The linear part scales every task by a1, and the residual r acts as
    more label noise:

        C_train -> a1**2 C_train,      C_test -> a1**2 C_test,      rho -> rho + E[r(g)**2].
    """
    energies = link_energies(link)
    return setting._replace(
        c_train=energies.signal * setting.c_train,
        c_test=energies.signal * setting.c_test,
        rho=setting.rho + energies.residual,
    )


class Solution(NamedTuple):
    """Everything that the self-consistent equations give. Here v = A u + s b."""

    risk: Array  # on fresh tasks, which is the sum of the next two
    bias: Array  # the risk of the mean fit
    variance: Array  # of the fit, from having finitely many prompts
    in_distribution_risk: Array
    renormalised_ridge: Array
    overlap: Array  # v . (a1 w) / d
    power: Array  # |v|**2 / d


def solve_linear_teacher(setting: Setting) -> Solution:
    """The formula of the appendix on the linear risk, in its symbols."""
    alpha, _, tau, rho, ridge, alpha_test, c, e, given, shares, _ = setting
    with _checks.in_range(**given):
        # The variance of each coordinate of u about its mean, in pretraining and at test time.
        q, q_test = (rho + c @ shares) / alpha, (rho + e @ shares) / alpha_test
        silent = q == 0  # every training label is zero, and so is the fit, whatever q is
        fit = solve_fit(setting, q + silent)
        pole = fit.slack <= 0
        bias = rho + q_test * fit.learnt + fit.missed
        on_pool = (rho + q * fit.learnt + fit.missed_on_pool) / np.where(pole, 1, fit.slack)
        variance = on_pool / tau * (q_test * fit.noise_gain + fit.noise_gain_on_test)
        variance, on_pool = np.where(pole & ~silent, np.inf, [variance, on_pool])
        xi, power = np.where(silent, ridge, fit.xi), q_test * fit.learnt + fit.power + variance
        return Solution(bias + variance, bias, variance, on_pool, xi, fit.overlap, power)


def linear_risk(
    *,
    alpha: ArrayLike,
    kappa: ArrayLike,
    tau: ArrayLike,
    rho: ArrayLike,
    c_train: ArrayLike = 1.0,
    c_test: ArrayLike | None = None,
    ridge: ArrayLike = 0.0,
    alpha_test: ArrayLike | None = None,
    c_input: ArrayLike = 1.0,
) -> Any:
    r"""The limiting risk on fresh tasks for a linear teacher, label noise included.

    The ratios, `rho` and `ridge` broadcast. The formula is stated in the chapter on the main
    result, and derived in the appendix on the linear risk.

    Args:
        alpha: :math:`\ell/d`, the context length in pretraining.
        kappa: :math:`k/d`, the task diversity; ``inf`` gives each prompt a new task.
        tau: :math:`n/d^2`, the number of prompts; ``inf`` is unlimited pretraining.
        rho: The variance of the label noise.
        c_train: The covariance of pretraining tasks: a number (that multiple of I), a vector
            (a diagonal) or a matrix, of any trace.
        c_test: The covariance of test tasks. The default is `c_train`.
        ridge: The penalty :math:`\lambda`; 0 gives the minimum-norm fit.
        alpha_test: The context length at test time. The default is `alpha`.
        c_input: The covariance :math:`\Sigma` of :math:`\sqrt{d}\,x`. With a ridge, or below
            the peak, it must commute with `c_train`. The formula for it is this book's own.

    Returns:
        A float for scalar arguments and otherwise an array; ``inf`` at ``tau=1`` with no ridge.
    """
    ratios = alpha, kappa, tau, rho
    setting = check_setting(None, *ratios, c_train, c_test, ridge, alpha_test, c_input)
    return float_if_scalar(solve_linear_teacher(setting).risk)


def nonlinear_risk(
    link: LinkLike | RandomLink,
    *,
    alpha: ArrayLike,
    kappa: ArrayLike,
    tau: ArrayLike,
    rho: ArrayLike,
    c_train: ArrayLike = 1.0,
    c_test: ArrayLike | None = None,
    ridge: ArrayLike = 0.0,
    alpha_test: ArrayLike | None = None,
    c_input: ArrayLike = 1.0,
) -> Any:
    r"""The limiting risk on fresh tasks for any link: that of the equivalent linear teacher.

    .. math::
        e^{\mathrm{nonlinear}}(C_{\mathrm{train}}, C_{\mathrm{test}}, \rho)
        = e^{\mathrm{linear}}(a_1^2 C_{\mathrm{train}}, a_1^2 C_{\mathrm{test}},
        \rho_{\mathrm{nonlinear}})

    The arguments are those of `linear_risk`, but both covariances must have trace d. A link with
    :math:`a_1 = 0` is no special case. The paper claims the equivalence for ``ridge=0``; that it
    holds with a ridge is this book's numerical finding. With `c_input`, it is its products with
    the two covariances that must have trace d. A `random_link` has a formula of its own, for
    isotropic inputs and pretraining tasks.

    Warns:
        TheoryWarning: A covariance has an effective rank below 10.
    """
    ratios = alpha, kappa, tau, rho
    if not isinstance(link, RandomLink):
        f = as_link(link)
        setting = check_setting(f, *ratios, c_train, c_test, ridge, alpha_test, c_input)
        return float_if_scalar(solve_linear_teacher(equivalent_linear_teacher(f, setting)).risk)
    if not (is_identity("c_train", c_train) and is_identity("c_input", c_input)):
        raise ValueError(
            f"link={link.name!r} is random, and its formula needs c_train=1 and c_input=1; call "
            "simulate for other covariances."
        )
    setting = check_setting(link.links[0], *ratios, 1.0, c_test, ridge, alpha_test)
    return float_if_scalar(random_link_risk(link, setting))


def in_distribution_risk(
    link: LinkLike,
    *,
    alpha: ArrayLike,
    kappa: ArrayLike,
    tau: ArrayLike,
    rho: ArrayLike,
    c_train: ArrayLike = 1.0,
    ridge: ArrayLike = 0.0,
) -> Any:
    """The limiting risk on new prompts for the pretraining tasks themselves.

    The arguments are those of `nonlinear_risk`. For the link ``"linear"`` any trace will do.
    """
    f = None if is_linear(checked := as_link(link)) else checked
    setting = check_setting(f, alpha, kappa, tau, rho, c_train, None, ridge, None)
    solution = solve_linear_teacher(equivalent_linear_teacher(f, setting) if f else setting)
    return float_if_scalar(solution.in_distribution_risk)


def renormalised_ridge(
    link: LinkLike,
    *,
    alpha: ArrayLike,
    kappa: ArrayLike,
    tau: ArrayLike,
    rho: ArrayLike,
    c_train: ArrayLike = 1.0,
    ridge: ArrayLike = 0.0,
) -> Any:
    r"""The penalty :math:`\xi` that the fit behaves as if it had, having finitely many prompts.

    The paper writes it :math:`\tilde\lambda`. It is positive for ``tau < 1`` even with no ridge.
    The arguments are those of `in_distribution_risk`.
    """
    f = None if is_linear(checked := as_link(link)) else checked
    setting = check_setting(f, alpha, kappa, tau, rho, c_train, None, ridge, None)
    solution = solve_linear_teacher(equivalent_linear_teacher(f, setting) if f else setting)
    return float_if_scalar(solution.renormalised_ridge)
