"""What the page "Bring your own link" draws, and its pretraining runs."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

import icl_lib as icl
from booktools.runtime.guest.formula import KNOTS, as_tex, curve_heights, read_link
from icl_lib.explorers import (
    Axis,
    Choice,
    Frame,
    Mark,
    Panel,
    Slider,
    area,
    bars,
    level,
    line,
    points,
)
from icl_lib.explorers.framework.definition import scene_json
from icl_lib.explorers.framework.panels import widened

FIRST_FORMULA = "tanh(2*g) + 0.3*g**2"
CONTROLS = {
    "alpha": Slider("Context length α", (0.5, 1, 2, 4, 10, 20), start=4),
    "kappa": Slider("Task diversity κ", (0.25, 0.5, 1, 2, 5, 10, math.inf), start=math.inf),
    "rho": Slider("Label noise ρ", (0.01, 0.03, 0.1, 0.3, 1), start=0.1),
    "d": Slider("Dimension d", (16, 24, 32, 48, 64), start=32),
    "norms": Choice("Task lengths", {"equal": "sphere", "random": "gaussian"}),
}
_INDEX = np.linspace(-3.3, 3.3, 265)
_MODES = 8
_HAND_REACH = 3.0  # of a curve that is shaped by hand
_NEAR_POLE = np.geomspace(1e-4, 0.1, 16)
_TAUS = np.unique(np.r_[np.geomspace(0.1, 10, 80), 1 - _NEAR_POLE, 1, 1 + _NEAR_POLE])
_TEACHERS: dict[str, dict[str, Any]] = {
    "runs with your link": {},
    "with its linear teacher": {"colour": "signal", "marker": "square", "size": 7},
}
_ROUND = [(tau, teacher) for tau in (0.2, 0.5, 1.6, 3, 6) for teacher in _TEACHERS]
RUNS = 4 * len(_ROUND)

_link = lru_cache(maxsize=1)(read_link)


def _values(settings: Mapping[str, str]) -> dict[str, Any]:
    return {name: c.values[c.texts.index(settings[name])] for name, c in CONTROLS.items()}


def _markers(risks: Sequence[float]) -> list[Mark]:
    marks = []
    for at, (tau, teacher) in enumerate(_ROUND[: len(risks)]):
        runs = np.array(risks[at :: len(_ROUND)])
        error = runs.std(ddof=1) / np.sqrt(len(runs)) if len(runs) > 1 else None
        look: dict[str, Any] = {"size": 11} | _TEACHERS[teacher]
        marks.append(points(teacher, tau, runs.mean(), error=error, panel=2, **look))
    return marks


def scene(formula: str, settings: Mapping[str, str], risks: Sequence[float] = ()) -> dict[str, Any]:
    """The picture, as `chart.js` takes it, with the runs that `pretrain` has given so far."""
    link, values, heights = _link(formula), _values(settings), curve_heights(formula)
    ratios = {name: values[name] for name in ("alpha", "kappa", "rho")}
    a, energy = icl.hermite_coefficients(link, _MODES - 1), icl.link_energies(link)
    spectrum = np.r_[a**2, max(energy.total - a @ a, 0)]
    floor, others = values["rho"] + energy.residual, np.delete(np.arange(_MODES + 1), 1)
    risk, curve = icl.nonlinear_risk(link, tau=_TAUS, **ratios), link(_INDEX)
    markers = _markers(risks)
    frame = Frame(
        [
            line("your link", _INDEX, curve),
            line("best line a₁g", _INDEX, a[1] * _INDEX, colour="signal", dash="dashed"),
            area("residual", _INDEX, curve, base=a[1] * _INDEX),
            bars("learnt", 1, spectrum[1], colour="signal", panel=1),
            bars("acts as noise", others, spectrum[others], colour="residual", panel=1),
            line("theory, d → ∞", _TAUS, risk, width=2, panel=2),
            level("floor", floor, colour="residual", panel=2),
            *markers,
        ],
        {
            "slope a₁": a[1],
            "residual energy": energy.residual,
            "floor, ρ + residual": floor,
            "risk at τ = 10": risk[-1],
        },
    )
    reach = 1.3 * max(*np.abs(curve[np.abs(_INDEX) <= 2.3]), 2.5 * abs(a[1])) or 1.0
    if heights:  # Keep the axis still while the reader drags a point.
        reach = 1.15 * max(_HAND_REACH, *np.abs(heights))
    modes = {float(m): str(m) for m in range(_MODES)} | {float(_MODES): f"{_MODES}+"}
    risk_axis = Axis("risk", 0.7 * floor, 6 * (values["rho"] + energy.total), log=True)
    panels = [
        Panel(Axis("index g", _INDEX[0], _INDEX[-1]), Axis("f(g)", -reach, reach), 220),
        Panel(
            Axis("Hermite mode m", -0.6, _MODES + 0.6, ticks=modes),
            Axis("energy aₘ²", 0, 1.1 * spectrum.max() or 1.0),
            150,
        ),
        Panel(
            Axis("pretraining prompts τ = n/d²", 0.1, 10, log=True),
            widened(risk_axis, np.array([mark.y[0] for mark in markers])),
            250,
        ),
    ]
    return scene_json(panels, frame) | {
        "handles": list(zip(KNOTS.tolist(), heights, strict=True)) if heights else None,
        "reach": reach / 1.15,
        "runs": RUNS,
        "tex": as_tex(formula),
    }


def as_curve(formula: str) -> list[float]:
    """The link's heights at the knots, from which the reader can reshape it by hand."""
    return np.clip(_link(formula)(KNOTS), -_HAND_REACH, _HAND_REACH).round(2).tolist()


def pretrain(formula: str, settings: Mapping[str, str], number: int, seed: int) -> float:
    """The risk after one of the `RUNS`: fresh data, a fit, and a test on new tasks."""
    link, values = _link(formula), _values(settings)
    tau, teacher = _ROUND[number % len(_ROUND)]
    values["task_norm"] = values.pop("norms")
    if _TEACHERS[teacher]:
        energy, link = icl.link_energies(link), icl.as_link("linear")
        values |= {"rho": values["rho"] + energy.residual, "c_train": energy.signal}
    rng = np.random.default_rng([seed, number])
    return icl.simulate(link, tau=tau, repeats=1, rng=rng, **values).mean
