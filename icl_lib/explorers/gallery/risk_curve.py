"""The risk of a nonlinear teacher, beside the right and the wrong equivalent linear teacher."""

from icl_lib import linear_risk, link_energies, nonlinear_risk
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, level, line, upright
from icl_lib.explorers.gallery._shared import TAU_AXIS, TAUS, simulate_over_tau
from icl_lib.links import Link, LinkLike

_NOISES = (0.01, 0.1, 0.3, 1)


def _draw(link: Link, alpha: float, kappa: float, rho: float) -> Frame:
    energies = link_energies(link)
    noise = rho + energies.residual
    teacher = nonlinear_risk(link, alpha=alpha, kappa=kappa, tau=TAUS, rho=rho)
    right = linear_risk(alpha=alpha, kappa=kappa, tau=TAUS, rho=noise, c_train=energies.signal)
    wrong = linear_risk(alpha=alpha, kappa=kappa, tau=TAUS, rho=noise)
    return Frame(
        [
            line("nonlinear teacher", TAUS, teacher),
            line(
                "right: signal a₁², noise raised",
                TAUS,
                right,
                colour="signal",
                dash="dashed",
                width=6,
            ),
            line("wrong: only the noise raised", TAUS, wrong, colour="wrong", dash="dashdot"),
            level("floor: the effective noise", noise, colour="residual", dash="dotted"),
            upright("pole", 1),
        ],
        {
            "signal energy a₁²": energies.signal,
            "effective noise": noise,
            "risk at τ = 10": teacher[-1],
            "wrong risk at τ = 10": wrong[-1],
        },
    )


def _panels(link: Link) -> list[Panel]:
    energies = link_energies(link)
    low, high = 0.7 * (_NOISES[0] + energies.residual), 7 * (_NOISES[-1] + energies.total)
    return [Panel(TAU_AXIS, Axis("risk", low, high, log=True), 330)]


def risk_curve(link: LinkLike = "sin") -> Explorer:
    r"""The ridgeless risk against :math:`\tau`, with the right and the wrong equivalent teacher."""
    return Explorer(
        _draw,
        title="Which linear teacher is the equivalent one?",
        description="Risk against the number of prompts, with a pole at τ = 1. The linear teacher "
        "with rescaled signal and raised noise lies on the nonlinear teacher's curve. The one with "
        "only its noise raised does not.",
        controls={
            "link": link_choice(link, ("sin", "tanh", "relu", "cubic", "quadratic")),
            "alpha": Slider("Context length α", (0.5, 1, 2, 5, 20), start=2),
            "kappa": Slider("Task diversity κ", (0.25, 0.5, 1, 2, 10), start=2),
            "rho": Slider("Label noise ρ", _NOISES, start=0.1),
        },
        panels=_panels,
        simulate=simulate_over_tau,
    )
