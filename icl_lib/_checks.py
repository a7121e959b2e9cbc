"""Argument checks, kept apart so that the mathematics reads straight through."""

import numbers
import reprlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.floating[Any]]
Seed: TypeAlias = int | np.integer[Any] | np.random.Generator

_MEANINGS = {
    "alpha": "the context length over d",
    "alpha_test": "the test context length over d",
    "kappa": "the number of tasks over d, or inf for a new task in each prompt",
    "tau": "the number of prompts over d**2",
    "rho": "the variance of the label noise",
    "ridge": "the penalty lambda, or 0 for the minimum-norm fit",
    "sigma": "the squared task norm over d",
}
_MAY_BE_ZERO = ("rho", "rho_nonlinear", "ridge", "alpha_over_tau")


def describe(value: object) -> str:
    """A value as an error message shows it: short, whatever its size."""
    if isinstance(value, np.ndarray) and value.size > 6:
        return f"<array of shape {value.shape}>"
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return reprlib.repr(value)


def real_array(name: str, value: object) -> Array:
    """`value` as an array of floats. Single precision is kept; anything else becomes double."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries; fill them in, or leave them out.")
    try:
        array = np.asarray(value)
    except ValueError:
        raise TypeError(
            f"{name}={describe(value)} has rows of different lengths; pass a rectangular array of "
            "real numbers."
        ) from None
    if array.dtype.kind == "b" and array.ndim:  # yes-or-no data; a lone True is a slip
        array = array.astype(float)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name}={describe(value)} is not numeric; pass real numbers.")
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def finite_array(name: str, value: object, shape: tuple[int | None, ...] | None = None) -> Array:
    """A finite array of the given shape, in which None stands for any positive length."""
    array = real_array(name, value)
    if shape is not None and (
        array.ndim != len(shape)
        or array.size == 0
        or any(
            wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
    ):
        wanted_shape = ", ".join("any" if length is None else str(length) for length in shape)
        raise ValueError(
            f"{name} has shape {array.shape}; pass a non-empty array of shape ({wanted_shape})."
        )
    if array.size and not np.isfinite([array.min(), array.max()]).all():
        raise ValueError(f"{name}={describe(array)} holds NaN or inf; pass finite numbers.")
    return array


def ratios(name: str, value: ArrayLike, *, zero: bool = False, infinite: bool = False) -> Array:
    """Positive finite numbers; `zero` and `infinite` admit the two ends."""
    array = real_array(name, value).astype(float, copy=False)
    valid = (array >= 0 if zero else array > 0) & (infinite | np.isfinite(array))
    if not valid.all():
        wanted = f"{'a' if infinite else 'a finite'} number {'>= 0' if zero else '> 0'}"
        meaning = f" ({_MEANINGS[name]})" if name in _MEANINGS else ""
        raise ValueError(f"{name}={array[~valid].flat[0]:g} is not valid; pass {wanted}{meaning}.")
    return array


def ratio(name: str, value: float, *, zero: bool = False, infinite: bool = False) -> float:
    """As `ratios`, for a single number."""
    array = ratios(name, value, zero=zero, infinite=infinite)
    if array.ndim:
        raise TypeError(
            f"{name}={describe(value)} holds several values; pass one number "
            "(`sweep` runs a simulation for each of several)."
        )
    return float(array)


def settings(**given: ArrayLike) -> tuple[Array, ...]:
    """The numbers that a formula takes, each checked as its name requires, in one shape."""
    checked = {
        name: ratios(name, value, zero=name in _MAY_BE_ZERO, infinite=name in ("kappa", "tau"))
        for name, value in given.items()
    }
    return broadcast(**checked)


@contextmanager
def in_range(**settings: ArrayLike) -> Iterator[None]:
    """Turn an overflow, or the NaN that follows one, into an error that names the likely cause."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except (FloatingPointError, OverflowError):
        extremes = []
        for name, values in settings.items():
            sizes = np.abs(np.ravel(values))
            sizes = np.append(sizes[(sizes > 0) & np.isfinite(sizes)], 1.0)
            extremes += [(abs(np.log(size)), name, size) for size in (sizes.min(), sizes.max())]
        _, name, value = max(extremes)
        raise ValueError(
            f"{name}={value:g} is too {'large' if value > 1 else 'small'} for the result to "
            "be computed in floating point; pass a value nearer 1, in other units if need be."
        ) from None


def broadcast(**arrays: Array) -> tuple[Array, ...]:
    try:
        return tuple(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise ValueError(
            f"the shapes of {shapes} do not broadcast; give them one length, "
            "or add an axis with [:, None] for a grid."
        ) from None


def count(name: str, value: object, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name}={describe(value)} is not an integer; pass an int >= {minimum}.")
    if int(value) < minimum:
        raise ValueError(f"{name}={value} is too small; pass an int >= {minimum}.")
    return int(value)


def choice(name: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        options = ", ".join(map(repr, known))
        raise ValueError(f"{name}={describe(value)} is not known; choose one of {options}.")
    return value


def instance(name: str, value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(
            f"{name}={describe(value)} is not of type {kind.__name__}; get one from {source}."
        )


def generator(rng: Seed | None) -> np.random.Generator:
    if isinstance(rng, np.random.Generator):
        return rng
    if isinstance(rng, bool) or not isinstance(rng, numbers.Integral):
        raise TypeError(
            f"rng={describe(rng)} is not a seed; pass an int >= 0 or a numpy.random.Generator."
        )
    return np.random.default_rng(count("rng", rng, minimum=0))


def entropy(rng: Seed) -> list[int]:
    """A root seed for `stream`, whose streams are independent and can be drawn in any order."""
    return [int(word) for word in generator(rng).integers(2**63, size=2)]


def stream(root: list[int], *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(root, spawn_key=key)))


def float_if_scalar(array: Array) -> Any:
    if np.isnan(array).any():  # WebAssembly lacks the flags on which `in_range` relies.
        raise ValueError("the result is beyond floating point; pass settings that are nearer 1.")
    return float(array) if np.ndim(array) == 0 else array
