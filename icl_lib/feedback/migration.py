"""Checks that earlier releases sealed, on data that their notebooks no longer draw."""

from typing import Any

import numpy as np

from icl_lib.feedback.sealed import Probe
from icl_lib.simulation.experiment import simulate


def data_when_sealed(probe: Probe, parameters: dict[str, Any]) -> dict[str, Any]:
    """Names on which to try a failed check again. Only `refuted-by-many-runs` has any.

    Its set-up ran a seeded sweep, whose points then drew from one generator in turn.
    """
    if probe["value"] != "extrapolate(small, large)" or "rho" not in parameters:
        return {}
    setting = {"alpha": 2, "kappa": 2, "tau": 2, "rho": parameters["rho"], "progress": False}
    rng, data = np.random.default_rng(0), {}
    for name, d, repeats in ("small", 16, 12), ("large", 32, 6):
        runs = simulate("quadratic", d=d, repeats=repeats, rng=rng, **setting)
        data[name] = tuple(np.round([runs.mean, runs.stderr], 2))
    return data
