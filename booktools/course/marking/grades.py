"""A student's grade: the automatic scores together with the markers' marks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from booktools.course import sheets
from booktools.course.assignments.key import Key, Question
from booktools.course.marking.doubts import find_doubts, missing_modules
from booktools.course.marking.marks import ADJUSTMENTS, Mark
from booktools.course.people import Person
from booktools.course.running.submissions import Submission


@dataclass(eq=False)
class Grade:
    """A student's grade, from their latest notebook or, if the order is unknown, their best."""

    key: Key  # with only the questions that count
    person: Person
    student: str  # the name to show
    copies: list[Submission]
    marks: Mapping[tuple[str, str], Mark]  # by exercise and part
    broken: Collection[str]  # the questions that the key itself fails

    def __post_init__(self) -> None:
        self.copies.sort(key=lambda copy: (copy.order, copy.earned, len(copy.work)), reverse=True)
        self.submission = self.copies[0]
        self.work = list({c.source: c for copy in self.copies for c in copy.work}.values())
        self.doubts = find_doubts(self.key, self.copies, self.work, self.broken)
        self.warnings: list[str] = []  # unlike the notes, these are for the instructor alone
        self.outdated: set[tuple[str, str]] = set()  # the parts that changed after they were marked

    @cached_property
    def notes(self) -> list[str]:
        own, key = self.submission, self.key.versions[self.submission.version]
        if own.refusal:
            return [f"{'Not graded' if self.total is None else 'Marked by hand'}: {own.refusal}."]
        notes = list(own.notes)
        for known in (key.cells[cell.name] for cell in own.work if cell.name):
            if known.role in ("setup", "check"):
                notes.append(f"{known.exercise}: a {known.role} cell was edited, and was put back.")
        if (count := len(self.copies)) > 1:
            dated = own.order > self.copies[1].order
            why = "is the latest with work in it" if dated else "scores best"
            notes.append(f"Of {count} notebooks, {own.file} {why}, and was graded.")
        if modules := ", ".join(missing_modules(own)):
            notes.append(f"Not installed, and not handed in: {modules}.")
        for question in (q for q in self.key.questions if q.id not in own.responses):
            notes.append(f"{question.id}: this copy was handed out without the question.")
        return list(dict.fromkeys(notes))

    @property
    def remarks(self) -> list[str]:
        """The notes, withdrawn questions, penalties and bonuses at the head of the feedback."""
        withdrawn = [name for name in self.submission.responses if not self.key.question(name)]
        remarks = self.notes + [
            f"{name} was withdrawn, and counts for nobody." for name in withdrawn
        ]
        for kind, points, comment in self._adjustments:
            amount = f"{points:+g}" if points else "no change in points"
            remarks.append(f"{kind.capitalize()}: {amount}. {comment}")
        return remarks

    def asked(self, question: Question) -> Question:
        """The question as the student's copy has it."""
        return self.key.versions[self.submission.version].question(question.id) or question

    def mark(self, question: Question, part: str) -> Mark:
        return self.marks.get((question.id, part), Mark())

    def needs_a_marker(self, question: Question, part: str) -> bool:
        if self.mark(question, part).dispute or (question.id, part) in self.doubts:
            return True
        if self.submission.refusal:
            return bool(self.submission.others) or self._is_marked
        if (response := self.submission.responses.get(question.id)) is None:
            return True
        if part == "written":
            return bool(response.written or response.code)
        return not response.answers  # this copy has no tests for it

    def waits(self, question: Question, part: str) -> bool:
        return self.mark(question, part).points is None and self.needs_a_marker(question, part)

    def score(self, question: Question, part: str) -> float | None:
        """A marker's mark, or else the tests' score. None if the part has neither, and waits."""
        if (entered := self.mark(question, part).points) is not None:
            return entered
        response = self.submission.response(question.id)
        possible = sum(answer.points for answer in response.answers)  # an earlier key's may differ
        if part == "code" and possible:
            return question.parts[part] * response.earned / possible
        return None if self.needs_a_marker(question, part) else 0.0

    def subtotal(self, question: Question) -> float:
        return sum(self.score(question, part) or 0 for part in question.parts)

    def heading(self, question: Question) -> str:
        possible = sum(question.parts.values())
        return f"{question.title}: {sheets.out_of(self.subtotal(question), possible)}"

    @property
    def _adjustments(self) -> list[tuple[str, float, str]]:
        """The kind, the signed points and the comment of each penalty and bonus."""
        own = ((part, mark) for (_, part), mark in self.marks.items() if part in ADJUSTMENTS)
        entered = ((kind, mark) for kind, mark in own if mark.points or mark.comment)
        return [(kind, ADJUSTMENTS[kind] * (m.points or 0), m.comment) for kind, m in entered]

    @property
    def adjustment(self) -> float:
        return sum(points for _, points, _ in self._adjustments)

    @cached_property
    def unmarked(self) -> list[Question]:
        return [q for q in self.key.questions if any(self.waits(q, part) for part in q.parts)]

    @property
    def _is_marked(self) -> bool:
        marks = (self.mark(q, part) for q, part in self.key.parts)
        return any(mark.points is not None or mark.dispute for mark in marks)

    @cached_property
    def total(self) -> float | None:
        """The points in all. None, and not zero, if nothing was run and nothing is marked."""
        if self.submission.refusal and not self._is_marked:
            return None
        return max(0.0, round(sum(map(self.subtotal, self.key.questions)) + self.adjustment, 2))

    @property
    def status(self) -> str:
        if self.total is None:
            return "absent" if self.person.enrolled and not self.submission.file else "not graded"
        disputed = any(m.dispute for (_, part), m in self.marks.items() if part in ADJUSTMENTS)
        return "to mark" if self.unmarked or self.outdated or disputed else "complete"


def _entry(grade: Grade, question: Question) -> float | None:
    """A question's cell in grades.csv. Until a part is scored it is empty, and not zero."""
    scored = any(grade.score(question, part) is not None for part in question.parts)
    return round(grade.subtotal(question), 2) if scored and grade.total is not None else None


def table(grades: list[Grade]) -> bytes:
    """The content of grades.csv. Its last columns are there only if someone has an entry."""
    extras: dict[str, list[sheets.Entry]] = {
        "id": [grade.person.id for grade in grades],
        "late": [grade.person.late for grade in grades],
        "adjustment": [grade.adjustment or None for grade in grades],
        "other_files": ["; ".join(grade.submission.others) for grade in grades],
    }
    extras = {name: column for name, column in extras.items() if any(column)}
    key = grades[0].key
    ids = [question.id for question in key.questions]
    rows: list[list[sheets.Entry]] = [
        ["student", "status", "total", "out_of", *ids, "to_mark", "notes", "file", *extras]
    ]
    for grade, *extra in zip(grades, *extras.values(), strict=True):
        scores = [_entry(grade, question) for question in key.questions]
        unmarked = " ".join(question.id for question in grade.unmarked)
        notes = " ".join([*grade.notes, *grade.warnings])
        summary: list[sheets.Entry] = [grade.student, grade.status, grade.total, key.points]
        rows.append([*summary, *scores, unmarked, notes, grade.submission.file, *extra])
    return sheets.encode(map(sheets.guarded, row) for row in rows)
