"""The axes that an explorer draws on. Ticks are chosen here, so that both forms agree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from icl_lib._checks import Array


@dataclass(frozen=True)
class Axis:
    """One axis, with fixed limits.

    Attributes:
        label: Plain text.
        low: The lower limit.
        high: The upper limit.
        log: Whether the scale is logarithmic.
        ticks: Their positions, or a map from position to text. The default is round numbers.
    """

    label: str
    low: float
    high: float
    log: bool = False
    ticks: Sequence[float] | Mapping[float, str] | None = None

    def __post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high < math.inf:
            raise ValueError(
                f"the axis {self.label!r} has low={self.low:g} and high={self.high:g}; pass "
                "finite limits with low < high, and positive ones if log=True."
            )


@dataclass(frozen=True)
class Panel:
    """A pair of axes. The panels of an explorer are stacked.

    Attributes:
        x: The horizontal axis.
        y: The vertical axis.
        height: In pixels on the site, axes included.
    """

    x: Axis
    y: Axis
    height: int = 280


def outside(axis: Axis, values: Array) -> NDArray[np.bool_]:
    return (values < axis.low) | (values > axis.high)


def fitted_axis(label: str, values: Array, *, log: bool) -> Axis:
    """An axis that holds those of `values` that its scale can show, with a margin."""
    values = np.log(values[values > 0]) if log else values
    low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
    is_flat = math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-12)
    margin = 0.1 * abs(high) + 0.1 if is_flat else 0.05 * (high - low)
    ends = np.array([low - margin, high + margin])
    low, high = (np.exp(ends) if log else ends).tolist()
    return Axis(label, low, high, log)


def widened(axis: Axis, values: Array) -> Axis:
    """The axis, stretched if need be to hold those of `values` that its scale can show."""
    values = values[values > 0] if axis.log else values
    if not outside(axis, values).any():
        return axis
    low, high = float(values.min()), float(values.max())
    margin = 0.05 * (max(high, axis.high) - min(low, axis.low))
    low, high = (low / 1.2, high * 1.2) if axis.log else (low - margin, high + margin)
    return replace(axis, low=min(low, axis.low), high=max(high, axis.high), ticks=None)


def tick_labels(axis: Axis) -> dict[float, str]:
    if isinstance(axis.ticks, Mapping):
        return dict(axis.ticks)
    ticks = _round_ticks(axis) if axis.ticks is None else axis.ticks
    return {float(tick): f"{tick:zg}".replace("-", "−") for tick in ticks}


def _round_ticks(axis: Axis) -> list[float]:
    """At most seven, which is what fits on a phone."""
    if axis.log:
        decades = range(math.floor(math.log10(axis.low)), math.ceil(math.log10(axis.high)) + 1)
        for leads in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            ticks = [float(f"{lead}e{decade}") for decade in decades for lead in leads]
            ticks = [tick for tick in ticks if axis.low <= tick <= axis.high]
            if len(ticks) <= 7:
                break
        if len(ticks) > 2:
            return ticks[:: math.ceil(len(ticks) / 7)]
    least = (axis.high - axis.low) / 6
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(lead * unit for lead in (1, 2, 5, 10) if lead * unit >= least * (1 - 1e-9))
    first, last = math.ceil(axis.low / step - 1e-9), math.floor(axis.high / step + 1e-9)
    ticks = [float(f"{index * step:.10g}") for index in range(first, last + 1)]
    return [tick for tick in ticks if axis.low <= tick <= axis.high]
