"""Whether each answer is right and, if not, what to tell the student."""

import math
import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np

import icl_lib
from icl_lib.feedback import sealed
from icl_lib.feedback.migration import data_when_sealed

UNANSWERED = "not answered yet."
PAGE_FILE = "<your code>"  # the name under which a page of the site compiles a reader's code
Faults = dict[str, str | None]  # for each answer; None if it is right


def _wrong_value(probe: sealed.Probe, value: object, discreet: bool) -> str | None:
    """Why `value` is not the expected one, or None if it is."""
    right = probe["right"]
    subject = "the result" if probe["hidden"] else probe["value"]
    wanted = "a string" if right["text"] else "an array" if right["shape"] else "a number"
    try:
        shape, flat = sealed.entries(value)
    except TypeError:
        return f"{subject} should be {wanted}."
    if len(flat) == math.prod(right["shape"]) == 1 and not isinstance(value, str):
        value, shape = np.reshape(flat, right["shape"]), right["shape"]  # [0.3] is 0.3
    if sealed.matches(probe, value, right):
        return None
    for mistake in probe["mistakes"]:
        if sealed.matches(probe, value, mistake):
            return mistake["message"]
    if probe["hidden"]:
        return "it passes the checks in your notebook, and fails a further one."
    if isinstance(value, str) != right["text"]:
        return f"{subject} should be {wanted}."
    if shape != right["shape"]:
        size = f" of shape {tuple(right['shape'])}" if right["shape"] else ""
        return f"{subject} should be {wanted}{size}, and has shape {tuple(shape)}."
    if any(isinstance(entry, float) and math.isnan(entry) for entry in flat):
        return f"{subject} is NaN. Look for 0/0, or the root or logarithm of a negative number."
    if discreet:
        return f"{subject} is not right."
    if right["text"]:
        return f"{value!r} is not the answer. Try the hint."
    shown = np.array2string(np.reshape(flat, shape), precision=6, threshold=8)
    if not shape and any(
        sealed.matches(probe, float(flat[0]) * (1 + step * probe["rtol"]), right)
        for step in (-8, -6, -4, -2, 2, 4, 6, 8)
        if probe["rtol"] <= 1e-3
    ):
        return f"{subject} = {shown} is close. Keep more digits, or look for a small term."
    return f"{subject} = {shown} is not right. Try the hint."


def _fault(probe: sealed.Probe, scope: dict[str, Any], discreet: bool) -> str | None:
    if probe["answer"] not in scope:
        return "not defined. Run the cell with your answer, and keep the names that it came with."
    if scope[probe["answer"]] is ...:
        return UNANSWERED
    try:
        value = eval(probe["value"], scope)
    except NotImplementedError:
        return UNANSWERED
    except (Exception, SystemExit) as error:
        if probe["hidden"]:  # the error's text may quote the hidden input
            return "it passes the checks in your notebook, and raises an error in a further one."
        if discreet:
            return f"{probe['value']} raised an error. Run the check cell to see it."
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == PAGE_FILE]
        where = f" at line {lines[-1]}" if lines else ""
        return f"{probe['value']} raised {type(error).__name__}{where}: {error}"
    if value is ...:
        return UNANSWERED
    if value is None:
        return "the result is None. Is a `return` missing?"
    return _wrong_value(probe, value, discreet)


def judge(namespace: Mapping[str, Any], token: str, *, discreet: bool = False) -> Faults:
    """One verdict for each answer: its first fault, with visible probes coming first.

    A `discreet` verdict quotes no value or error, since code that has met a hidden input could put
    that input in either.
    """
    content = sealed.unseal(token)
    parameters = content["parameters"]
    scope = {**namespace, "np": np, "icl": icl_lib, **parameters}
    faults: Faults = {}
    for probe in sorted(content["probes"], key=lambda probe: probe["hidden"]):
        if faults.get(probe["answer"]) is None:
            fault = _fault(probe, scope, discreet)
            if fault not in (None, UNANSWERED) and (data := data_when_sealed(probe, parameters)):
                again = _fault(probe, scope | data, discreet)
                if again in (None, *(mistake["message"] for mistake in probe["mistakes"])):
                    fault = again
            faults[probe["answer"]] = fault
    return faults
