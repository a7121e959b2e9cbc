"""The reduced predictor, and the attention layer that it comes from."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array
from icl_lib.simulation.prompts import Summaries, summarise_context
from icl_lib.whitening import Whitening


@dataclass(frozen=True, eq=False)
class Predictor:
    r"""The map :math:`\hat y = x^\top (A u + s b)` from a prompt to a prediction.

    `fit` returns one, and ``Predictor(gamma)`` makes one from any parameters.

    Attributes:
        gamma: :math:`\Gamma = [A, b]`, shape ``(d, d + 1)``.
        route: How `fit` found it, or None.
        iterations: How many iterations or refinement steps that took.
        c_train: The covariance of the pretraining tasks if `pretrain` made it, or None.
        task_norm: Likewise, how their norms were drawn.
        whitening: A record of the `c_input` of `pretrain`, or None. `task_risk`,
            `fresh_task_risk` and `monte_carlo_risk` then test on such inputs. `assess` does not.
        input_energy: The mean squared length of the queries that `fit` saw, or None.
    """

    gamma: Array
    route: str | None = None
    iterations: int = 0
    c_train: Array | None = field(default=None, repr=False)
    task_norm: str | None = field(default=None, repr=False)
    whitening: Whitening | None = field(default=None, repr=False)
    input_energy: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        d = len(_checks.finite_array("gamma", self.gamma, (None, None)))
        vars(self)["gamma"] = _checks.finite_array("gamma", self.gamma, (d, d + 1)).astype(float)

    @property
    def d(self) -> int:
        """The dimension of the inputs."""
        return len(self.gamma)

    @property
    def A(self) -> Array:  # noqa: N802
        """The matrix that multiplies u, shape ``(d, d)``."""
        return self.gamma[:, :-1]

    @property
    def b(self) -> Array:
        """The vector that multiplies s, shape ``(d,)``."""
        return self.gamma[:, -1]

    def predict(self, inputs: ArrayLike, labels: ArrayLike, query: ArrayLike) -> Array | float:
        """Predict the label of the query from a raw prompt, or for each prompt of a batch.

        Args:
            inputs: Shape ``(ell, d)``, or ``(n, ell, d)`` for a batch.
            labels: Shape ``(ell,)`` or ``(n, ell)``.
            query: Shape ``(d,)`` or ``(n, d)``.
        """
        batch = (None,) if _checks.real_array("inputs", inputs).ndim > 2 else ()
        x = _checks.finite_array("inputs", inputs, (*batch, None, self.d))
        y = _checks.finite_array("labels", labels, x.shape[:-1])
        x_test = _checks.finite_array("query", query, (*x.shape[:-2], self.d))
        # Tokens of `networks` have d times the energy. Warn only if chance cannot explain that.
        excess = np.mean(np.vecdot(x, x)) / (self.input_energy or np.inf)
        if excess > max(self.d / 2, 1 + 12 / np.sqrt(x.size)):
            warnings.warn(
                f"inputs are {excess**0.5:.3g} times as long as those that this predictor was "
                "fitted to; give it the same units (divide the inputs of a batch by sqrt(d)).",
                stacklevel=2,
            )
        prediction = np.vecdot(x_test, summarise_context(x, y) @ self.gamma.T)
        return prediction if batch else float(prediction)

    def directions(self, summaries: Summaries) -> Array:
        """The vector :math:`v = A u + s b` of each prompt, shape ``(n, d)``."""
        _checks.instance("summaries", summaries, Summaries, "sample_summaries or summarise()")
        if (d := summaries.queries.shape[1]) != self.d:
            raise ValueError(f"summaries have d={d}; draw them with the predictor's d={self.d}.")
        return summaries.contexts @ self.gamma.T

    def predict_summaries(self, summaries: Summaries) -> Array:
        """The prediction :math:`x^\\top v` for each prompt, shape ``(n,)``."""
        return np.asarray(np.vecdot(self.directions(summaries), summaries.queries))


def attention_prediction(
    inputs: ArrayLike,
    labels: ArrayLike,
    query: ArrayLike,
    *,
    key_matrix: ArrayLike,
    query_matrix: ArrayLike,
    value_matrix: ArrayLike,
) -> float:
    r"""The prediction of one full linear attention layer on one prompt.

    The columns of :math:`Z` are :math:`(x_i, y_i)` and, last, :math:`(x_{\mathrm{test}}, 0)`. The
    prediction is the bottom right entry of :math:`Z + V Z (K Z)^\top (Q Z) / \ell`. When the last
    row of V is :math:`(0, \dots, 0, v)`, it equals that of the `Predictor` with
    :math:`A = v M_{11}^\top / d` and :math:`b = v\, m_{21}`, where :math:`M = K^\top Q`.

    Args:
        inputs: Shape ``(ell, d)``.
        labels: Shape ``(ell,)``.
        query: Shape ``(d,)``.
        key_matrix: K, shape ``(d + 1, d + 1)``.
        query_matrix: Q, of the same shape.
        value_matrix: V, of the same shape.
    """
    x = _checks.finite_array("inputs", inputs, (None, None))
    ell, d = x.shape
    y = _checks.finite_array("labels", labels, (ell,))
    x_test = _checks.finite_array("query", query, (d,))
    z = np.vstack([np.column_stack([x, y]), np.append(x_test, 0)]).T
    keys = _checks.finite_array("key_matrix", key_matrix, (d + 1, d + 1)) @ z
    queries = _checks.finite_array("query_matrix", query_matrix, (d + 1, d + 1)) @ z
    values = _checks.finite_array("value_matrix", value_matrix, (d + 1, d + 1)) @ z
    return float((z + values @ keys.T @ queries / ell)[-1, -1])
