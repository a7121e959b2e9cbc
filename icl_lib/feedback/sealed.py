"""How a check cell can recognise an answer without containing it.

A number is put on a scale whose unit is the tolerance, cut into bins, and stored as a short hash
of its bin. An answer matches when one of the bins around its own has that hash. Notebooks already
handed out depend on every detail here: a change needs a new `FORMAT`, and must still read this one.
"""

import base64
import hashlib
import json
import math
import zlib
from typing import Any

import numpy as np

FORMAT = 1
_BINS_PER_TOLERANCE = 4
_NEIGHBOURS = range(-5, 6)  # errors up to 1 tolerance match, and none beyond 1.5

Probe = dict[str, Any]
"""One expression to evaluate, with its tolerances and the fingerprints of known values."""


def seal(content: dict[str, Any]) -> str:
    """Pack a check into text that fits in a cell."""
    packed = json.dumps({"format": FORMAT, **content}, separators=(",", ":")).encode()
    return base64.b64encode(zlib.compress(packed, 9)).decode()


def unseal(token: str) -> dict[str, Any]:
    """Undo `seal`."""
    try:
        content = json.loads(zlib.decompress(base64.b64decode(token)))
        version = content["format"]
    except (ValueError, TypeError, KeyError, zlib.error):
        raise ValueError(
            "token is damaged; copy this check cell again from a fresh copy of the notebook."
        ) from None
    if version != FORMAT:
        raise ValueError(f"token has format {version}, newer than this icl_lib; upgrade icl_lib.")
    return content


def entries(value: object) -> tuple[list[int], list[float | str]]:
    """The shape and the entries of an answer. Raises TypeError unless it is numbers or text."""
    if isinstance(value, str):
        return [], [value.strip().casefold()]
    try:
        array = np.asarray(value)
        if array.dtype.kind in "USc":
            raise TypeError(array.dtype)
        return list(array.shape), [float(entry) for entry in array.ravel()]
    except (ValueError, OverflowError) as error:
        raise TypeError(str(error)) from None


def _hash(probe: Probe, position: int, entry: float | str, shift: int = 0) -> str:
    if isinstance(entry, float):
        scaled = math.asinh(entry * probe["rtol"] / probe["atol"]) / probe["rtol"]
        if math.isfinite(scaled):
            entry = math.floor(scaled * _BINS_PER_TOLERANCE) + shift
    digest = hashlib.sha256(f"{probe['value']}|{position}|{entry}".encode()).digest()
    return base64.b64encode(digest[:3]).decode()


def fingerprint(probe: Probe, value: object) -> dict[str, Any]:
    """What `matches` needs in order to recognise `value`."""
    shape, flat = entries(value)
    hashes = "".join(_hash(probe, position, entry) for position, entry in enumerate(flat))
    return {"shape": shape, "hashes": hashes, "text": isinstance(value, str)}


def matches(probe: Probe, value: object, known: dict[str, Any]) -> bool:
    """Whether `value` is within the probe's tolerance of the value whose fingerprint is `known`."""
    shape, flat = entries(value)
    return shape == known["shape"] and all(
        known["hashes"][4 * position : 4 * position + 4]
        in (_hash(probe, position, entry, shift) for shift in _NEIGHBOURS)
        for position, entry in enumerate(flat)
    )
