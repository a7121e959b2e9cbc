"""A frame as an image: for a notebook, and for the site wherever no script draws it."""

import io
from collections.abc import Sequence
from math import ceil
from typing import Any, cast

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image

from icl_lib.explorers.framework.marks import Mark, Style, legend_styles
from icl_lib.explorers.framework.panels import Panel, tick_labels

WIDTH = 520  # in screen pixels
_DPI = 144
_POINT = 72 / 96  # one screen pixel
_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "d"}
# The reader's own Matplotlib settings, a dark style say, must not reach the picture.
_LOOK: Any = [
    "default",
    {
        "font.size": 11,
        "text.parse_math": False,
        "svg.hashsalt": "",  # for the same file each time
        "legend.fontsize": 9.5,
        "legend.frameon": False,
        "legend.columnspacing": 1,
        "legend.borderaxespad": 0.1,
        "legend.handlelength": 2.3,
    },
]


def _stroke(style: Style) -> dict[str, Any]:
    if style.kind == "points":
        shape, size = _MARKERS[style.marker], style.size * _POINT
        return {"color": style.colour, "ls": "none", "marker": shape, "ms": size, "mew": 0}
    # Matplotlib measures dashes in line widths.
    dashes = (0, [length / style.size for length in style.dash]) if style.dash else "-"
    return {"color": style.colour, "lw": style.size * _POINT, "ls": dashes}


def _fill(style: Style) -> dict[str, Any]:
    return {"facecolor": style.colour, "alpha": style.opacity, "linewidth": 0}


def _artists(ax: Axes, mark: Mark) -> list[Artist]:
    style, x, y, extra = mark.style, mark.x, mark.y, mark.extra
    if style.kind in ("area", "bars"):
        if style.kind == "area":
            outlines = np.array([[np.r_[x, x[::-1]], np.r_[y, extra[::-1]]]]).transpose(0, 2, 1)
        else:
            left, right = x - style.size / 2, x + style.size / 2
            outlines = np.array([[left, left, right, right], [extra, y, y, extra]]).T
        return [ax.add_collection(PolyCollection(list(outlines), **_fill(style)), autolim=False)]
    if style.kind == "level":
        x, y = np.array(ax.get_xlim()), np.repeat(y, 2)
    elif style.kind == "upright":
        x, y = np.repeat(x, 2), np.array(ax.get_ylim())
    depth = 4 if style.kind == "points" else 2 + 1 / (1 + style.size)
    drawn: list[Artist] = [
        ax.add_line(Line2D(x, np.ma.masked_invalid(y), zorder=depth, **_stroke(style)))
    ]
    if extra.size:
        ends = np.array([[x, x], [y - extra, y + extra]]).T
        whiskers = LineCollection(list(ends), colors=style.colour, linewidths=1.2, zorder=depth)
        drawn.append(ax.add_collection(whiskers, autolim=False))
    return drawn


def _set_axes(ax: Axes, panel: Panel) -> None:
    for name, axis in (("x", panel.x), ("y", panel.y)):
        ticks = tick_labels(axis)
        ax.set(**{f"{name}scale": "log" if axis.log else "linear"})
        getattr(ax, f"{name}axis").set_ticks(list(ticks), list(ticks.values()))
        ax.set(**{f"{name}label": axis.label, f"{name}lim": (axis.low, axis.high)})
    ax.minorticks_off()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines["left"].set_visible(bool(panel.y.label or tick_labels(panel.y)))
    ax.grid(color="#e8e8e8")


def _add_legend(ax: Axes, styles: list[Style]) -> None:
    handles = [
        Patch(**_fill(s)) if s.kind in ("area", "bars") else Line2D([], [], **_stroke(s))
        for s in styles
    ]
    labels = [style.label for style in styles]
    ax.legend(handles, labels, loc="lower left", bbox_to_anchor=(-0.04, 1), ncols=2)


class Picture:
    """Draws frames. Axes and legend are kept from one to the next, since they cost the most."""

    def __init__(self) -> None:
        self._layout: tuple[list[Panel], list[Style]] | None = None

    def png(self, panels: Sequence[Panel], marks: Sequence[Mark]) -> bytes:
        layout = (list(panels), legend_styles(marks))
        with matplotlib.style.context(_LOOK):
            if layout != self._layout:
                self._lay_out(*layout)
                self._layout = layout
            self._canvas.restore_region(self._background)
            artists = [a for m in marks for a in _artists(self._axes[m.style.panel], m)]
            for artist in sorted(artists, key=Artist.get_zorder):
                artist.draw(self._canvas.get_renderer())
                artist.remove()
        file = io.BytesIO()
        pixels = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        pixels.save(file, "png", compress_level=3)
        return file.getvalue()

    def svg(self, panels: Sequence[Panel], marks: Sequence[Mark]) -> str:
        """The picture for the site, in the style of the book's other figures."""
        from icl_lib import plots

        file, self._layout = io.StringIO(), None
        with matplotlib.style.context(_LOOK):
            plots.use_style()
            matplotlib.rcParams["legend.fontsize"] = "medium"
            self._lay_out(list(panels), legend_styles(marks))
            for mark in marks:
                _artists(self._axes[mark.style.panel], mark)
            self._canvas.figure.savefig(file, format="svg", metadata={"Date": None})
        return file.getvalue()

    def _lay_out(self, panels: list[Panel], legend: list[Style]) -> None:
        legends = [[style for style in legend if style.panel == at] for at in range(len(panels))]
        height = sum(p.height for p in panels) + sum(22 * ceil(len(s) / 2) + 8 for s in legends)
        figure = Figure((WIDTH / 96, height / 96), dpi=_DPI, layout="constrained")
        self._canvas = cast(Any, FigureCanvasAgg(figure))
        ratios = [max(panel.height - 55, 20) for panel in panels]
        self._axes = figure.subplots(len(panels), height_ratios=ratios, squeeze=False)[:, 0]
        for ax, panel, styles in zip(self._axes, panels, legends, strict=True):
            _set_axes(ax, panel)
            if styles:
                _add_legend(ax, styles)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(figure.bbox)
