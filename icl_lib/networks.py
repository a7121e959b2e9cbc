"""Data for networks that are trained by gradient descent, and measurements of what they learn.

The networks and their training loop are in :ref:`ch-training`, where you can change them. They need
JAX, but this module does not. To measure a learner of any other kind, use `icl_lib.assess`.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icl_lib import _checks
from icl_lib._checks import Array, Seed
from icl_lib.errors import ConvergenceError
from icl_lib.links import LinkLike, as_link
from icl_lib.simulation.assessment import measure

__all__ = ["Batch", "Report", "as_learner", "batches", "examine"]

_BINS = 24


class Batch(NamedTuple):
    r"""Prompts in which several queries share a context, in single precision.

    A token is a row :math:`(\sqrt d\,x, y)`, so that its entries are all of order one. Its inputs
    are therefore :math:`\sqrt d` times those of `Prompts`, which a `Predictor` takes.

    Attributes:
        context: The examples, shape ``(size, ell, d + 1)``.
        queries: Tokens whose label is blank, shape ``(size, queries, d + 1)``.
        targets: The noisy label of each query, shape ``(size, queries)``.
        g: The teacher's index g of each query, which a network must not see.
    """

    context: NDArray[np.float32]
    queries: NDArray[np.float32]
    targets: NDArray[np.float32]
    g: NDArray[np.float32]


def batches(
    link: LinkLike, *, d: int, ell: int, rho: float, size: int = 16, queries: int = 16, rng: Seed
) -> Iterator[Batch]:
    r"""Batches without end. Every prompt has a fresh isotropic task with :math:`\|w\|^2 = d`.

    Args:
        link: A name or a function.
        d: The dimension.
        ell: The number of examples in a context.
        rho: The variance of the label noise.
        size: The number of contexts in a batch.
        queries: The number of queries for each context.
        rng: A seed or a generator.
    """
    f, random = as_link(link), _checks.generator(rng)
    d, ell, size = _checks.count("d", d), _checks.count("ell", ell), _checks.count("size", size)
    shape = (size, ell + _checks.count("queries", queries), d + 1)
    noise = _checks.ratio("rho", rho, zero=True) ** 0.5

    def draw(_: Any) -> Batch:
        tokens = random.standard_normal(shape, dtype=np.float32)
        w = random.standard_normal((size, 1, d))
        g = np.vecdot(tokens[..., :d], w / np.linalg.norm(w, axis=-1, keepdims=True))
        tokens[..., d] = f(g) + noise * tokens[..., d]
        targets = tokens[:, ell:, d].copy()
        tokens[:, ell:, d] = 0
        return Batch(tokens[:, :ell], tokens[:, ell:], targets, g[:, ell:].astype(np.float32))

    return map(draw, itertools.count())


def as_learner(network: Callable[[Any, Any], Any]) -> Callable[[Array, Array, Array], Any]:
    """Adapt ``network(batch.context, batch.queries)`` for `assess`, which has other units."""

    def tokens(x: Array, y: Array) -> NDArray[np.float32]:
        return np.column_stack([np.sqrt(x.shape[1]) * x, y])[None].astype(np.float32)

    return lambda x, y, queries: network(tokens(x, y), tokens(queries, np.zeros(len(queries))))[0]


class Report(NamedTuple):
    """A network's predictions, set against the teacher's index g.

    Attributes:
        risk: Their mean squared error, label noise included.
        modes: Their Hermite coefficients in g, for modes 0 to 4, to compare with the link's.
        g: The mean of g in each of 24 groups of queries, from the lowest g to the highest.
        mean: The mean prediction in each group.
        spread: The standard deviation of the predictions in each group.
    """

    risk: float
    modes: Array
    g: Array
    mean: Array
    spread: Array


def examine(predictions: ArrayLike, batch: Batch) -> Report:
    """Measure a network's `predictions` for the queries of a batch that it was not trained on.

    Args:
        predictions: One for each of ``batch.targets``.
        batch: From `batches`, with 240 queries or more in all.

    Raises:
        ConvergenceError: A prediction is not finite, as when training has diverged.
    """
    _checks.instance("batch", batch, Batch, "next(batches(...))")
    if batch.g.size < 10 * _BINS:
        raise ValueError(
            f"batch has {batch.g.size} queries; draw {10 * _BINS} or more, with a larger size."
        )
    if not np.isfinite(predictions).all():
        raise ConvergenceError(
            "predictions holds NaN or infinity, so training has diverged; lower the learning rate."
        )
    guesses = _checks.finite_array("predictions", np.asarray(predictions), batch.targets.shape)
    values = measure(guesses.astype(float), batch.targets, batch.g.astype(float)).mean(axis=0)
    g, guesses = batch.g.ravel().astype(float), guesses.ravel()
    groups = np.array_split(np.argsort(g), _BINS)
    return Report(
        risk=float(values[0]),
        modes=values[1:],
        g=np.array([g[group].mean() for group in groups]),
        mean=np.array([guesses[group].mean() for group in groups]),
        spread=np.array([guesses[group].std() for group in groups]),
    )
