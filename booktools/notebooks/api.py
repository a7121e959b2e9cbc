"""The library's reference as plain Markdown, from the autodoc directives of its page."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from booktools.myst.syntax import Place

_DIRECTIVE = re.compile(r"\.\. (auto(?:function|class|exception|data|module)|module):: *(\S+)")


def entries(rst: str, place: Place) -> Iterator[str]:
    """A passage for each thing that an ``eval-rst`` block documents."""
    for line in rst.splitlines():
        if not line.strip() or line.startswith(" "):  # an option
            continue
        if not (match := _DIRECTIVE.fullmatch(line.strip())):
            raise place.error(f"{line!r} has no form in a notebook; use autodoc's directives.")
        kind, name = match[1], match[2].removeprefix("icl_lib.")
        if kind == "module":
            continue
        try:
            find = import_module if kind == "automodule" else pkgutil.resolve_name
            thing = find(f"icl_lib.{name}")
        except (ImportError, AttributeError, ValueError) as error:
            raise place.error(f"icl_lib has no {name} ({error}); correct the name.") from error
        if kind == "autodata":
            yield f"### `{name.rpartition('.')[2]}`\n\n```python\n{thing!r}\n```"
        elif kind == "automodule":
            yield inspect.getdoc(thing) or name
            own = [n for n, v in vars(thing).items() if inspect.getmodule(v) is thing]
            for member in getattr(thing, "__all__", own):
                if not member.startswith("_") and callable(value := getattr(thing, member)):
                    yield _entry(f"{name}.{member}", value)
        else:
            yield _entry(name, thing)


def _entry(name: str, thing: Any) -> str:
    parts = [_described(name, thing)]
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        if not member.startswith("_") and inspect.isroutine(value) | isinstance(value, property):
            parts.append(_described(f"{name}.{member}", getattr(thing, member)))
    return "\n\n".join([f"### `{name}`", *parts])


def _described(name: str, thing: Any) -> str:
    if inspect.isroutine(thing) or (inspect.isclass(thing) and not issubclass(thing, Exception)):
        parameters = [
            p.replace(annotation=p.empty)
            for p in inspect.signature(thing).parameters.values()
            if p.name != "self" and not p.name.startswith("_")
        ]
        name += str(inspect.Signature(parameters))
    return f"**`{name}`**\n\n````text\n{inspect.getdoc(thing) or ''}\n````"
