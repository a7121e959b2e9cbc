"""The little of SciPy that `icl_lib` and the exercises use. PyPI has no SciPy for the browser.

Each function takes SciPy's arguments, and says so if it lacks what one of them asks for.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def _lacks(what: str) -> ModuleNotFoundError:
    return ModuleNotFoundError(f"No {what}", name=what)


def solve_triangular(
    a: Array, b: ArrayLike, trans: int | str = 0, lower: bool = False, *, check_finite: bool = True
) -> Array:
    matrix, right, x = np.tril(a) if lower else np.triu(a), np.asarray(b), np.zeros(np.shape(b))
    if trans not in (0, "N"):
        matrix, lower = matrix.T, not lower
    for i in range(len(x))[:: 1 if lower else -1]:
        x[i] = (right[i] - matrix[i] @ x) / matrix[i, i]
    return x


def qr(a: Array, *, mode: str = "full", pivoting: bool = False, **speed: Any) -> tuple[Any, ...]:
    """The economic QR with pivoting: each next column is the one with the longest remainder."""
    if mode != "economic" or not pivoting:
        raise _lacks(f"scipy.linalg.qr with {mode=} and {pivoting=}")
    rest, waiting, pivots = a, list(range(a.shape[1])), []
    while rest.size:
        best = int(np.argmax(np.linalg.norm(rest, axis=0)))
        pivots.append(waiting.pop(best))
        mirror, rest = rest[:, best].copy(), np.delete(rest, best, axis=1)
        mirror[0] += math.copysign(np.linalg.norm(mirror), mirror[0])
        mirror /= np.linalg.norm(mirror) or 1
        rest = (rest - 2 * np.outer(mirror, mirror @ rest))[1:]
    q, r = np.linalg.qr(a[:, pivots + waiting])
    return np.asarray(q), np.asarray(r), np.array(pivots + waiting)


def chdtri(degrees: float, chance: ArrayLike) -> Array:
    """The inverse of the chi-square tail, to five digits, by integrating the density."""
    half, tail = degrees / 2, np.asarray(chance)
    low, high = -60 / half - 12 / half**0.5, math.log1p(800 / half + 40 / half**0.5)
    t = np.linspace(low, high, 400_001)
    density = half * (t - np.expm1(t))
    below, above = np.logaddexp.accumulate(density), np.logaddexp.accumulate(density[::-1])[::-1]
    odds = np.log1p(-tail) - np.log(tail)
    return degrees * np.exp(np.interp(odds, below[:-1] - above[1:], (t[:-1] + t[1:]) / 2))


def brentq(
    f: Callable[..., float], a: float, b: float, args: Any = (), xtol: float = 2e-12, **more: Any
) -> float:
    """A root between a and b. Bisection always reaches `xtol`, so `maxiter` is ignored."""
    if unknown := more.keys() - {"rtol", "maxiter", "disp"}:
        raise _lacks(f"scipy.optimize.brentq with {min(unknown)}")
    args = args if isinstance(args, tuple) else (args,)
    if not (at_a := f(a, *args)) * f(b, *args) <= 0:
        raise ValueError("f(a) and f(b) must have different signs")
    while abs(b - a) > xtol and (middle := (a + b) / 2) not in (a, b):
        if math.isnan(value := f(middle, *args)):
            raise ValueError(f"The function value at x={middle} is NaN; solver cannot continue.")
        a, b = (middle, b) if np.sign(value) == np.sign(at_a) != 0 else (a, middle)
    return (a + b) / 2


def _entrywise(function: Callable[[float], float]) -> Callable[[ArrayLike], Any]:
    return lambda x: np.vectorize(function, otypes=[float])(x)[()]


def _quantile(p: float) -> float:
    return (
        NormalDist().inv_cdf(p) if 0 < p < 1 else {0.0: -math.inf, 1.0: math.inf}.get(p, math.nan)
    )


ndtri = _entrywise(_quantile)
ndtr = _entrywise(lambda x: math.erfc(-x / math.sqrt(2)) / 2)


class _Normal(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else _lacks(f"scipy.stats.norm.{name}")

    def __call__(self, loc: ArrayLike = 0, scale: ArrayLike = 1) -> "_Normal":
        return _Normal(**{name: partial(f, loc=loc, scale=scale) for name, f in vars(self).items()})


_density = _entrywise(NormalDist().pdf)
norm = _Normal(
    pdf=lambda x, loc=0, scale=1: _density(np.subtract(x, loc) / scale) / scale,
    cdf=lambda x, loc=0, scale=1: ndtr(np.subtract(x, loc) / scale),
    sf=lambda x, loc=0, scale=1: ndtr(np.subtract(loc, x) / scale),
    ppf=lambda q, loc=0, scale=1: loc + scale * ndtri(q),
    isf=lambda q, loc=0, scale=1: loc - scale * ndtri(q),
)

_MODULES: dict[str, dict[str, Any]] = {
    "scipy": {},
    "scipy.linalg": {"qr": qr, "solve_triangular": solve_triangular},
    "scipy.optimize": {"brentq": brentq},
    "scipy.special": {"chdtri": chdtri, "ndtr": ndtr, "ndtri": ndtri},
    "scipy.stats": {"norm": norm},
}


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise _lacks(f"{self.__name__}.{name}")


def install() -> None:
    for name, members in _MODULES.items():
        module = sys.modules[name] = _Module(name)
        vars(module).update(members, __path__=[])
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
