"""What an exercise consists of. docs/exercises.md describes the file that it is read from."""

import ast
from dataclasses import dataclass
from pathlib import Path

KINDS = {
    "derivation": "derivation",
    "code": "coding",
    "predict": "predict, then simulate",
    "flaw": "find the flaw",
}
DIFFICULTIES = ("easy", "medium", "hard")

Value = int | float | str


@dataclass(frozen=True)
class Parameter:
    name: str
    book: Value
    others: tuple[Value, ...]  # what a course seed draws from; never the book's value


@dataclass(frozen=True)
class Check:
    value: str  # a Python expression
    answer: str  # the name from the stub that it tests
    rtol: float
    atol: float
    hidden: bool
    fixed: bool


@dataclass(frozen=True)
class Mistake:
    message: str
    code: str


@dataclass(frozen=True)
class Criterion:
    points: int
    text: str


@dataclass(frozen=True)
class Exercise:
    id: str
    path: Path
    title: str
    kind: str
    difficulty: str
    minutes: int
    checked_points: int
    parameters: tuple[Parameter, ...]
    checks: tuple[Check, ...]
    statement: str
    hint: str
    setup: str
    stub: str
    solution: str
    mistakes: tuple[Mistake, ...]
    rubric: tuple[Criterion, ...]
    verify: str = ""  # assertions about the solution, which no reader sees

    @property
    def answers(self) -> list[str]:
        """The checked names, in the stub's order."""
        checked = {check.answer for check in self.checks}
        return [name for name in dict.fromkeys(defined_names(self.stub)) if name in checked]

    @property
    def manual_points(self) -> int:
        return sum(criterion.points for criterion in self.rubric)

    @property
    def points(self) -> int:
        return self.checked_points + self.manual_points

    @property
    def summary(self) -> str:
        """The line under the title."""
        return f"{KINDS[self.kind].capitalize()} · {self.difficulty} · about {self.minutes} minutes"


def defined_names(code: str) -> list[str]:
    """The names that `code` assigns or defines at its top level."""
    names = []
    for node in ast.parse(code).body:
        if isinstance(node, ast.FunctionDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign):
            names += [
                part.id
                for target in node.targets
                for part in ast.walk(target)
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)
            ]
    return names
