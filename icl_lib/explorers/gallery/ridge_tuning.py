"""The risk with no ridge, with a chosen ridge, and with the best ridge for each tau."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from icl_lib import best_ridge, link_energies, nonlinear_risk
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, level, line, points
from icl_lib.explorers.gallery._shared import TAU_AXIS, TAUS, simulate_over_tau
from icl_lib.links import Link, LinkLike

_RHO = 0.1
_best_ridge = lru_cache(maxsize=64)(partial(best_ridge, tau=TAUS, rho=_RHO))
_FINE_TAUS = np.geomspace(TAUS[0], TAUS[-1], 200)


def _contact(risk: Callable[..., Any], ridge: float) -> float | str:
    """The tau for which this ridge is the best, or why the chart has none."""
    # The best ridge falls with tau, so a little more helps on the left and hurts on the right.
    less, more = risk(tau=_FINE_TAUS, ridge=ridge * np.array([[1 / 1.01], [1.01]]))
    slope = more - less
    if slope.max() <= 0:
        return "too weak"
    right = int(np.argmax(slope > 0))
    if right == 0:
        return "too strong"
    pair = slice(right - 1, right + 1)
    return float(np.interp(0, slope[pair], _FINE_TAUS[pair]))


def _draw(link: Link, ridge: float, alpha: float, kappa: float) -> Frame:
    risk = partial(nonlinear_risk, link, alpha=alpha, kappa=kappa, rho=_RHO)
    ridges, least = _best_ridge(link, alpha=alpha, kappa=kappa)
    peak_ridge, peak_risk = ridges[TAUS == 1].item(), least[TAUS == 1].item()
    contact = _contact(risk, ridge)
    taus = [] if isinstance(contact, str) else [contact]
    heights = [risk(tau=tau, ridge=ridge) for tau in taus]
    return Frame(
        [
            line("no ridge", TAUS, risk(tau=TAUS), colour="reference", dash="dashdot"),
            line("best λ for each τ", TAUS, least, colour=1, dash="dashed"),
            line("your λ", TAUS, risk(tau=TAUS, ridge=ridge)),
            level("floor", _RHO + link_energies(link).residual, colour="residual", dash="dotted"),
            points("your λ is best here", taus, heights, marker="diamond", size=11),
        ],
        {
            "your λ is": f"best at τ = {contact:.2g}" if taus else contact,
            "your risk at τ = 1": risk(tau=1, ridge=ridge),
            "best risk at τ = 1": peak_risk,
            "best λ at τ = 1": "∞" if np.isinf(peak_ridge) else f"about {peak_ridge:.2g}",
        },
    )


def _panels(link: Link) -> list[Panel]:
    energies = link_energies(link)
    low, high = 0.85 * (_RHO + energies.residual), 3 * (_RHO + energies.total)
    return [Panel(TAU_AXIS, Axis("risk", low, high, log=True), 330)]


def ridge_tuning(link: LinkLike = "relu") -> Explorer:
    """The risk with no ridge, with a chosen ridge, and with the best ridge for each data size."""
    return Explorer(
        _draw,
        title="Tune the ridge",
        description="Risk against the number of prompts. A small ridge leaves a peak near τ = 1, "
        "and a large one slows learning. With the best ridge for each τ the risk only falls.",
        controls={
            "link": link_choice(link, ("relu", "linear", "tanh", "sign")),
            "ridge": Slider("Ridge λ", (0.01, 0.03, 0.1, 0.5, 1, 2, 5, 10), start=0.03),
            "alpha": Slider("Context length α", (1, 2, 10), start=2),
            "kappa": Slider("Task diversity κ", (0.5, 2, 10), start=2),
        },
        panels=_panels,
        simulate=partial(simulate_over_tau, rho=_RHO),
    )
