"""Proof that a chapter's checks can fail: each is tried again under theories that are wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

import icl_lib as icl
from icl_lib.claims import DisagreementError


class _Teacher(NamedTuple):
    """The linear teacher that a theory puts in a link's place, and what it does to that risk."""

    signal: float
    noise: float
    added: float = 0.0
    factor: float = 1.0


# Each is given the link's signal and residual energies, and the square of its constant mode.
WRONG_THEORIES: dict[str, Callable[[float, float, float], _Teacher]] = {
    "residual added at the end": lambda signal, rest, a0: _Teacher(signal, 0, added=rest),
    "signal not scaled": lambda signal, rest, a0: _Teacher(1, rest),
    "a1 for its square": lambda signal, rest, a0: _Teacher(signal**0.5, rest),
    "constant mode dropped": lambda signal, rest, a0: _Teacher(signal, max(rest - a0, 0)),
    "10% too high": lambda signal, rest, a0: _Teacher(signal, rest, factor=1.1),
    "10% too low": lambda signal, rest, a0: _Teacher(signal, rest, factor=0.9),
}
_RATIOS = ("alpha", "kappa", "tau", "rho")


def as_points(columns: ArrayLike) -> list[icl.Simulation]:
    """Wrap each column of runs as a `Simulation`, so that `assert_agrees` can take it."""
    unread: dict[str, Any] = dict.fromkeys(["in_distribution", "d", "n", "ell", "k"])
    return [
        icl.Simulation(mean=float(np.mean(runs)), stderr=stats.sem(runs), values=runs, **unread)
        for runs in np.transpose(columns)
    ]


@contextmanager
def believing(theory: str) -> Iterator[None]:
    """Make the formulas for the risk that `icl_lib` exports follow a wrong theory."""
    linear_risk, nonlinear_risk = icl.linear_risk, icl.nonlinear_risk
    seen_risk = icl.in_distribution_risk

    def through(formula: Callable[..., Any]) -> Callable[..., Any]:
        def risk(link: Any, **settings: Any) -> Any:
            energies, a0 = icl.link_energies(link), icl.hermite_coefficients(link, 0)[0]
            teacher = WRONG_THEORIES[theory](energies.signal, energies.residual, a0**2)
            settings["rho"] = np.add(settings["rho"], teacher.noise)
            settings["c_train"] = np.multiply(settings.get("c_train", 1.0), teacher.signal)
            if settings.get("c_test") is not None:
                settings["c_test"] = np.multiply(settings["c_test"], teacher.signal)
            return teacher.factor * (formula(**settings) + teacher.added)

        return risk

    wrong_limit = through(linear_risk)

    def rescaled(formula: Callable[..., Any], **fixed: float) -> Callable[..., Any]:
        """A formula that builds on the limit, at any `fixed` ratios, is off by as much."""

        def risk(link: Any, **settings: Any) -> Any:
            ratios = {name: (settings | fixed)[name] for name in _RATIOS}
            off = wrong_limit(link, **ratios) / nonlinear_risk(link, **ratios)
            return off * formula(link, **settings)

        return risk

    factor = WRONG_THEORIES[theory](1, 0, 0).factor
    with patch.multiple(
        icl,
        linear_risk=lambda **settings: factor * linear_risk(**settings),
        nonlinear_risk=wrong_limit,
        in_distribution_risk=through(lambda **settings: seen_risk("linear", **settings)),
        finite_size_risk=rescaled(icl.finite_size_risk),
        readout_risk=rescaled(icl.readout_risk),
        learner_risk=rescaled(icl.learner_risk, kappa=np.inf, tau=np.inf),
    ):
        yield


def rejects(*theories: str) -> Callable[[Callable[[], None]], None]:
    """Run the decorated check at once. It must pass, and then fail under each of `theories`.

    Only a refutation by `assert_agrees` counts, since any quoted digit would fail too easily. The
    check must call ``icl.nonlinear_risk`` and its like itself, and should draw nothing.
    """
    if not theories or not set(theories) <= set(WRONG_THEORIES):
        raise ValueError(f"theories={theories}; name one or more of {list(WRONG_THEORIES)}.")

    def run(check: Callable[[], None]) -> None:
        check()
        missed = []
        for theory in theories:
            try:
                with believing(theory):
                    check()
            except DisagreementError:
                continue
            missed.append(theory)
        if missed:
            raise AssertionError(
                f"{check.__name__} also passes under the wrong theories {missed}; pool more "
                "points, or use a link that tells the theories apart, such as ReLU."
            )

    return run
