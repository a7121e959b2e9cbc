"""The risk of any learner, and the Hermite modes that it learns, from its predictions alone."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from icl_lib import _checks
from icl_lib._checks import Array, Seed
from icl_lib.hermite import hermite_coefficients, hermite_polynomials
from icl_lib.links import Link, LinkLike, as_link
from icl_lib.simulation.predictor import Predictor
from icl_lib.simulation.prompts import sample_prompts, summarise_context
from icl_lib.simulation.running import run_all
from icl_lib.simulation.tasks import sample_tasks

_DEGREE = 4
# Any broken line with corners at -1, 0 and 1 is a sum of these.
_PIECES = [
    Link(piece, "piece of a line")
    for piece in (
        np.ones_like,
        np.positive,
        np.abs,
        partial(np.maximum, 1),
        partial(np.minimum, -1),
    )
]


def measure(predictions: Array, truth: Array, g: Array) -> Array:
    """For each context (a row), unbiased estimates of the squared error and of modes 0 to 4.

    A mode is the mean of prediction * h_j(g), in which a large mode makes the small ones noisy.
    So we average only what a broken line leaves, and add the line's exact modes. The line is fitted
    to the other half of the contexts, since a fit to the same queries would bias the result.
    """
    pieces, h = np.stack([piece(g) for piece in _PIECES], axis=-1), hermite_polynomials(g, _DEGREE)
    exact = np.array([hermite_coefficients(piece, _DEGREE) for piece in _PIECES])
    penalty = np.diag([1e-9, 1e-9, 1, 1, 1])  # so that a corner with few queries stays straight
    modes, odd = np.empty((len(g), _DEGREE + 1)), np.arange(len(g)) % 2 == 1
    for half in (odd, ~odd):
        x, y = pieces[~half].reshape(-1, len(_PIECES)), predictions[~half].ravel()
        line = np.linalg.solve(x.T @ x + penalty, x.T @ y)
        left = predictions[half] - pieces[half] @ line
        modes[half] = line @ exact + np.mean(left * h[:, half], axis=-1).T
    return np.column_stack([np.mean((predictions - truth) ** 2, axis=1), modes])


@dataclass(frozen=True, eq=False)
class Assessment:
    r"""What `assess` found. `plots.draw_ladder` sets it beside the book's learners.

    Attributes:
        risk: The mean squared error, label noise included.
        risk_stderr: Its standard error. The queries of one context count as one observation.
        modes: :math:`\mathbb{E}[\hat y\,h_j(g)]` for j from 0 to 4, to compare with the link's.
        modes_stderr: Their standard errors.
        link: The teacher's link.
        alpha: The context length over d.
        rho: The variance of the label noise.
    """

    risk: float
    risk_stderr: float
    modes: Array
    modes_stderr: Array
    link: Link
    alpha: float
    rho: float


def _as_function(learner: Any, d: int) -> Callable[[Array, Array, Array], Any]:
    if isinstance(learner, Predictor):
        if learner.d != d:
            raise ValueError(f"d={d} is not the predictor's dimension; pass d={learner.d}.")
        return lambda x, y, queries: queries @ learner.gamma @ summarise_context(x, y)
    if hasattr(learner, "fit") and not isinstance(learner, type):
        return lambda x, y, queries: deepcopy(learner).fit(x, y).predict(queries)
    if callable(learner) and not isinstance(learner, type):
        return learner
    raise TypeError(
        f"learner={_checks.describe(learner)} cannot predict; pass a Predictor, a regressor such "
        "as Ridge(), or a function of (inputs, labels, queries)."
    )


def assess(
    learner: Any,
    link: LinkLike,
    *,
    d: int,
    ell: int,
    rho: float,
    rng: Seed,
    contexts: int = 200,
    queries: int = 32,
    progress: bool = True,
) -> Assessment:
    r"""Measure the risk of any learner, and the Hermite modes that it learns, without bias.

    Each context has a fresh task with :math:`\|w\|^2 = d`. The inputs have a mean squared length of
    1, as in `Prompts`. With the same seed, two learners meet the same prompts.

    Args:
        learner: A function ``learner(inputs, labels, queries)`` that is given one context, in
            arrays of shapes ``(ell, d)``, ``(ell,)`` and ``(queries, d)``, and returns a prediction
            for each query. Or a `Predictor`; or a scikit-learn regressor, of which a copy is fitted
            to each context. For a network that reads tokens, see `networks.as_learner`.
        link: A name or a function.
        d: The dimension.
        ell: The number of examples in a context.
        rho: The variance of the label noise.
        rng: A seed or a generator.
        contexts: How many times the learner is called, 10 or more.
        queries: The number of queries for each context.
        progress: Show a progress bar if the work proves long.
    """
    f, random, d = as_link(link), _checks.generator(rng), _checks.count("d", d)
    predict, shape = _as_function(learner, d), (_checks.count("queries", queries),)
    tasks = sample_tasks(
        _checks.count("contexts", contexts, 10), d=d, task_norm="sphere", rng=random
    )

    def one_context(w: Array) -> tuple[Array, Array]:
        prompt = sample_prompts(f, w, n=1, ell=ell, rho=rho, rng=random)
        x = random.standard_normal((queries, d)) / np.sqrt(d)
        g = x @ w  # before the learner can write into x
        answer = predict(prompt.inputs[0], prompt.labels[0], x)
        return _checks.finite_array("the learner's answer", answer, shape), g

    found: list[tuple[Array, Array]] = []
    run_all(((partial(one_context, w), found.append) for w in tasks), contexts, progress=progress)
    predictions, g = np.stack(found, axis=1)
    values = measure(predictions, f(g), g)  # noiseless targets scatter less; rho is added below
    mean, stderr = values.mean(axis=0), values.std(axis=0, ddof=1) / np.sqrt(contexts)
    return Assessment(float(mean[0] + rho), float(stderr[0]), mean[1:], stderr[1:], f, ell / d, rho)
