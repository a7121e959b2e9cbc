"""Closed forms that the asymptotic risk takes in special cases."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib.covariance import as_covariance
from icl_lib.hermite import link_energies
from icl_lib.links import LinkLike


def no_signal_risk(*, tau: ArrayLike, rho_nonlinear: ArrayLike) -> Any:
    r"""The ridgeless risk for a link with :math:`a_1 = 0`. Both arguments broadcast.

    .. math::
        e = \rho_{\mathrm{nonlinear}} \, \frac{\max(\tau, 1)}{|\tau - 1|}
    """
    prompts, noise = _checks.settings(tau=tau, rho_nonlinear=rho_nonlinear)
    with np.errstate(divide="ignore"):
        amplification = 1 / (1 - np.minimum(prompts, 1 / prompts))
    return _checks.float_if_scalar(noise * np.where(noise > 0, amplification, 0))


def error_floor(
    link: LinkLike, *, rho: ArrayLike, kappa: ArrayLike = np.inf, alpha_over_tau: ArrayLike = 0.0
) -> Any:
    r"""The ridgeless risk for isotropic tasks as :math:`\alpha, \tau \to \infty` in proportion.

    .. math::
        \rho_{\mathrm{nonlinear}} + a_1^2 \max(1 - \kappa, 0)
        \Big(1 + \frac{\rho_{\mathrm{nonlinear}}}{\rho_f} \frac{\alpha}{\tau}\Big)

    For :math:`\kappa \ge 1` this is the effective noise. All but `link` broadcast.
    """
    energies = link_energies(link)
    rho, kappa, proportion = _checks.settings(rho=rho, kappa=kappa, alpha_over_tau=alpha_over_tau)
    noise = rho + energies.residual
    uncovered = energies.signal * np.maximum(1 - kappa, 0)
    noise_share = noise / (noise + energies.signal + (noise == 0))
    return _checks.float_if_scalar(noise + uncovered * (1 + noise_share * proportion))


def critical_diversity(c_train: ArrayLike = 1.0) -> float:
    r"""The diversity :math:`\kappa_c = \mathrm{rank}(C_{\mathrm{train}})/d` of full coverage."""
    covariance = as_covariance("c_train", c_train)
    present = covariance.eigenvalues > 0
    if not covariance.rank_is_clear:
        raise ValueError(
            f"c_train has eigenvalues below {covariance.eigenvalues[present].min():.2g} that fade "
            "into the rounding errors of its entries, so its rank cannot be told; pass its "
            "eigenvalues as a vector, or compute it in higher precision."
        )
    return float(np.mean(present))
