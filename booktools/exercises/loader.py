"""Read exercise files, and find the pages that place them."""

import ast
import contextlib
import difflib
import keyword
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from booktools import fields
from booktools.exercises import model
from booktools.exercises.model import Check, Criterion, Exercise, Mistake, Parameter
from booktools.fields import SourceError
from booktools.myst import directives, syntax
from booktools.project import EXERCISES, ROOT, page_names

FOLDER = ROOT / EXERCISES

_ID = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_CRITERION = re.compile(r"\(([1-9]\d{0,5})\) +(.+)", re.DOTALL)
_LARGEST = 1e100  # far enough from overflow for the arithmetic of a sealed check
_MOST_STEPS = 1_000_000
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _require(condition: object, message: str) -> None:
    if not condition:
        raise SourceError(message)


def _sections(text: str) -> dict[str, str]:
    before, *parts = (part.strip() for part in syntax.split_sections(text))
    _require(not before, "there is text before the first section; move it to a section.")
    for name in parts[::2]:
        _require(parts[::2].count(name) == 1, f"the section {name} appears twice; merge the two.")
    return fields.mapping(
        "the list of sections",
        {name: text for name, text in zip(parts[::2], parts[1::2], strict=True) if text},
        required=["Statement", "Hint", "Solution"],
        optional=["Setup", "Stub", "Verify", "Mistakes", "Rubric"],
    )


def _python(name: str, code: str, mode: str = "exec") -> ast.AST:
    try:
        return ast.parse(code, mode=mode)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = (getattr(error, "text", None) or code).strip()[:80]
        raise SourceError(f"{name} has `{line}`, which is not Python: {error}") from error


def _blocks(sections: dict[str, str], name: str) -> list[str]:
    parts = syntax.split_code(sections.get(name, ""))
    for code in parts[1::2]:
        _python(name, code)
    return parts


def _code(sections: dict[str, str], name: str) -> str:
    blocks = _blocks(sections, name)
    _require(len(blocks) <= 3 and not any(blocks[::2]), f"{name} must be one python block.")
    return "".join(blocks)


def _number(name: str, given: Any, low: float = -_LARGEST, high: float = _LARGEST) -> float:
    with contextlib.suppress(ValueError):
        given = float(given) if isinstance(given, str) else given  # it may be in quotes
    return fields.number(name, given, low=low, high=high)


def _value(name: str, given: Any) -> Any:
    """Text, a number, or a list or mapping of those."""
    if isinstance(given, list | dict):
        for part in given.values() if isinstance(given, dict) else given:
            _value(name, part)
    elif not isinstance(given, str):
        _number(name, given)
    return given


def _parameter(name: Any, given: Any) -> Parameter:
    free = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
    _require(free and name not in ("np", "icl"), f"parameters has {name!r}; use a free variable.")
    what = f"parameters.{name}"
    keys = ["choices"] if "choices" in fields.mapping(what, given) else ["from", "to", "step"]
    fields.mapping(what, given, required=["book", *keys], optional=[])
    book = _value(f"{what}.book", given["book"])
    if "choices" in given:
        values = _value(f"{what}.choices", fields.sequence(f"{what}.choices", given["choices"]))
    else:
        start, stop, step = (Decimal(str(_number(f"{what}.{key}", given[key]))) for key in keys)
        _require(step > 0 and stop > start, f"{what} needs from < to and a positive step.")
        _require(
            (steps := (stop - start) / step) <= _MOST_STEPS,
            f"{what} takes {steps:.3g} steps from {start:g} to {stop:g}, and the limit is "
            f"{_MOST_STEPS:,}; give a larger step.",
        )
        number = int if type(given["from"]) is type(given["step"]) is int else float
        values = [number(start + i * step) for i in range(int(steps) + 1)]
    others = tuple(value for value in values if value != book)
    _require(others, f"{what}.{keys[0]} gives no value but the book's; add some, or use Setup.")
    return Parameter(name, book=book, others=others)


def _check(what: str, given: Any, stub_names: list[str]) -> Check:
    defaults: dict[str, Any] = {"rtol": 1e-3, "atol": 1e-6, "hidden": False, "fixed": False}
    given = given if isinstance(given, dict) else {"value": given}
    check = defaults | fields.mapping(what, given, required=["value"], optional=defaults)
    value = fields.text(f"{what}.value", check["value"])
    names = [n for n in ast.walk(_python(f"{what}.value", value, "eval")) if type(n) is ast.Name]
    used = [node.id for node in sorted(names, key=lambda n: n.col_offset) if node.id in stub_names]
    _require(used, f"{what}.value is {value!r}, and uses none of the stub's names, {stub_names}.")
    for key in ("hidden", "fixed"):
        word = str(check[key]).lower()
        fields.require(f"{what}.{key}", check[key], fits=word in _FLAGS, wanted="true or false")
        check[key] = _FLAGS[word]
    for key, high in (("rtol", 0.25), ("atol", _LARGEST)):
        check[key] = float(_number(f"{what}.{key}", check[key], low=1e-300, high=high))
    return Check(answer=used[0], **check)


def _mistakes(sections: dict[str, str]) -> tuple[Mistake, ...]:
    *parts, rest = _blocks(sections, "Mistakes")
    messages = [" ".join(message.split()) for message in parts[::2]]
    _require(all(messages) and not rest, "Mistakes must be pairs of a message and a python block.")
    _require(not any("$" in m for m in messages), "a mistake's message is plain text; drop the $.")
    return tuple(map(Mistake, messages, parts[1::2]))


def _rubric(text: str) -> tuple[Criterion, ...]:
    criteria = []
    for item in filter(None, re.split(r"^- ", text, flags=re.MULTILINE)):
        match = _CRITERION.fullmatch(item.strip())
        if match is None:
            raise SourceError(f"the rubric has {item!r}; write '- (2) What earns two points.'")
        criteria.append(Criterion(int(match[1]), " ".join(match[2].split())))
    return tuple(criteria)


def _parse(path: Path, text: str) -> Exercise:
    _require(_ID.fullmatch(path.stem), "name the file with lower-case words joined by hyphens.")
    front = syntax.front_matter(syntax.parse(text))
    _require(front is not None, "the file must start with front matter between two lines of ---.")
    head = fields.mapping(
        "the front matter",
        front,
        required=["title", "kind", "difficulty", "minutes"],
        optional=["points", "parameters", "checks"],
    )
    for key, known in (("kind", list(model.KINDS)), ("difficulty", list(model.DIFFICULTIES))):
        fields.require(key, head[key], fits=head[key] in known, wanted=f"one of {known}")
    for key in {"minutes", "points"} & set(head):
        fields.number(key, head[key], low=1, high=999_999, whole=True)
    parameters = fields.mapping("parameters", head.get("parameters", {}))
    checks = fields.sequence("checks", head.get("checks", []))
    sections = _sections(text)
    _require(not re.search(r"\$\$ *\(eq-", text), "an equation has a label; remove it.")
    if type(head["title"]) in (int, float):
        head["title"] = str(_number("title", head["title"]))
    checked = [bool(checks), "points" in head, "Mistakes" in sections]
    _require(all(checked) or not any(checked), "checks, points and Mistakes go together.")
    _require(all(checked) or "Rubric" in sections, "nothing earns points; add checks or a Rubric.")
    _blocks(sections, "Solution")
    stub_names = model.defined_names(stub := _code(sections, "Stub"))
    return Exercise(
        id=path.stem,
        path=path,
        title=fields.text("title", head["title"]),
        kind=head["kind"],
        difficulty=head["difficulty"],
        minutes=head["minutes"],
        checked_points=head.get("points", 0),
        parameters=tuple(_parameter(*item) for item in parameters.items()),
        checks=tuple(_check(f"checks[{i}]", c, stub_names) for i, c in enumerate(checks)),
        statement=sections["Statement"],
        hint=sections["Hint"],
        setup=_code(sections, "Setup"),
        stub=stub,
        solution=sections["Solution"],
        mistakes=_mistakes(sections),
        rubric=_rubric(sections.get("Rubric", "")),
        verify=_code(sections, "Verify"),
    )


def exercise_ids(folder: Path = FOLDER) -> list[str]:
    """The id of every exercise file, in alphabetical order."""
    return sorted(path.stem for path in folder.glob("*.md"))


def is_file(name: str) -> bool:
    """Whether `name` is meant as the path of an exercise, and not as an id."""
    return name.lower().endswith(".md")


def load(exercise_id: str, folder: Path = FOLDER) -> Exercise:
    """Read one exercise: that of this id in `folder`, or any file, given its path."""
    known, path = exercise_ids(folder), folder / f"{exercise_id}.md"
    if is_file(exercise_id):
        if not (path := Path(exercise_id)).is_file():
            raise SourceError(f"there is no file {exercise_id}; give its path, or an id alone.")
    elif exercise_id not in known:
        close = difflib.get_close_matches(exercise_id, known)
        remedy = f"did you mean {' or '.join(close)}?" if close else f"the files are in {folder}."
        raise SourceError(f"there is no exercise {exercise_id!r}; {remedy}")
    text = syntax.read(path)
    try:
        return _parse(path, text)
    except (ValueError, RecursionError) as error:
        raise SourceError(f"{path.name}: {error}") from error


def placements(root: Path = ROOT) -> dict[str, list[str]]:
    """For each page with exercises, in the book's order, their ids in the page's order."""
    found: dict[str, list[str]] = {}
    for path in filter(Path.exists, (root / f"{name}.md" for name in page_names(root))):
        for node in syntax.parse(syntax.read(path)).walk(include_self=False):
            if directives.directive_name(node) == "exercise":
                found.setdefault(path.stem, []).append(directives.directive_argument(node))
    return found
