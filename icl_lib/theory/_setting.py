"""The arguments of a formula for the risk, checked and brought to one shape."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.covariance import Covariance, as_covariance, is_identity, warn_if_few_directions
from icl_lib.hermite import link_energies
from icl_lib.links import Link
from icl_lib.whitening import Whitening


class Setting(NamedTuple):
    """The six numbers broadcast. The variances have a last axis, over kinds of direction."""

    alpha: Array
    kappa: Array
    tau: Array
    rho: Array
    ridge: Array
    alpha_test: Array
    c_train: Array  # its eigenvalues
    c_test: Array  # its variances along the eigenvectors of c_train
    given: dict[str, ArrayLike]  # the user's numbers, one of which is named if a result overflows
    shares: Array = np.ones(1)  # the fraction of the directions that are of each kind
    c_input: Array = np.ones(1)  # the inputs' variances, or just one if they are all equal


def check_setting(
    link: Link | None,
    alpha: ArrayLike,
    kappa: ArrayLike,
    tau: ArrayLike,
    rho: ArrayLike,
    c_train: ArrayLike,
    c_test: ArrayLike | None,
    ridge: ArrayLike,
    alpha_test: ArrayLike | None,
    c_input: ArrayLike = 1.0,
) -> Setting:
    """`link=None` is the linear teacher, whose covariances may have any trace.

    For correlated inputs, the setting is that of the whitened problem.
    """
    train, test, variances, r = _whitened(c_input, c_train, c_test)
    given = {"alpha": alpha, "kappa": kappa, "tau": tau, "rho": rho, "ridge": ridge}
    if alpha_test is not None:
        given["alpha_test"] = alpha_test
    alpha, kappa, tau, rho, ridge, *rest = _checks.settings(**given)
    alpha_test = rest[0] if rest else alpha
    c, e = train.eigenvalues, test.diagonal_in(train.basis)
    if link is None:
        given |= {train.name: c.max(), test.name: e.max()}
    else:
        _require_trace_d(train, test)
        warn_if_few_directions(train, test)
        given[f"the energy of link={link.name!r}"] = link_energies(link).total
    if variances is None and (ridge.any() or (tau < r**2).any()):
        raise ValueError(
            "c_input and c_train have different eigenvectors (they do not commute). The "
            f"formula covers that only for ridge=0 and tau > {r**2:.4g}, where no penalty "
            "acts; call simulate for the rest."
        )
    s, c, e, shares = _kinds(1.0 if variances is None else variances, c, e)
    # The ratios count only the share r of the directions in which the inputs vary.
    ratios = alpha / r, kappa / r, tau / r**2, rho, ridge * r, alpha_test / r
    return Setting(*ratios, c, e, given | {"c_input": s}, shares, s)


def _whitened(
    c_input: ArrayLike, c_train: ArrayLike, c_test: ArrayLike | None
) -> tuple[Covariance, Covariance, Array | None, float]:
    """Both covariances of tasks, in the coordinates that make the inputs isotropic.

    With them come the inputs' variances along the eigenvectors of the first, or None if the two do
    not commute, and the share of the directions in which the inputs vary.
    """
    train = as_covariance("c_train", c_train)
    test = train if c_test is None else as_covariance("c_test", c_test, train.d)
    if is_identity("c_input", c_input):
        return train, test, np.ones(1), 1.0
    d = as_covariance("c_input", c_input).d or test.d or 16  # for multiples of I, any d will do
    whitening = Whitening(as_covariance("c_input", c_input, d))
    train = whitening.covariance(as_covariance("c_train", c_train, d))
    # If two matrices commute, the eigenvectors of a generic sum are eigenvectors of both.
    tasks = train.axes * train.eigenvalues @ train.axes.T / (train.eigenvalues.max() or 1)
    axes = np.linalg.eigh(np.diag(np.log(whitening.variances)) + np.pi * tasks)[1]
    variances = None
    if np.abs(np.triu(axes.T @ tasks @ axes, 1)).max() < 1e-6:
        train = Covariance(train.name, train.diagonal_in(axes), axes)
        variances = whitening.variances @ axes**2
    test = train if c_test is None else whitening.covariance(as_covariance("c_test", c_test, d))
    return train, test, variances, whitening.share


def _kinds(s: Array | float, c: Array, e: Array) -> tuple[Array, Array, Array, Array]:
    """Merge directions with the same s and c. The risk is linear in e, so average that."""
    s, c, e = np.broadcast_arrays(s, c, np.atleast_1d(e))
    (s, c), kind, counts = np.unique([s, c], axis=1, return_inverse=True, return_counts=True)
    return s if np.ptp(s) else s[:1], c, np.bincount(kind.ravel(), e) / counts, counts / len(e)


def _require_trace_d(train: Covariance, test: Covariance) -> None:
    """The Hermite coefficients are those of an index with variance 1, in training and in test."""
    ours, theirs = train.eigenvalues.mean(), test.eigenvalues.mean()
    if abs(ours - 1) <= 1e-6 and abs(theirs - 1) <= 1e-6:
        return
    name, trace = (train.name, ours) if abs(ours - 1) > 1e-6 else (test.name, theirs)
    problem = f"{name} has trace {trace:.7g} * d, and the Hermite expansion needs trace d"
    if ours and abs(theirs - ours) <= 1e-6 * ours:
        raise ValueError(
            f"{problem}; divide {name if test is train else 'both covariances'} by {trace:.7g} and "
            f"use the link g -> f(sqrt({trace:.7g}) * g), or call linear_risk for a linear teacher."
        )
    raise ValueError(
        f"{problem}. Test tasks that are longer or shorter than those of pretraining meet another "
        "part of the link, which this formula does not cover; call simulate, or linear_risk for a "
        "linear teacher. To change only the directions of the tasks, scale each covariance to "
        "trace d."
    )
