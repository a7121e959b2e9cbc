"""Whether the norms of tasks concentrate as the dimension grows."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from icl_lib import effective_rank, low_rank_covariance, power_law_covariance, sample_tasks
from icl_lib._checks import Array
from icl_lib.explorers.framework import Axis, Choice, Explorer, Panel, Slider
from icl_lib.explorers.framework.marks import Frame, bars, line, points, upright

_DIMENSIONS = (4, 8, 16, 32, 64, 128, 256, 512, 1024)
_EDGES = np.linspace(-0.025, 3.025, 62)
_SPECTRA = {
    "isotropic": partial(power_law_covariance, exponent=0),
    "rank d/4": lambda d: low_rank_covariance(d, d // 4),
    "power law 0.5": partial(power_law_covariance, exponent=0.5),
    "power law 1": partial(power_law_covariance, exponent=1),
    "power law 2": partial(power_law_covariance, exponent=2),
    "rank 4": partial(low_rank_covariance, rank=4),
}


@cache
def _squared_coordinates() -> Array:
    """Isotropic tasks, squared entry by entry. All states share them, as drawing them is slow."""
    return sample_tasks(3000, d=_DIMENSIONS[-1], rng=0) ** 2


def _draw(spectrum: Callable[[int], Array], d: int) -> Frame:
    sigma = _squared_coordinates()[:, :d] @ spectrum(d) / d
    counts = np.histogram(sigma, _EDGES)[0]
    spreads = np.sqrt([2 / effective_rank(spectrum(size)) for size in _DIMENSIONS])
    return Frame(
        [
            bars("3,000 tasks", _EDGES[:-1] + 0.025, counts / counts.max(), width=0.05),
            upright("σ = 1", 1, colour=1, dash="dashed"),
            line("√(2 / effective rank)", _DIMENSIONS, spreads, colour="signal", panel=1),
            points("measured above", d, sigma.std(ddof=1), size=10, panel=1),
        ],
        {
            "effective rank": effective_rank(spectrum(d)),
            "standard deviation of σ": np.sqrt(2 / effective_rank(spectrum(d))),
            "tasks with σ within 10% of 1": f"{np.mean(np.abs(sigma - 1) < 0.1):.0%}",
        },
    )


def task_norms() -> Explorer:
    r"""The distribution of :math:`\sigma = \|w\|^2/d`, against the dimension and the spectrum."""
    return Explorer(
        _draw,
        title="When do task norms concentrate?",
        description="Above, a histogram of the squared task norm over d. Below, its standard "
        "deviation against d, which falls only if the effective rank grows.",
        controls={
            "spectrum": Choice("Spectrum", _SPECTRA),
            "d": Slider("Dimension d", _DIMENSIONS, start=16),
        },
        panels=[
            Panel(
                Axis("σ = ‖w‖²/d", 0, 3), Axis("relative count", 0, 1.05, ticks=(0, 0.5, 1)), 220
            ),
            Panel(
                Axis("dimension d", 3.3, 1400, log=True, ticks=_DIMENSIONS[::2]),
                Axis("spread of σ", 0.03, 1.8, log=True, ticks=(0.03, 0.1, 0.3, 1)),
                190,
            ),
        ],
    )
