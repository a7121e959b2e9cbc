"""The one definition from which both forms of an explorer are made."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from icl_lib import _checks
from icl_lib.explorers.framework.controls import Choice, Control
from icl_lib.explorers.framework.marks import Frame, Mark, legend_styles, readout_texts
from icl_lib.explorers.framework.panels import Axis, Panel, outside, tick_labels


@dataclass(frozen=True, eq=False, repr=False)
class Definition:
    """The fields of an `Explorer`, which documents them. It knows neither form."""

    draw: Callable[..., Frame]
    _: KW_ONLY
    title: str
    description: str
    controls: Mapping[str, Control]
    panels: Sequence[Panel] | Callable[..., Sequence[Panel]]
    simulate: Callable[..., Iterable[Mark]] | None = None

    def __post_init__(self) -> None:
        if not self.controls:
            raise ValueError("controls is empty; pass a Slider or Choice for each keyword of draw.")
        for name, control in self.controls.items():
            _checks.instance(f"controls[{name!r}]", control, Control, "Slider or Choice")

    def __repr__(self) -> str:
        return f"Explorer({self.title!r})"

    def settings(self, **changes: Any) -> dict[str, Any]:
        """The starting value of each control, but for `changes`."""
        for name in changes:
            _checks.choice("control", name, self.controls)
        return {name: c.values[c.start] for name, c in self.controls.items()} | changes

    def frame(self, **changes: Any) -> Frame:
        """What the function gives at the starting values, but for `changes`."""
        frame = self.draw(**self.settings(**changes))
        _checks.instance("the result of draw", frame, Frame, "Frame(marks, readout)")
        return frame


def scene(explorer: Definition, settings: Mapping[str, Any]) -> tuple[list[Panel], Frame]:
    """The panels and the frame of one state, checked against each other."""
    frame, panels = explorer.frame(**settings), explorer.panels
    if callable(panels):
        menus = [name for name, c in explorer.controls.items() if isinstance(c, Choice)]
        panels = panels(**{name: settings[name] for name in menus})
    for mark in frame.marks:
        _checks.instance("a mark", mark, Mark, "line, points, area, bars, level or upright")
        if mark.style.panel not in range(len(panels)):
            raise ValueError(
                f"the {mark.style.kind} {mark.style.label!r} has panel={mark.style.panel}; "
                f"pass a panel from 0 to {len(panels) - 1}, or declare another."
            )
    return list(panels), count_hidden_markers(panels, frame)


def count_hidden_markers(panels: Sequence[Panel], frame: Frame) -> Frame:
    """The frame, with a readout of how many of its markers lie off the chart, if any do."""
    hidden = sum(
        int(sum(outside(panel.x, mark.x) | outside(panel.y, mark.y)))
        for mark in frame.marks
        if mark.style.kind == "points"
        for panel in [panels[mark.style.panel]]
    )
    if not hidden:
        return frame
    return Frame(frame.marks, {**frame.readout, "markers off the chart": hidden})


def scene_json(panels: Sequence[Panel], frame: Frame, digits: int = 7) -> dict[str, Any]:
    """A picture as the site's `chart.js` takes it."""

    def axis_json(axis: Axis) -> dict[str, Any]:
        ticks = [(float(at), text) for at, text in tick_labels(axis).items()]
        return vars(axis) | {"low": float(axis.low), "high": float(axis.high), "ticks": ticks}

    def plain(values: Any) -> list[float | None]:
        return [float(f"{v:z.{digits}g}") if math.isfinite(v) else None for v in values.tolist()]

    return {
        "panels": [{"x": axis_json(p.x), "y": axis_json(p.y), "height": p.height} for p in panels],
        "marks": [
            {"style": m.style._asdict(), "x": plain(m.x), "y": plain(m.y), "extra": plain(m.extra)}
            for m in frame.marks
        ],
        "legend": [style._asdict() for style in legend_styles(frame.marks)],
        "readout": readout_texts(count_hidden_markers(panels, frame)),
    }
