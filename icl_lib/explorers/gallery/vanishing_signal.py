"""A link that loses its linear part and keeps its residual, with and without a ridge."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from icl_lib import link_energies, no_signal_risk, nonlinear_risk
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider
from icl_lib.explorers.framework.marks import Frame, Mark, level, line
from icl_lib.explorers.gallery import _shared
from icl_lib.explorers.gallery._shared import INDEX, TAU_AXIS, TAUS, first_coefficient, link_panel
from icl_lib.links import Link, LinkLike, as_link

_RHO = 0.1


@lru_cache(maxsize=16)
def _morph(link: Link, kept: float) -> Link:
    removed = (1 - kept) * first_coefficient(link)
    return as_link(lambda g: link(g) - removed * g)


def _draw(link: Link, kept: float, ridge: float, alpha: float, kappa: float) -> Frame:
    f, a1 = _morph(link, kept), kept * first_coefficient(link)
    noise = _RHO + link_energies(link).residual
    risk = nonlinear_risk(f, alpha=alpha, kappa=kappa, tau=TAUS, rho=_RHO, ridge=ridge)
    no_signal = no_signal_risk(tau=TAUS, rho_nonlinear=noise)
    return Frame(
        [
            line("link f", INDEX, f(INDEX)),
            line("its linear part a₁g", INDEX, a1 * INDEX, colour="signal", dash="dashed"),
            line("risk", TAUS, risk, panel=1),
            line("formula for a₁ = 0, λ = 0", TAUS, no_signal, colour=1, dash="dashed", panel=1),
            level("floor: the effective noise", noise, colour="residual", dash="dotted", panel=1),
        ],
        {
            "a₁": a1,
            "effective noise": noise,
            "risk at τ = 1": risk[TAUS == 1][0],
            "risk at τ = 10": risk[-1],
        },
    )


def _simulate(link: Link, kept: float, **settings: Any) -> Iterator[Mark]:
    return _shared.simulate_over_tau(_morph(link, kept), rho=_RHO, panel=1, **settings)


def vanishing_signal(link: LinkLike = "relu") -> Explorer:
    r"""The risk against :math:`\tau` as the linear part of a link is taken away.

    With a share t of it kept, the link is :math:`f(g) - (1 - t)\,a_1 g`. The label noise is 0.1.
    """
    f = as_link(link)
    energies = link_energies(f)
    risks = Axis("risk", 0.8 * (_RHO + energies.residual), 12 * (_RHO + energies.total), log=True)
    return Explorer(
        partial(_draw, f),
        title="Take the linear part away",
        description="Above, a link and what is left of its linear part. Below, its risk against "
        "the number of prompts, which settles on the formula for a₁ = 0 as the linear part goes. "
        "A ridge turns the pole at τ = 1 into a finite peak.",
        controls={
            "kept": Slider("Linear part kept", (0, 0.2, 0.4, 0.6, 0.8, 1), start=1, form=".0%"),
            "ridge": Slider("Ridge λ", (0, 0.001, 0.003, 0.01, 0.03, 0.1, 1), start=0),
            "alpha": Slider("Context length α", (0.5, 2, 10), start=2),
            "kappa": Slider("Task diversity κ", (0.5, 2, 10), start=2),
        },
        panels=[link_panel(f, 160), Panel(TAU_AXIS, risks, 260)],
        simulate=partial(_simulate, f),
    )
