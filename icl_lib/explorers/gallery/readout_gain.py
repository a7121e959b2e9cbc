"""What a polynomial readout gains over the linear predictor, mode by mode."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

import icl_lib as icl
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, Mark, level, line, points
from icl_lib.links import Link, LinkLike
from icl_lib.simulation.risk import estimate

_RHO = 0.1
_D, _TASKS, _QUERIES = 24, 1000, 100  # for the simulation
_ALPHAS = np.geomspace(0.3, 300, 43)
_ALPHA_AXIS = Axis("context length α", 0.3, 300, log=True)


def _draw(link: Link, degree: int, kappa: float, tau: float) -> Frame:
    linear = icl.nonlinear_risk(link, alpha=_ALPHAS, kappa=kappa, tau=tau, rho=_RHO)
    risk = icl.readout_risk(link, degree=degree, alpha=_ALPHAS, kappa=kappa, tau=tau, rho=_RHO)
    m = icl.index_correlation(link, alpha=_ALPHAS, kappa=kappa, tau=tau, rho=_RHO)
    floor, top_share = icl.effective_noise(link, _RHO), m ** (2 * degree)
    (a0,) = icl.hermite_coefficients(link, 0)
    # Unlimited pretraining makes A a multiple of I, and a readout does not mind which.
    plain = icl.readout_risk(link, degree=degree, alpha=_ALPHAS, kappa=np.inf, tau=np.inf, rho=_RHO)
    return Frame(
        [
            line("with the readout", _ALPHAS, risk),
            line("readout with A = I", _ALPHAS, plain, colour=4, dash="dashdot", width=2),
            line("linear predictor", _ALPHAS, linear, colour="signal", dash="dashed"),
            level("floor, line through 0", floor, colour="residual", dash="dotted"),
            level("floor, any line", floor - a0**2, colour="residual", dash="dashed"),
            level("label noise", _RHO, colour="reference", dash="dashdot"),
            line("share of mode 1", _ALPHAS, m**2 * (degree > 0), colour=1, panel=1),
            line("share of the top mode", _ALPHAS, top_share, colour=3, dash="dashed", panel=1),
        ],
        {"linear floor": floor, "readout's risk at α = 300": risk[-1], "m² there": m[-1] ** 2},
    )


def _fitted_risk(link: Link, degree: int, *, alpha: int, rng: Generator, **sizes: Any) -> float:
    """Pretrain, fit the readout on some fresh tasks, and measure its error on others."""
    predictor, _ = icl.pretrain(
        link, d=_D, alpha=alpha, rho=_RHO, task_norm="sphere", rng=rng, **sizes
    )
    tasks = icl.sample_tasks(_TASKS, d=_D, task_norm="sphere", rng=rng)
    contexts = icl.sample_summaries(link, tasks, n=_TASKS, ell=alpha * _D, rho=_RHO, rng=rng)
    v = predictor.directions(contexts)
    x = rng.standard_normal((_TASKS, _QUERIES, _D))
    z = np.vecdot(x, v[:, None]) / np.linalg.norm(v, axis=1, keepdims=True)
    y = link(np.vecdot(x, tasks[:, None]) / np.sqrt(_D)) + _RHO**0.5 * rng.standard_normal(z.shape)
    train, test = np.split(icl.hermite_polynomials(z.ravel(), degree).T, 2)
    train_labels, test_labels = np.split(y.ravel(), 2)
    return float(np.mean((test_labels - test @ np.linalg.lstsq(train, train_labels)[0]) ** 2))


def _simulate(rng: Generator, **settings: Any) -> Iterator[Mark]:
    for alpha in (1, 3, 10, 30):
        risk = estimate(
            np.array([_fitted_risk(alpha=alpha, rng=rng, **settings) for _ in range(3)])
        )
        limit = icl.readout_risk(alpha=alpha, rho=_RHO, **settings)
        yield points(f"fitted readout, d = {_D}", alpha, risk.mean, error=risk.stderr, limit=limit)


def _panels(link: Link) -> list[Panel]:
    top = 1.6 * (_RHO + icl.link_energies(link).total)
    return [
        Panel(_ALPHA_AXIS, Axis("risk", 0, top), 280),
        Panel(_ALPHA_AXIS, Axis("share recovered", -0.03, 1.03), 190),
    ]


def readout_gain(link: LinkLike = "relu") -> Explorer:
    r"""The limiting risk against :math:`\alpha`, with and without a polynomial readout.

    In a notebook, its button fits real readouts at d = 24, with task norms fixed.
    """
    return Explorer(
        _draw,
        title="What does a readout gain?",
        description="Risk against the context length, for ρ = 0.1. A polynomial readout can fall "
        "below the floor of the linear predictor, and further with A = I than with a pretrained A. "
        "With too few tasks, long contexts raise its risk. Below, the share that it recovers of "
        "the first Hermite mode and of the highest one that its degree allows.",
        controls={
            "link": link_choice(link, ("relu", "sign", "tanh", "cubic", "abs")),
            "degree": Slider("Degree J", (0, 1, 2, 3, 4, 7), start=2),
            "kappa": Slider("Task diversity κ", (0.5, 1, 4, 20), start=4),
            "tau": Slider("Prompts τ", (3, 10, 100), start=10),
        },
        panels=_panels,
        simulate=_simulate,
    )
