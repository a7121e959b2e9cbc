"""Attention as a weighted vote of the examples, with inputs that are single numbers."""

import numpy as np
from scipy.special import ndtri

from icl_lib._checks import Array
from icl_lib.explorers.framework import Axis, Choice, Explorer, Panel, Slider, link_choice
from icl_lib.explorers.framework.marks import Frame, bars, level, line, points, upright
from icl_lib.links import Link, LinkLike

# Evenly spaced quantiles stand in for Gaussian draws, so that no two bars overlap.
_INPUTS = ndtri((np.arange(8) + 0.5) / 8)
_REACH = 2.2
_QUERIES = np.linspace(-_REACH, _REACH, 45)


def _weights(queries: Array, softmax: bool) -> Array:
    scores = np.multiply.outer(queries, _INPUTS)
    if not softmax:
        return scores / len(_INPUTS)
    weights: Array = np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)
    return weights


def _draw(query: float, softmax: bool, link: Link) -> Frame:
    labels, weights = link(_INPUTS), _weights(np.array(query), softmax)
    votes = weights * labels
    predictions = _weights(_QUERIES, softmax) @ labels
    return Frame(
        [
            points("examples", _INPUTS, labels),
            upright("query", query),
            line("prediction at any query", _QUERIES, predictions, colour="signal"),
            points("sum of the votes", query, votes.sum(), colour=1, marker="diamond", size=14),
            level("", 0, dash="solid", panel=1),
            bars("vote = weight × label", _INPUTS, votes, width=0.2, colour="signal", panel=1),
            points("weight", _INPUTS, weights, colour=1, marker="square", size=7, panel=1),
        ],
        {"sum of the votes ŷ": votes.sum(), "teacher at the query": link(np.array([query]))[0]},
    )


def _panels(softmax: bool, link: Link) -> list[Panel]:
    labels, weights = link(_INPUTS), _weights(_QUERIES, softmax)
    top = 1.15 * max(np.abs(weights @ labels).max(), np.abs(labels).max(), 1)
    bottom = 1.1 * max(np.abs(weights * labels).max(), weights.max())
    inputs = Axis("input x", -_REACH, _REACH)
    return [
        Panel(inputs, Axis("label y", -top, top), 240),
        Panel(inputs, Axis("weight and vote", -bottom, bottom), 200),
    ]


def attention_vote(link: LinkLike = "tanh") -> Explorer:
    """The weight and vote of each of eight noiseless examples, for d = 1 and the task w = 1."""
    return Explorer(
        _draw,
        title="Each example votes for its label",
        description="Above, eight examples and the prediction for each query. Below, each "
        "example's weight and vote for the chosen query. With softmax the prediction is a curve. "
        "With linear attention it is a straight line through the origin.",
        controls={
            "query": Slider("Query", [step / 4 for step in range(-8, 9)], start=1),
            "softmax": Choice("Attention", {"softmax": True, "linear": False}),
            "link": link_choice(link),
        },
        panels=_panels,
    )
