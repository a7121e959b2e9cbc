"""How far the risk at a finite dimension lies from its limit."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from icl_lib import TheoryWarning, finite_size_risk, link_energies, nonlinear_risk, simulate
from icl_lib.explorers.framework import Axis, Choice, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, Mark, level, line, points
from icl_lib.explorers.gallery._shared import TAU_AXIS, TAUS
from icl_lib.links import Link, LinkLike

_ALPHA, _RHO = 2, 0.1
_LARGEST_SIMULATED = 64  # beyond this a press of the button would take minutes


def _draw(link: Link, d: int, kappa: float, task_norm: str) -> Frame:
    setting: dict[str, Any] = {"alpha": _ALPHA, "kappa": kappa, "rho": _RHO}
    limit = partial(nonlinear_risk, link, **setting)
    corrected = partial(finite_size_risk, link, d=d, task_norm=task_norm, **setting)
    pole = 1 + 1 / d
    # Between the two poles the curves are on different branches, and their ratio means nothing.
    apart = np.concatenate([TAUS[TAUS < 1], pole * TAUS[TAUS > 1], [2.0]])
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", TheoryWarning)
        curve = corrected(tau=pole * TAUS)
        gap = 100 * (corrected(tau=apart) / limit(tau=apart) - 1)
    verdict = "unreliable for small τ" if doubts else "usable"
    return Frame(
        [
            line("limit d → ∞", TAUS, limit(tau=TAUS), colour="reference", dash="dashed"),
            line("corrected for d", pole * TAUS, curve, pole=pole),
            line("gap", apart[:-1], gap[:-1], pole=1, colour="residual", panel=1),
            level("no gap", 0, colour="reference", dash="dotted", panel=1),
        ],
        {"threshold τ": pole, "gap at τ = 2 (%)": gap[-1], "the correction is": verdict},
    )


def _simulate(link: Link, d: int, **settings: Any) -> Iterator[Mark]:
    d = min(d, _LARGEST_SIMULATED)
    for tau in (0.2, 0.5, 1.6, 3, 6):
        result = simulate(link, d=d, alpha=_ALPHA, tau=tau, rho=_RHO, repeats=256 // d, **settings)
        limit = nonlinear_risk(link, alpha=_ALPHA, kappa=settings["kappa"], tau=tau, rho=_RHO)
        yield points(f"simulated, d = {d}", tau, result.mean, error=result.stderr, limit=limit)


def _panels(link: Link, task_norm: str) -> list[Panel]:
    energies = link_energies(link)
    low, high = _RHO + energies.residual, 20 * (_RHO + energies.total)
    reach = 200 if energies.total > 1.5 else 50
    return [
        Panel(TAU_AXIS, Axis("risk", low, high, log=True), 260),
        Panel(TAU_AXIS, Axis("gap (%)", -reach / 2, reach), 200),
    ]


def finite_gap(link: LinkLike = "cubic") -> Explorer:
    r"""The ridgeless risk against :math:`\tau`, in the limit and corrected for a finite d.

    In a notebook, its button simulates at the chosen d, or at 64 if that is smaller.
    """
    return Explorer(
        _draw,
        title="How far is a finite d from the limit?",
        description="Risk against the number of prompts for α = 2 and ρ = 0.1, in the limit and "
        "corrected for the dimension. Below, the gap between them, which shrinks like 1/d.",
        controls={
            "link": link_choice(link, ("sin", "tanh", "relu", "quadratic", "cubic")),
            "d": Slider("Dimension d", (16, 32, 64, 128, 256, 512), start=32),
            "kappa": Slider("Task diversity κ", (0.25, 0.5, 2, 10), start=2),
            "task_norm": Choice("Task norms", {"Gaussian": "gaussian", "fixed": "sphere"}),
        },
        panels=_panels,
        simulate=_simulate,
    )
