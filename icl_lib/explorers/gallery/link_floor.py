"""A link, its linear part, and the floor that the rest of it sets."""

import numpy as np

from icl_lib import link_energies, nonlinear_risk
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, area, level, line
from icl_lib.explorers.gallery._shared import INDEX, first_coefficient, link_panel
from icl_lib.links import Link, LinkLike

_DATA = np.geomspace(3, 300, 40)
_NOISES = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)


def _draw(link: Link, rho: float) -> Frame:
    a1, residual = first_coefficient(link), link_energies(link).residual
    risk = nonlinear_risk(link, alpha=_DATA, kappa=np.inf, tau=_DATA, rho=rho)
    return Frame(
        [
            line("link f", INDEX, link(INDEX)),
            line("its linear part a₁g", INDEX, a1 * INDEX, colour="signal", dash="dashed"),
            area("residual", INDEX, link(INDEX), base=a1 * INDEX),
            line("risk", _DATA, risk, panel=1),
            level("error floor", rho + residual, colour="residual", panel=1),
            area("residual energy", _DATA[[0, -1]], rho + residual, base=rho, panel=1),
            level("label noise ρ", rho, dash="dotted", panel=1),
        ],
        {"slope a₁": a1, "residual energy": residual, "error floor": rho + residual},
    )


def _panels(link: Link) -> list[Panel]:
    worst = nonlinear_risk(link, alpha=_DATA[0], kappa=np.inf, tau=_DATA[0], rho=_NOISES[-1])
    data = Axis(
        "examples for each dimension, α = τ", _DATA[0], _DATA[-1], log=True, ticks=(3, 10, 30, 100)
    )
    return [link_panel(link, 170), Panel(data, Axis("risk", 0, worst), 160)]


def link_floor(link: LinkLike = "relu") -> Explorer:
    """A link and its linear part, above its risk as the data grow, with unlimited tasks."""
    return Explorer(
        _draw,
        title="Only the linear part is learnt",
        description="Above, the link and its linear part, with the residual shaded between them. "
        "Below, the risk falls as the data grow, and levels off at the label noise plus the "
        "residual energy.",
        controls={"link": link_choice(link), "rho": Slider("Label noise ρ", _NOISES, start=0.1)},
        panels=_panels,
    )
