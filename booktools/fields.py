"""Check the fields of a file that people edit. The caller adds the file's name to a fault."""

import re
import reprlib
from collections.abc import Collection
from typing import Any

import yaml


class SourceError(ValueError):
    """A page, an exercise or a setting is malformed, or does not behave as it declares."""


class _Loader(yaml.SafeLoader):
    """PyYAML alone would take 1e-3 for text, and would keep only the last of two equal keys."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = [key.value for key, _ in node.value]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise SourceError(f"{repeated[0]} is given twice; delete one.")
        return super().construct_mapping(node, deep)


_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, None)


def read_yaml(name: str, source: str | bytes) -> dict[str, Any]:
    """The mapping that `source` holds, which may be empty."""
    try:
        value = yaml.load(source, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise SourceError(f"{name} is not valid YAML: {error}") from error
    return mapping(name, {} if value is None else value)


def require(name: str, value: Any, fits: object, wanted: str) -> Any:
    """`value`, if it `fits`."""
    if not fits:
        shown = "empty" if value is None else reprlib.repr(value)
        raise SourceError(f"{name} is {shown}; give {wanted}.")
    return value


def mapping(
    name: str, value: Any, required: Collection[str] = (), optional: Collection[str] | None = None
) -> dict[str, Any]:
    """A mapping with the `required` keys. Given `optional`, it may have no others."""
    require(name, value, isinstance(value, dict), "pairs of `name: value`")
    if missing := [key for key in required if key not in value]:
        raise SourceError(f"{name} lacks {missing}; it has {list(value)}.")
    known = list(value) if optional is None else [*required, *optional]
    if unknown := [key for key in value if key not in known]:
        raise SourceError(f"{name} has {unknown}; use only {known}.")
    return value


def sequence(name: str, value: Any) -> list[Any]:
    return require(name, value, isinstance(value, list), "a list, as in [a, b]")


def text(name: str, value: Any) -> str:
    return require(name, value, isinstance(value, str) and value.strip(), "text, in quotes")


def number(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> Any:
    fits = type(value) in ((int,) if whole else (int, float)) and low <= value <= high
    return require(name, value, fits, f"a {'whole ' * whole}number from {low:g} to {high:g}")
