"""A chart that grows as an experiment runs, in a notebook or in a page of the site."""

import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib.explorers.framework import marks
from icl_lib.explorers.framework.explorer import TWIN_VARIABLE
from icl_lib.explorers.framework.marks import MARKERS, Mark
from icl_lib.explorers.framework.panels import Panel, fitted_axis

# Python in a page of the site sets this, and is handed each chart whenever it changes.
draw_in_page: Callable[["Chart"], None] | None = None


class Chart:
    """Axes that show each mark as soon as it is added, and stretch to hold it.

    Marks with the same label share a colour. Each method passes `look` on to the function of
    its name, such as `line`.

    Args:
        x: The label of the horizontal axis, in plain text.
        y: The label of the vertical axis.
        log: The axes that are logarithmic: ``""``, ``"x"``, ``"y"`` or ``"xy"``.

    Attributes:
        marks: All that has been added.
    """

    def __init__(self, x: str, y: str, *, log: str = "") -> None:
        self.marks: list[Mark] = []
        self._labels, self._log = (x, y), _checks.choice("log", log, ("", "x", "y", "xy"))
        self._series: dict[str, int] = {}
        self._display: Any = None
        self._events: Any = None  # IPython's events, while we wait for the cell to end
        self._drawn_at = -np.inf

    def line(self, label: object, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        """A curve. With ``pole=``, the axis does not follow it all the way up."""
        self._add(marks.line, label, x, y, **({"colour": self._number(label)} | look))

    def points(self, label: object, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        """Markers."""
        number = self._number(label)
        usual = {"colour": number, "marker": MARKERS[number % len(MARKERS)]}
        self._add(marks.points, label, x, y, **(usual | look))

    def runs(self, label: object, x: ArrayLike, result: Any, **look: Any) -> None:
        """Markers at the mean of a simulation or a sweep, with bars of one standard error."""
        error = np.nan_to_num(result.stderr, posinf=0)  # A single run shows no spread.
        self.points(label, x, result.mean, error=error, **look)

    def bars(self, label: object, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        """Bars that rise from zero."""
        self._add(marks.bars, label, x, y, **({"colour": self._number(label)} | look))

    def level(self, label: object, y: float, **look: Any) -> None:
        """A horizontal line, such as an error floor."""
        self._add(marks.level, label, y, **look)

    def upright(self, label: object, x: float, **look: Any) -> None:
        """A vertical line, such as a threshold."""
        self._add(marks.upright, label, x, **look)

    def panel(self) -> Panel:
        """Axes that hold the marks."""
        xs: list[Any] = [[]]
        ys: list[Any] = [[]]
        for mark in self.marks:
            kind, finite = mark.style.kind, np.isfinite(mark.y)
            x, y = mark.x[finite], mark.y[finite]
            if kind == "bars":
                x = np.r_[x - mark.style.size / 2, x + mark.style.size / 2]
                y = np.r_[y, mark.extra]
            elif mark.extra.size:
                y = np.r_[y, y - mark.extra, y + mark.extra]
            elif y.size and not finite.all():
                y = y[y <= np.quantile(y, 0.85)]
            xs += [x] * (kind != "level")
            ys += [y] * (kind != "upright")
        across = fitted_axis(self._labels[0], np.concatenate(xs), log="x" in self._log)
        up = fitted_axis(self._labels[1], np.concatenate(ys), log="y" in self._log)
        return Panel(across, up, 300)

    def _number(self, label: object) -> int:
        return self._series.setdefault(_text(label), len(self._series))

    def _add(self, make: Callable[..., Mark], label: object, *where: Any, **look: Any) -> None:
        self.marks.append(make(_text(label), *where, panel=0, **look))
        if draw_in_page:
            draw_in_page(self)
            return
        from IPython.core.getipython import get_ipython

        if (shell := get_ipython()) is None:
            raise RuntimeError("a Chart shows in a notebook or a page; in a script, use `plots`.")
        # Drawing is slow, so marks that come quickly wait for a later one, or for the cell's end.
        if self._events is None:
            self._events = shell.events
            self._events.register("post_execute", self._finish)
        if time.monotonic() - self._drawn_at > 1 and not os.environ.get(TWIN_VARIABLE):
            self._draw()

    def _finish(self) -> None:
        self._events.unregister("post_execute", self._finish)
        self._events = None
        self._draw()

    def _draw(self) -> None:
        from IPython.display import display

        from icl_lib.explorers.framework.picture import WIDTH, Picture

        shown: dict[str, Any] = {"text/plain": "Chart of {1} against {0}".format(*self._labels)}
        if os.environ.get(TWIN_VARIABLE):
            shown["image/svg+xml"] = Picture().svg([self.panel()], self.marks)
        else:
            shown["image/png"] = Picture().png([self.panel()], self.marks)
        options: dict[str, Any] = {"raw": True, "metadata": {"image/png": {"width": WIDTH}}}
        if self._display is None:
            self._display = display(shown, display_id=True, **options)
        else:
            self._display.update(shown, **options)
        self._drawn_at = time.monotonic()


def _text(label: object) -> str:
    """A link may label its own curve, whether it is a name or a function."""
    name = getattr(label, "name", None) or getattr(label, "__name__", label)
    return str(name).replace("<lambda>", "your link")
