"""Sort a student's cells by exercise, and set the key's cells back among them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from booktools.course.assignments.cells import Cell, bare
from booktools.course.assignments.key import Key, KeyCell, Question
from booktools.course.running.kernel import Outcome


@dataclass(frozen=True)
class Step:
    """Code to run: the student's own, or else the set-up or a test from the key."""

    exercise: str  # "" before the first exercise
    source: str
    origin: KeyCell | None = None
    images: tuple[str, ...] = ()  # what the student's own run of it showed
    outcome: Outcome = field(default_factory=Outcome)


@dataclass
class Answer:
    name: str
    points: float
    passed: bool
    message: str  # fit for the student to read


@dataclass(frozen=True)
class Response:
    """A student's work on one exercise."""

    answers: Sequence[Answer] = ()
    code: Sequence[Step] = ()
    written: Sequence[Cell] = ()

    @property
    def sources(self) -> set[str]:
        return {step.source for step in self.code} | {cell.source for cell in self.written}

    @property
    def passed(self) -> set[str]:
        return {answer.name for answer in self.answers if answer.passed}

    @property
    def failed(self) -> set[str]:
        return {answer.name for answer in self.answers} - self.passed

    @property
    def earned(self) -> float:
        return sum(answer.points for answer in self.answers if answer.passed)


def _by_exercise(cells: Sequence[Cell], key: Key) -> dict[str, list[Cell]]:
    """Group the cells. One that was added or duplicated belongs to the question above it."""
    counts = Counter(cell.name for cell in cells)
    headed = {c.exercise for name, c in key.cells.items() if c.role == "question" and counts[name]}
    groups, current = defaultdict(list), ""
    for cell in cells:
        known = key.cells.get(cell.name)
        in_place = known and (counts[cell.name] == 1 or known.exercise not in headed)
        if known and known.role and (known.role == "question" or in_place):
            current = known.exercise
        groups[current].append(cell)
    return groups


def _split(question: Question, cells: Sequence[Cell], key: Key) -> tuple[list[Step], list[Cell]]:
    """Split one exercise's cells into the steps to run and the writing to mark."""
    setup = [Step(question.id, cell.source, cell) for cell in question.having("setup")]
    tests = [Step(question.id, cell.hidden_test, cell) for cell in question.having("check")]
    steps, written = [*setup], []
    for cell in cells:
        known = key.cells.get(cell.name)
        role = known.role if known else "added"
        if role == "check":
            # Test here as well as at the end, since later cells may only be experiments.
            if known and known.exercise == question.id and steps[-1:] != tests[-1:]:
                steps += tests
        elif bare(cell.source) in key.given:
            # An untouched stub may define things, but a spare copy must not undo an answer.
            if role == "code" and steps == setup:
                steps.append(Step(question.id, cell.source, known))
        elif role == "code" or (cell.is_code and role != "written"):
            steps.append(Step(question.id, cell.source, images=cell.images))
            steps += setup if role == "setup" else []
        else:
            written.append(cell)
    return steps if steps[-1:] == tests[-1:] else steps + tests, written


def arrange(cells: Sequence[Cell], key: Key) -> tuple[list[Step], dict[str, list[Cell]]]:
    """What to run, in the student's order, and what to mark by hand, by exercise."""
    groups, written = _by_exercise(cells, key), {}
    steps = [Step("", cell.source) for cell in groups.pop("", []) if cell.is_code and cell.source]
    questions = {question.id: question for question in key.questions}
    for name in groups | questions:
        own, written[name] = _split(questions[name], groups.get(name, []), key)
        steps += own
    return steps, written
