"""Assertions with which a chapter checks its own text, so that a wrong claim fails the build."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, stdtr

from icl_lib import _checks
from icl_lib.simulation.experiment import Simulation
from icl_lib.simulation.sweeps import Sweep, SweepPoint

_FALSE_ALARM = 1e-4


class DisagreementError(AssertionError):
    """What `assert_agrees` raises."""


def assert_quoted(value: float, quoted: str) -> None:
    """Assert that `value` rounds to the digits that the text quotes, as in ``"0.367879"``."""
    try:
        last_digit = 10.0 ** int(Decimal(quoted).as_tuple().exponent)
    except (InvalidOperation, TypeError, ValueError):
        last_digit = 0.0
    if not isinstance(quoted, str) or not last_digit:
        raise ValueError(f"quoted={quoted!r} shows no digits; pass a string such as '0.367879'.")
    if not abs(value - float(quoted)) <= 0.5 * last_digit * (1 + 1e-9):
        raise AssertionError(f"the text says {quoted}, and the code gives {value:.10g}")


def assert_agrees(
    result: Simulation | Sweep | Sequence[Simulation | SweepPoint],
    theory: ArrayLike,
    *,
    gap: ArrayLike = 0.0,
) -> None:
    """Assert that the simulated means are near the theory, allowing for noise and for finite d.

    Each point may miss by ``gap * theory``, and Student's t gives the chance that noise explains
    the rest. The check fails if that chance is tiny at one point, or small at many on the same
    side of the theory, by Fisher's rule for pooling chances. Correct runs that scatter normally
    fail each of the two at most once in 10,000 seeds.

    Pooling is what gives it power. One point of 5 runs must miss by 15.5 standard errors, since
    its standard error is itself uncertain; ten such points, by 1.9 each. So pass all the
    points of an experiment in one call.

    Args:
        result: From `simulate` or `sweep`, or a list of independent points. Each needs two
            repeats or more.
        theory: The predicted risk at each point.
        gap: The known relative finite-size gap, for all points or for each.

    Raises:
        DisagreementError: The simulations refute the theory.
    """
    given: Any = result.points if isinstance(result, Sweep) else result
    points = given if isinstance(given, list | tuple) and given else [given]
    for point in points:
        if not isinstance(point, SweepPoint):
            _checks.instance("result", point, Simulation, "simulate or sweep")
    mean, stderr, runs = np.array([(p.mean, p.stderr, len(p.values)) for p in points]).T
    if runs.min() < 2:
        raise ValueError("result has repeats=1 and so no standard error; use 2 repeats or more.")
    _, predicted, gaps = _checks.broadcast(
        result=mean,
        theory=_checks.finite_array("theory", theory),
        gap=_checks.ratios("gap", gap, zero=True),
    )
    for sign, side in ((1, "above"), (-1, "below")):
        excess = sign * (mean - predicted) - gaps * np.abs(predicted)
        chances = stdtr(runs - 1, -excess / np.maximum(stderr, 1e-150))
        i = np.argmin(chances)
        worst = (
            f"point {i}: the simulation gives {mean[i]:.5g} ± {stderr[i]:.2g} and the theory "
            f"{predicted[i]:.5g}, with a gap of {gaps[i]:.2g} allowed"
        )
        if not chances[i] * len(points) >= _FALSE_ALARM / 2:
            raise DisagreementError(f"{worst}; noise cannot explain the rest")
        if chdtrc(2 * len(points), -2 * np.log(chances).sum()) < _FALSE_ALARM / 2:
            raise DisagreementError(
                f"taken together, the {len(points)} points lie further {side} the theory than "
                f"noise can explain. The clearest is {worst}"
            )
