"""Link functions: the f of the teacher y = f(x . w) + noise."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from icl_lib._checked_link import Link as Link
from icl_lib._checked_link import integrable, require_a_function_of_g
from icl_lib._checks import Array, describe, ratios

LinkLike: TypeAlias = str | Link | Callable[[Any], Any]


def _quadratic(g: Array) -> Array:
    return g * g - 1


def _cubic(g: Array) -> Array:
    return g * g * g


def _relu(g: Array) -> Array:
    return np.maximum(g, 0)


# For each name, the function and what a menu calls it. A new link needs only a line here.
NAMED_LINKS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "linear": (np.positive, "g (linear)"),
    "quadratic": (_quadratic, "g² − 1"),
    "cubic": (_cubic, "g³"),
    "sin": (np.sin, "sin g"),
    "tanh": (np.tanh, "tanh g"),
    "relu": (_relu, "ReLU"),
    "sign": (np.sign, "sign g"),
    "abs": (np.abs, "|g|"),
}
LINK_NAMES = tuple(NAMED_LINKS)
"""The links known by name. ``"quadratic"`` is :math:`g^2 - 1` and ``"cubic"`` is :math:`g^3`."""


def as_link(link: LinkLike, name: str | None = None) -> Link:
    """Turn a name or a function into a checked `Link`.

    Every function that takes a link calls this. Call it yourself to name a link, or to have its
    integrals computed once and remembered; the function must then stay as it is.

    Args:
        link: One of `LINK_NAMES`, or a function of one real number. It may be scalar-only, like
            `math.tanh`, and may have kinks and jumps. A spike narrower than 0.01 can be missed.
        name: What to call it. The default is the function's own name.

    Raises:
        ValueError: The name is unknown, or the function is not finite, not square-integrable,
            random, or dependent on the other entries of its argument.
    """
    if isinstance(link, str):
        if link not in NAMED_LINKS:
            known = ", ".join(map(repr, LINK_NAMES))
            raise ValueError(f"link={link!r} is not known; pass a function or one of {known}.")
        link = _named_link(link)
    if isinstance(link, Link):
        return link if name is None else Link(link._function, name)
    if isinstance(link, RandomLink):
        raise TypeError(
            f"link={link.name!r} is random, and this needs one link; pass each of its `links` in "
            "turn. nonlinear_risk, simulate, pretrain and sweep accept it whole."
        )
    if not callable(link):
        raise TypeError(
            f"link={describe(link)} is neither a name nor a function; pass 'tanh' or np.tanh, "
            "say, or hermite_mixture(coefficients)."
        )
    checked = Link(link, name or str(getattr(link, "__name__", "function")))
    if not isinstance(link, np.ufunc):
        require_a_function_of_g(checked)
    return integrable(checked)


@cache
def _named_link(name: str) -> Link:
    return Link(NAMED_LINKS[name][0], name)


def is_named(link: "Link | RandomLink") -> bool:
    """Whether this is one of the library's links, and not a user's function of the same name."""
    return link.name in NAMED_LINKS and link is _named_link(link.name)


def is_linear(link: Link) -> bool:
    return link._function is np.positive


@dataclass(frozen=True)
class RandomLink:
    """The `links` and `probabilities` from which each prompt draws. Get one from `random_link`."""

    links: tuple[Link, ...]
    probabilities: tuple[float, ...]

    @property
    def name(self) -> str:
        """What messages and tables call it."""
        pairs = zip(self.links, self.probabilities, strict=True)
        return " or ".join(f.name if p == 1 else f"{f.name} ({p:.3g})" for f, p in pairs)

    def deal(self, n: int, rng: np.random.Generator) -> list[tuple[Link, Any]]:
        """Draw a link for each of n prompts. Gives each link with the prompts that drew it."""
        if len(self.links) == 1:
            return [(self.links[0], slice(None))]
        drawn = rng.choice(len(self.links), n, p=self.probabilities)
        return [(self.links[m], drawn == m) for m in np.unique(drawn)]


def random_link(links: Iterable[LinkLike], probabilities: ArrayLike | None = None) -> RandomLink:
    """A link that is drawn anew for each prompt, whatever its task.

    It is accepted by `nonlinear_risk`, and by the functions that draw prompts, plan or run
    experiments, or measure a predictor's risk.

    Args:
        links: Names or functions.
        probabilities: One for each link, with sum 1. The default is equal odds.
    """
    checked = [] if isinstance(links, str) or not np.iterable(links) else list(map(as_link, links))
    if not checked:
        raise TypeError(f"links={describe(links)} lists no links; pass ['tanh', 'relu'], say.")
    odds = np.full(len(checked), 1 / len(checked))
    if probabilities is not None:
        odds = ratios("probabilities", probabilities, zero=True)
    if odds.shape != (len(checked),) or abs(odds.sum() - 1) > 1e-6:
        raise ValueError(
            f"probabilities={describe(odds)} do not fit; pass {len(checked)} numbers with sum 1."
        )
    possible = tuple(f for f, p in zip(checked, odds, strict=True) if p)
    return RandomLink(possible, tuple((odds[odds > 0] / odds.sum()).tolist()))


def as_random_link(link: LinkLike | RandomLink) -> RandomLink:
    """An ordinary link is a random one with a single outcome."""
    return link if isinstance(link, RandomLink) else RandomLink((as_link(link),), (1.0,))
