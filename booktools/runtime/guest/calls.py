"""What a page may ask of its worker. Requests and replies are JSON."""

import json
from collections.abc import Callable
from typing import Any

from booktools.runtime.guest import code, workbench
from icl_lib import ConvergenceError

_CALLS: dict[str, Callable[..., Any]] = {
    "run": code.run,
    "scene": workbench.scene,
    "shape": workbench.as_curve,
    "pretrain": workbench.pretrain,
}


def reply(name: str, arguments: str, post: Callable[[str], None] = print) -> str:
    """`post` takes what a run shows before it ends."""
    given = json.loads(arguments)
    if name == "run":
        given["show"] = lambda news: post(json.dumps({"news": news}, allow_nan=False))
    try:
        return json.dumps({"value": _CALLS[name](**given)}, allow_nan=False)
    except (ValueError, TypeError, ConvergenceError) as error:  # Their messages suit a reader.
        return json.dumps({"error": str(error)})
