"""The risk for correlated inputs, beside that for isotropic ones and that of whitening alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from icl_lib import link_energies, nonlinear_risk
from icl_lib.explorers.framework import Axis, Choice, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, Mark, line
from icl_lib.explorers.gallery._shared import TAU_AXIS, TAUS, simulate_over_tau
from icl_lib.links import Link, LinkLike

_FIXED: dict[str, Any] = {"alpha": 2, "kappa": np.inf, "rho": 0.1}


def _settings(weak: float, tasks: float, ridge: float) -> dict[str, Any]:
    """`weak` and `tasks` are the variances of inputs and tasks in the second half of the axes."""
    s, c = np.repeat([[2 - weak, weak], [2 - tasks, tasks]], 20, axis=1)
    return {"c_input": s, "c_train": c / np.mean(s * c), "ridge": ridge, **_FIXED}


def _draw(link: Link, weak: float, tasks: float, ridge: float) -> Frame:
    true, isotropic = _settings(weak, tasks, ridge), _settings(1, tasks, ridge)
    whitened = isotropic | {"c_train": true["c_input"] * true["c_train"]}
    curves = [nonlinear_risk(link, tau=TAUS, **each) for each in (true, isotropic, whitened)]
    marks = [
        line("correlated inputs", TAUS, curves[0]),
        line("isotropic inputs", TAUS, curves[1], colour="reference", dash="dashdot"),
        line("whitening alone", TAUS, curves[2], colour="wrong", dash="dashed"),
    ]
    gains = {
        f"correlated / isotropic at τ = {TAUS[i]:g}": curves[0][i] / curves[1][i] for i in (0, -1)
    }
    return Frame(marks, gains)


def _simulate(link: Link, rng: np.random.Generator, **controls: float) -> Iterator[Mark]:
    return simulate_over_tau(link, rng=rng, **_settings(**controls))


def _panels(link: Link, tasks: float) -> list[Panel]:
    top = _FIXED["rho"] + link_energies(link).total
    return [Panel(TAU_AXIS, Axis("risk", top / 4, 5 * top, log=True), 330)]


def input_spectrum(link: LinkLike = "tanh") -> Explorer:
    """The risk when the inputs vary less in half of the directions than in the other half."""
    return Explorer(
        _draw,
        title="Move the spectrum",
        description="Risk against the number of prompts, with α = 2 and unlimited tasks. Whitening "
        "alone gives the risk for correlated inputs only with no ridge, and past the peak.",
        controls={
            "link": link_choice(link, ("tanh", "relu")),
            "weak": Slider("Weak inputs' variance", (0.01, 0.05, 0.2, 0.4, 0.7, 1), start=0.2),
            "tasks": Choice("Tasks", {"isotropic": 1, "along weak inputs": 1.8}),
            "ridge": Slider("Ridge λ", (0, 0.01, 0.1), start=0),
        },
        panels=_panels,
        simulate=_simulate,
    )
