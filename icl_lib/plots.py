"""The look of the book's figures and tables. It needs Matplotlib: install the ``notebook`` extra.

Theory is a line and simulation is a marker with an error bar. A figure is one narrow column, so
that its text is still legible at the width of a phone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import font_source_sans_pro
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from cycler import cycler
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from icl_lib import _checks, _labels
from icl_lib.palette import COLOURS, CYCLE
from icl_lib.simulation.assessment import Assessment
from icl_lib.theory.learners import learner_risk

__all__ = [
    "COLOURS",
    "CYCLE",
    "MARKERS",
    "Table",
    "draw_ladder",
    "draw_level",
    "draw_simulation",
    "draw_theory",
    "figure",
    "label_curves",
    "legend",
    "log_axis",
    "use_style",
]

MARKERS = ("o", "s", "^", "D", "v", "P", "X")
"""Marker shapes to pair with `CYCLE`, so that colour is never the only cue."""
_TYPEFACE = "Source Sans Pro"  # that of the site's captions


def use_style() -> None:
    """Set Matplotlib's defaults to the book's."""
    for face in ("SourceSansPro", "SourceSansProIt", "SourceSansProBold"):
        font_manager.fontManager.addfont(font_source_sans_pro.font_files_ttf[face])
    mpl.rcParams.update(
        {
            "figure.figsize": (5.0, 3.6),
            "figure.dpi": 130,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.family": [_TYPEFACE, "DejaVu Sans"],
            "font.size": 13.5,
            "mathtext.fontset": "custom",
            "mathtext.rm": _TYPEFACE,
            "mathtext.it": f"{_TYPEFACE}:italic",
            "mathtext.bf": f"{_TYPEFACE}:bold",
            "mathtext.cal": "STIXGeneral:italic",
            "mathtext.fallback": "stixsans",
            "axes.titlesize": "medium",
            "axes.edgecolor": "#888888",
            "xtick.major.size": 0,
            "ytick.major.size": 0,
            "xtick.minor.size": 0,
            "ytick.minor.size": 0,
            "axes.titlelocation": "left",
            "axes.prop_cycle": cycler(color=CYCLE),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.grid": True,
            "axes.axisbelow": True,
            "grid.color": "#efefef",
            "lines.linewidth": 2,
            "lines.markersize": 5,
            "legend.handletextpad": 0.5,
            "legend.labelspacing": 0.3,
            "legend.frameon": False,
            "legend.columnspacing": 1,
            "legend.handlelength": 1.5,
        }
    )


def figure(rows: int = 1, *, height: float | None = None, **options: Any) -> tuple[Figure, Any]:
    """A figure with `rows` stacked panels. `options` go to ``plt.subplots``."""
    size = (5.0, height or 1.2 + 2.5 * _checks.count("rows", rows))
    return plt.subplots(rows, figsize=size, **options)


def draw_theory(
    ax: Axes, x: ArrayLike, y: ArrayLike, *, pole: float | None = None, **style: Any
) -> None:
    """A theory curve over increasing `x`, broken where it is infinite and at ``x = pole``."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if pole is not None:
        at = int(np.searchsorted(xs, pole))
        xs, ys = np.insert(xs, at, pole), np.insert(ys, at, np.inf)
    ax.plot(xs, np.ma.masked_invalid(ys), **style)


def draw_simulation(
    ax: Axes, x: ArrayLike, result: Any, *, scale: ArrayLike = 1.0, **style: Any
) -> None:
    """Markers at ``scale * result.mean``, with bars of one standard error."""
    factor = np.asarray(scale)
    marks: dict[str, Any] = {"marker": "o", "linestyle": "none", "capsize": 2, "elinewidth": 1}
    ax.errorbar(x, factor * result.mean, factor * result.stderr, **(marks | style))


def draw_level(ax: Axes, y: float, **style: Any) -> None:
    """A horizontal reference, such as an error floor."""
    line: dict[str, Any] = {"color": COLOURS["reference"], "linestyle": "--", "linewidth": 1.2}
    ax.axhline(y, **(line | style))


def draw_ladder(*results: Assessment, label: str = "your learner") -> Axes:
    r"""A new figure of what `assess` found, on the ladder of :ref:`ch-ladder`.

    Pass one result for each context length, all with the same link and noise. The curves are limits
    for :math:`d \to \infty`, so at a small d they are guides and not bounds.
    """
    for result in results or [None]:
        _checks.instance("results", result, Assessment, "assess")
    if len(teachers := {(one.link.name, one.rho) for one in results}) > 1:
        raise ValueError(f"results have the links and noises {teachers}; draw one at a time.")
    alphas, risks, bars = np.transpose([(one.alpha, one.risk, one.risk_stderr) for one in results])
    link, rho = results[0].link, results[0].rho
    fine = np.geomspace(min(alphas) / 4, max(alphas) * 4, 120)
    fig, ax = figure(height=4.4)
    for name, learner, dash, colour in [
        ("attention", "attention", "-", CYCLE[1]),
        ("ridge", "ridge", "--", CYCLE[0]),
        ("ridge with readout", "ridge", "-.", CYCLE[3]),
        ("Bayes", "bayes", ":", COLOURS["signal"]),
    ][: 4 if rho else 3]:  # the Bayes learner cannot be computed without noise
        rung = learner_risk(link, learner=learner, alpha=fine, rho=rho, readout="readout" in name)
        ax.plot(fine, rung, dash, color=colour, label=name)
    draw_level(ax, rho, label="label noise")
    ax.errorbar(alphas, risks, bars, fmt="o", color="black", capsize=2, label=label)
    log_axis(ax, "x")
    ax.set(xlabel=r"context length $\alpha$", ylabel="risk", ylim=(0, None))
    label_curves(fig)
    return ax


def log_axis(ax: Axes, which: str = "y", ticks: Sequence[float] | None = None) -> None:
    """Make the ``"x"`` or ``"y"`` axis logarithmic, labelled with plain numbers."""
    if _checks.choice("which", which, ("x", "y")) == "x":
        ax.set_xscale("log")
    else:
        ax.set_yscale("log")
    axis = ax.xaxis if which == "x" else ax.yaxis
    axis.set_major_locator(
        ticker.LogLocator(subs=(1, 2, 5)) if ticks is None else ticker.FixedLocator(ticks)
    )
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def legend(fig: Figure, columns: int = 2) -> None:
    """One legend below all panels, where it hides no data. A repeated label appears once."""
    entries = {name: handle for _, handle, name in _labelled(fig)}
    fig.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def label_curves(fig: Figure, columns: int = 2) -> None:
    """Write each label beside its curve. Those that fit nowhere go in a legend below the panels."""
    crowded: dict[str, Any] = {}
    while True:
        # Start afresh: a longer legend shrinks the panels, so every label must be placed again.
        for artist in [*fig.legends, *(text for ax in fig.axes for text in ax.texts)]:
            if artist.get_label() == _labels.TAG:
                artist.remove()
        if crowded:
            key = fig.legend(crowded.values(), crowded, loc="outside lower center", ncols=columns)
            key.set_label(_labels.TAG)
        taken = _labels.ink(fig)
        written: dict[str, Any] = {}
        for ax, handle, name in _labelled(fig):
            if name not in crowded and not written.get(name):
                written[name] = _labels.place(ax, handle, name, taken)
        if all(written.values()):
            return
        crowded = {name: handle for _, handle, name in _labelled(fig) if not written.get(name)}


def _labelled(fig: Figure) -> list[tuple[Axes, Any, str]]:
    return [
        (ax, handle, name)
        for ax in fig.axes
        for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)
    ]


@dataclass
class Table:
    """Computed rows, shown as a table when they end a cell. Text may hold ``$maths$``.

    Attributes:
        header: The name of each column.
        rows: The entries, row by row.
        digits: Decimal places for floats.
    """

    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    digits: int = 4

    def __post_init__(self) -> None:
        self.rows = [list(row) for row in self.rows]
        for row in self.rows:
            if len(row) != len(self.header):
                raise ValueError(f"rows holds {row}; give each row {len(self.header)} entries.")

    def _text(self, entry: Any) -> str:
        if isinstance(entry, float | np.floating):
            return f"{entry:z.{self.digits}f}".replace("-", "−")
        text = str(entry).replace("± ", "±\N{NO-BREAK SPACE}")
        return text.replace(r"\|", r"\Vert ").replace("|", r"\vert ")

    def __repr__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join(f"| {' | '.join(map(self._text, line))} |" for line in lines)

    _repr_markdown_ = __repr__
