"""Attention's risk, split into what the problem costs and what each of its own limits costs."""

from functools import lru_cache

import numpy as np

import icl_lib as icl
from icl_lib._checks import Array
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, area, level, line, upright
from icl_lib.links import Link, LinkLike

_ALPHAS = 2 ** np.arange(-2, 5.01, 1 / 8)
# From the top: a rung, its dash, and what separates it from the next.
_RUNGS: list[tuple[str, str, str, str | int]] = [
    ("attention", "solid", "one step only", 1),
    ("ridge", "dashed", "no readout", 0),
    ("ridge with readout", "dashdot", "labels taken as they are", 3),
    ("Bayes", "dotted", "short context", "signal"),
]


@lru_cache(maxsize=32)
def _risks(link: Link, rho: float) -> Array:
    rungs = [("attention", False), ("ridge", False), ("ridge", True), ("bayes", True)]
    risks = [
        icl.learner_risk(link, learner=learner, alpha=_ALPHAS, rho=rho, readout=readout)
        for learner, readout in rungs
    ]
    # Two rungs that coincide may cross by the error of the quadrature.
    return np.minimum.accumulate([*risks, np.full_like(_ALPHAS, rho)])


def _draw(link: Link, alpha: float, rho: float) -> Frame:
    risks = _risks(link, rho)
    here = np.array([np.interp(alpha, _ALPHAS, risk) for risk in risks])
    bands, lines, readout = [], [], {"attention's risk": round(here[0], 3)}
    for i, (learner, dash, cost, colour) in enumerate(_RUNGS):
        bands.append(area(cost, _ALPHAS, risks[i], base=risks[i + 1], colour=colour))
        lines.append(line(learner, _ALPHAS, risks[i], colour=colour, dash=dash))
        readout[cost] = round(here[i] - here[i + 1], 3)
    return Frame([*lines, *bands, level("label noise", rho), upright("", alpha)], readout)


def _panels(link: Link) -> list[Panel]:
    top = 1.05 * (0.3 + icl.link_energies(link).total)
    return [Panel(Axis("context length α", 0.25, 32, log=True), Axis("risk", 0, top), 330)]


def learner_ladder(link: LinkLike = "relu") -> Explorer:
    r"""The limiting risks of four learners against :math:`\alpha`, and the gaps between them."""
    return Explorer(
        _draw,
        title="Whose fault is the error?",
        description="Risk against the context length for four learners, with unlimited "
        "pretraining. Each band is what one improvement gains. The lowest band, and the label "
        "noise beneath it, belong to the problem. The numbers are the heights of the bands.",
        controls={
            "link": link_choice(link, ("relu", "linear", "tanh", "sin", "sign", "abs")),
            "alpha": Slider("Context length α", (0.5, 1, 2, 4, 8, 16), start=4),
            "rho": Slider("Label noise ρ", (0.03, 0.1, 0.3), start=0.1),
        },
        panels=_panels,
    )
