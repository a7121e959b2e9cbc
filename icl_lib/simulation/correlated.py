"""Correlated inputs on the fast path: prompts are drawn, and risks taken, in white coordinates."""

import numpy as np

from icl_lib._checks import Array
from icl_lib.simulation.predictor import Predictor
from icl_lib.simulation.prompts import Summaries
from icl_lib.simulation.solver import adequate_tolerance, fit
from icl_lib.whitening import Whitening


def fit_correlated(white: Summaries, whitening: Whitening, ridge: float) -> Predictor:
    """The fit to the correlated prompts whose whitened summaries these are, which it overwrites."""
    (n, rank), share = white.queries.shape, whitening.share
    tolerance, sizes = adequate_tolerance(white), np.sqrt(whitening.variances)
    # With no penalty, past the threshold, the sizes do not change the fit and only slow the solver.
    felt = sizes if ridge or n < rank * (rank + 1) else np.ones(rank)
    white.queries[:] *= felt * share**0.5
    white.u[:] *= felt / share**0.5
    found, axes = (
        fit(white, ridge=ridge * share, tolerance=tolerance),
        whitening.axes * felt / sizes,
    )
    gamma = axes @ np.column_stack([found.A @ axes.T, found.b])
    return Predictor(gamma, found.route, found.iterations, whitening=whitening)


def whitened(predictor: Predictor) -> Predictor:
    """The predictor that makes the same predictions from whitened prompts."""
    if predictor.whitening is None:
        return predictor
    root, share = predictor.whitening.root, predictor.whitening.share
    return Predictor(root.T @ np.column_stack([predictor.A @ root / share, predictor.b]))


def whitened_tasks(tasks: Array, whitening: Whitening | None) -> Array:
    return tasks if whitening is None else tasks @ whitening.root
