"""Corrections to an assignment: every key that it has had, and the instructor's rulings."""

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from booktools.course.assignments.cells import cells_of
from booktools.course.assignments.key import Key, Question, read_key, read_key_file
from booktools.course.folder import Assignment, CourseError, read_json, write

VOID, BOTH = "void", "accept-both"
Rulings = Mapping[str, str]
"""`VOID` or `BOTH`, by exercise."""


def _numbers(assignment: Assignment) -> list[int]:
    names = (re.fullmatch(r"key-(\d+)", path.stem) for path in assignment.history.glob("*.ipynb"))
    return sorted((int(name[1]) for name in names if name), reverse=True)


def keep_a_copy(assignment: Assignment) -> None:
    """Copy the key and the handout into the history, before they are replaced."""
    number = max(_numbers(assignment), default=0) + 1
    for name, path in (("handout", assignment.release), ("key", assignment.key)):
        if path.exists():
            write(assignment.history / f"{name}-{number}.ipynb", path.read_bytes())


def _prose(handout: Path, key: Key) -> set[str]:
    """The text of a handout, in which the instructor may have reworded a question by hand."""
    try:
        cells = cells_of(json.loads(handout.read_bytes()), key)
    except (OSError, ValueError, KeyError, TypeError):  # grading needs only the key
        return set()
    return {c.source for c in cells if not c.is_code and not c.name.endswith("__written")}


def read_history(assignment: Assignment) -> Key:
    """The key, with those that it replaced."""
    key, earlier = read_key(assignment), []
    for number in _numbers(assignment):
        try:
            earlier.append(read_key_file(assignment.history / f"key-{number}.ipynb"))
        except CourseError:  # `make --force` is how a damaged key is replaced
            continue
    handouts = [assignment.release, *assignment.history.glob("handout-*.ipynb")]
    reworded = frozenset(text for handout in handouts for text in _prose(handout, key))
    return replace(key, earlier=tuple(earlier), reworded=reworded)


def answers_to(asked: Question, key: Key) -> list[Question]:
    """The versions of a question whose tests can grade the one `asked`, the latest first."""
    stub = " ".join(cell.released for cell in asked.having("code"))
    versions = (version.question(asked.id) for version in key.versions)
    fitting = [
        question
        for question in versions
        if question
        and (question.values == asked.values or not (asked.values or asked.having("check")))
        and all(re.search(rf"\b{re.escape(c.answer)}\b", stub) for c in question.having("check"))
    ]
    distinct: dict[str, Question] = {}
    for question in [*fitting, asked]:
        tests = [cell.source for cell in question.cells if cell.role in ("setup", "check")]
        distinct.setdefault(str(tests), question)
    return list(distinct.values())


def keys_for(key: Key, version: int, rulings: Rulings) -> list[Key]:
    """The keys that grade this version of the handout: its cells, with the latest tests that fit.

    Any further keys have the older answers to the questions for which those are accepted too.
    """
    own = key.versions[version]
    choices = [
        answers_to(question, key)[: None if rulings.get(question.id) == BOTH else 1]
        for question in own.questions
    ]
    return [
        replace(own, questions=tuple(c[min(age, len(c) - 1)] for c in choices), reworded=key.given)
        for age in range(max(map(len, choices), default=1))
    ]


def amend(assignment: Assignment, key: Key, changes: Sequence[tuple[str, str]]) -> Rulings:
    """The saved rulings after `changes`, each of which is `VOID`, `BOTH` or "undo", and an id."""
    path, ids = assignment.rulings, [question.id for question in key.questions]
    amended = read_json(path).get("rulings") if path.exists() else {}
    if not isinstance(amended, dict) or any(r not in (VOID, BOTH) for r in amended.values()):
        raise CourseError(f"{path} is damaged; delete it, and make the rulings again.")
    for ruling, name in changes:
        if name not in ids and not (ruling == "undo" and name in amended):
            known = difflib.get_close_matches(name, ids) or ids
            raise CourseError(f"--{ruling} is {name!r}; {key.name} has {', '.join(known)}.")
        if sum(name == other for _, other in changes) > 1:
            raise CourseError(f"{name} is named twice; give it one ruling.")
        asked = filter(None, (version.question(name) for version in key.versions))
        if ruling == BOTH and all(len(answers_to(question, key)) == 1 for question in asked):
            raise CourseError(
                f"{name} has had only one answer. Put the other in its solution, run `make "
                "--force`, and then accept both."
            )
        amended[name] = ruling
    amended = {name: ruling for name, ruling in amended.items() if ruling in (VOID, BOTH)}
    if all(amended.get(name) == VOID for name in ids):
        raise CourseError(f"that would void all of {key.name}; leave a question.")
    return amended
