"""The instructor's key, an nbgrader source notebook. Grading needs nothing else."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from booktools import fields
from booktools.course.folder import Assignment, CourseError, require_format
from icl_lib.feedback import sealed
from icl_lib.feedback.namespaces import split_cell

METADATA = "icl_course"
START = "start_exercises"  # a grade id; without that cell, all questions share their names
_TOKEN = re.compile(r"feedback\.require\(globals\(\), \(([^)]+)\)")
_HIDDEN_TEST = re.compile(r"### BEGIN HIDDEN TESTS\n(.*)### END HIDDEN TESTS", re.DOTALL)
Role = Literal["question", "setup", "code", "check", "written", "scheme"]


def grade_id(exercise: str, role: Role, answer: str = "") -> str:
    return "__".join(filter(None, [exercise, role, answer]))


@dataclass(frozen=True)
class KeyCell:
    exercise: str
    role: str
    answer: str
    points: float
    source: str
    released: str  # its source in the student's notebook

    @property
    def hidden_test(self) -> str:
        return hidden[1] if (hidden := _HIDDEN_TEST.search(self.source)) else self.source


@dataclass(frozen=True)
class Question:
    id: str
    title: str
    cells: tuple[KeyCell, ...]
    values: dict[str, Any] = field(default_factory=dict)  # of its parameters

    def having(self, role: Role) -> list[KeyCell]:
        return [cell for cell in self.cells if cell.role == role]

    @property
    def statement(self) -> str:
        """The text of the question, without its heading and its hint."""
        return self.having("question")[0].released.partition("\n")[2].partition("<details>")[0]

    @property
    def scheme(self) -> tuple[str, str]:
        """The solution and the rubric."""
        text = re.sub(r"=== \w+ MARK SCHEME ===", "", self.having("scheme")[0].source)
        return text.partition("**Rubric**")[::2]

    @cached_property
    def parts(self) -> dict[str, float]:
        """The points of the parts that it has: ``code`` is checked, ``written`` marked by hand."""
        both = {"code": self.having("check"), "written": self.having("written")}
        sums = {part: round(sum(c.points for c in cells), 2) for part, cells in both.items()}
        return {part: points for part, points in sums.items() if points}


@dataclass(frozen=True)
class Key:
    name: str
    code: str  # tells this assignment from another of the same name, with other numbers
    notebook: dict[str, Any]
    questions: tuple[Question, ...]
    cells: dict[str, KeyCell]  # by grade id
    earlier: tuple["Key", ...] = ()  # the keys that it replaced, the latest first
    reworded: frozenset[str] = frozenset()  # text that the instructor typed into a handout

    @property
    def versions(self) -> tuple["Key", ...]:
        return self, *self.earlier

    @cached_property
    def given(self) -> frozenset[str]:
        """The text of every cell that was handed out, and so is not a student's own work."""
        released = (cell.released for key in self.versions for cell in key.cells.values())
        return self.reworded | {"", *(split_cell(source)[1].strip() for source in released)}

    def question(self, name: str) -> Question | None:
        return next((question for question in self.questions if question.id == name), None)

    @property
    def parts(self) -> list[tuple[Question, str]]:
        return [(question, part) for question in self.questions for part in question.parts]

    @property
    def points(self) -> float:
        return sum(question.parts[part] for question, part in self.parts)


def _about(notebook: dict[str, Any], path: Path) -> dict[str, Any]:
    """What the key's metadata says of the assignment."""
    name = f"metadata.{METADATA}"
    about = fields.mapping(name, fields.mapping("metadata", notebook["metadata"]).get(METADATA))
    require_format(fields.number(f"{name}.format", about.get("format"), low=1, high=999), path)
    for key in ("assignment", "code", "icl_lib"):
        fields.text(f"{name}.{key}", about.get(key))
    for cell, source in fields.mapping(f"{name}.released", about.get("released")).items():
        fields.require(f"{name}.released.{cell}", source, fits=type(source) is str, wanted="text")
    for pair in fields.sequence(f"{name}.exercises", about.get("exercises")):
        fits = isinstance(pair, list) and list(map(type, pair)) == [str, str]
        fields.require(f"one of {name}.exercises", pair, fits=fits, wanted="an id and a title")
    for exercise, values in fields.mapping(f"{name}.values", about.get("values", {})).items():
        fields.mapping(f"{name}.values.{exercise}", values)
    return about


def _cells(notebook: dict[str, Any], released: dict[str, str]) -> dict[str, KeyCell]:
    cells = {}
    for index, cell in enumerate(fields.sequence("cells", notebook["cells"])):
        at = f"cells[{index}]"
        fields.mapping(at, cell, required=["metadata", "source"])
        marks = fields.mapping(f"{at}.metadata", cell["metadata"]).get("nbgrader", {})
        name = fields.mapping(f"{at}.metadata.nbgrader", marks).get("grade_id")
        lines = cell["source"] if isinstance(cell["source"], list) else [cell["source"]]
        fields.require(f"{at}.source", lines, all(isinstance(s, str) for s in lines), "text")
        if isinstance(name, str) and name in released:
            exercise, role, answer = [*name.split("__", 2), "", ""][:3]
            given = marks.get("points", None if role in ("check", "written") else 0)
            points = float(fields.number(f"{at}.metadata.nbgrader.points", given, 0, 1e6))
            cells[name] = KeyCell(exercise, role, answer, points, "".join(lines), released[name])
    return cells


def _question(name: str, title: str, cells: dict[str, KeyCell], about: dict[str, Any]) -> Question:
    own = tuple(cell for cell in cells.values() if cell.exercise == name)
    values = about.get("values", {}).get(name, {})
    for cell in own if "values" not in about else ():  # older keys have them only in the tests
        if token := _TOKEN.search(cell.source):
            values = sealed.unseal(re.sub(r'[\s"]', "", token[1]))["parameters"]
    return Question(name, title, own, values)


def read_key_file(path: Path) -> Key:
    try:  # not with nbformat, which stumbles over a malformed field without naming it
        notebook = fields.mapping("the file", json.loads(path.read_bytes()), ["cells", "metadata"])
        about = _about(notebook, path)
        cells, titles = _cells(notebook, about["released"]), dict(about["exercises"])
        needed = {grade_id(name, role) for name in titles for role in ("question", "scheme")}
        if lost := (needed | set(about["released"])) - set(cells):
            raise ValueError(f"no cell has the grade_id {min(lost)}, which {METADATA} expects.")
        if strays := {cell.exercise for cell in cells.values() if cell.role} - set(titles):
            raise ValueError(f"metadata.{METADATA}.exercises lacks {min(strays)}.")
        questions = tuple(_question(name, title, cells, about) for name, title in titles.items())
    except (ValueError, RecursionError) as error:
        cause = f"{path} is damaged: {error}"
        raise CourseError(f"{cause}\nCorrect it, or restore it from a backup.") from None
    return Key(about["assignment"], about["code"], notebook, questions, cells)


def read_key(assignment: Assignment) -> Key:
    if not assignment.key.is_file():
        folders = assignment.key.parents[1].glob("*/")
        known = sorted(path.name for path in folders if not path.suffix)
        remedy = f"it has {', '.join(known)}" if known else "name the course folder with --course"
        raise CourseError(f"{assignment.course} has no assignment {assignment.name}; {remedy}.")
    return read_key_file(assignment.key)
