"""The context correlation u of one prompt, converging on a1 w as the prompt grows."""

from functools import lru_cache

import numpy as np

from icl_lib import link_energies, sample_prompts, sample_tasks
from icl_lib._checks import Array
from icl_lib.explorers.framework import Axis, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, area, line, points
from icl_lib.explorers.gallery._shared import first_coefficient
from icl_lib.links import Link, LinkLike
from icl_lib.simulation.prompts import summarise_context

_D, _RHO = 64, 0.1
_ALPHAS = (0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
_ENDS = np.array([-3.0, 3.0])


@lru_cache(maxsize=1)
def _prompt(link: Link) -> tuple[Array, Array, Array]:
    """One long prompt. The slider reveals more of it, so the points move and do not jump."""
    rng = np.random.default_rng(0)
    (w,) = sample_tasks(1, d=_D, task_norm="sphere", rng=rng)
    prompt = sample_prompts(link, w, n=1, ell=round(_ALPHAS[-1] * _D), rho=_RHO, rng=rng)
    return w, prompt.inputs[0], prompt.labels[0]


def _draw(link: Link, alpha: float) -> Frame:
    w, inputs, labels = _prompt(link)
    ell, a1 = round(alpha * _D), first_coefficient(link)
    u = summarise_context(inputs[:ell], labels[:ell])[:-1]
    variance = (_RHO + link_energies(link).total) / alpha
    lower, upper = (a1 * _ENDS + side * np.sqrt(variance) for side in (-2, 2))
    return Frame(
        [
            points("the 64 coordinates", w, u, size=6),
            line("u = a₁w", _ENDS, a1 * _ENDS, colour="signal"),
            area("± 2 predicted standard deviations", _ENDS, upper, base=lower, colour="signal"),
        ],
        {
            "slope u·w/d": float(u @ w) / _D,
            "predicted slope a₁": a1,
            "scatter ‖u − a₁w‖²/d": np.mean((u - a1 * w) ** 2),
            "predicted scatter": variance,
            "examples ℓ": ell,
        },
    )


def _panels(link: Link) -> list[Panel]:
    reach = 4.2 * np.sqrt(_RHO + link_energies(link).total)
    return [Panel(Axis("task coordinate wᵢ", -3, 3), Axis("correlation uᵢ", -reach, reach), 320)]


def context_correlation(link: LinkLike = "tanh") -> Explorer:
    """The coordinates of u against those of w, for one prompt with d = 64 and label noise 0.1."""
    return Explorer(
        _draw,
        title="A longer context pulls u on to a₁w",
        description="A scatter plot of the coordinates of u against those of the task w. As the "
        "context grows, the points gather on a line through the origin with slope a₁.",
        controls={"link": link_choice(link), "alpha": Slider("Context length α", _ALPHAS, start=2)},
        panels=_panels,
    )
