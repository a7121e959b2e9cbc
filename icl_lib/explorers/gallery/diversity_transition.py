"""The risk on fresh and on pretraining tasks, as the tasks come to cover their subspace."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import icl_lib as icl
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, Mark, level, line, points, upright
from icl_lib.links import Link, LinkLike

_D, _RHO = 40, 0.1
_RANKS = (0.25, 0.5, 0.75, 1)
_KAPPAS = np.union1d(np.geomspace(0.05, 10, 60), _RANKS)  # the corners fall on the grid
_ENDLESS = 1e6


def _setting(alpha: float, rank: float) -> dict[str, Any]:
    covariance = icl.low_rank_covariance(_D, round(rank * _D))
    return {"alpha": alpha, "tau": alpha / 2, "rho": _RHO, "c_train": covariance}


def _draw(link: Link, alpha: float, rank: float) -> Frame:
    setting, noise = _setting(alpha, rank), _RHO + icl.link_energies(link).residual
    fresh = icl.nonlinear_risk(link, kappa=_KAPPAS, **setting)
    seen = icl.in_distribution_risk(link, kappa=_KAPPAS, **setting)
    limit = icl.nonlinear_risk(link, kappa=_KAPPAS, **_setting(_ENDLESS, rank))
    threshold = icl.critical_diversity(setting["c_train"])
    return Frame(
        [
            line("fresh tasks", _KAPPAS, fresh),
            line("fresh tasks, α → ∞", _KAPPAS, limit, colour="signal", dash="dashed", width=2),
            line("pretraining tasks", _KAPPAS, seen, colour=1, dash="dashdot"),
            level("floor: the effective noise", noise, colour="residual", dash="dotted"),
            upright("κ = rank/d", threshold),
        ],
        {
            "prompts τ = α/2": setting["tau"],
            "threshold": threshold,
            "effective noise": noise,
            "fresh risk at κ = 10": fresh[-1],
        },
    )


def _simulate(link: Link, alpha: float, rank: float, rng: np.random.Generator) -> Iterator[Mark]:
    for kappa in (0.125, 0.35, 1, 2.5, 7):
        settings: dict[str, Any] = _setting(alpha, rank) | {"kappa": kappa}
        runs = icl.simulate(link, d=_D, repeats=3, rng=rng, **settings)
        label, seen = f"fresh, simulated at d = {_D}", runs.in_distribution
        limit = icl.nonlinear_risk(link, **settings)
        yield points(label, kappa, runs.mean, error=runs.stderr, limit=limit)
        yield points(
            "pretraining, simulated",
            kappa,
            seen.mean,
            error=seen.stderr,
            colour=1,
            marker="square",
            limit=icl.in_distribution_risk(link, **settings),
        )


def _panels(link: Link) -> list[Panel]:
    worst = icl.nonlinear_risk(link, kappa=_KAPPAS, **_setting(4, 1)).max()
    kappas = Axis("task diversity κ = k/d", _KAPPAS[0], _KAPPAS[-1], log=True)
    return [Panel(kappas, Axis("risk", 0, 1.1 * worst), 330)]


def diversity_transition(link: LinkLike = "tanh") -> Explorer:
    r"""The ridgeless risk against :math:`\kappa`, with :math:`\tau = \alpha/2` and noise 0.1.

    Pretraining and test tasks share one covariance, whose nonzero eigenvalues are equal.
    """
    return Explorer(
        _draw,
        title="From memorising to generalising",
        description="Risk against task diversity. On fresh tasks it falls towards the floor as κ "
        "passes rank/d, and more sharply for longer contexts. On pretraining tasks it stays low.",
        controls={
            "link": link_choice(link, ("tanh", "linear", "sin", "relu", "quadratic")),
            "alpha": Slider("Context length α", (4, 6, 10, 20, 40, 80), start=20),
            "rank": Slider("Rank / d", _RANKS, start=1),
        },
        panels=_panels,
        simulate=_simulate,
    )
