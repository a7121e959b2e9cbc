"""The sheets in which markers enter marks and comments. Grading never changes an entry."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from booktools.course import sheets
from booktools.course.assignments.key import Key
from booktools.course.folder import CourseError, write
from booktools.course.people import Person, Register, tidy

ADJUSTMENTS = {"late": -1, "penalty": -1, "bonus": 1}
_COLUMNS = ["student", "exercise", "part", "out_of", "mark", "comment"]
_WIDTHS = [28, 28, 9, 8, 8, 70, 14]  # in a workbook: those columns, and then the id
_NUMBER = re.compile(r"\+?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_ORIGINAL = re.compile(r"marks\.csv|marks(-\d+)?\.xlsx")  # the sheets that grading hands out
_READ, _UNREAD = {".csv", ".tsv", ".xlsx"}, {".xls", ".xlsm", ".ods", ".numbers"}

Slot = tuple[Person, str, str]
"""A student, an exercise and a part."""


@dataclass(frozen=True)
class Mark:
    points: float | None = None
    comment: str = ""
    dispute: str = ""  # how the sheets disagree; there are then no points
    is_from_a_copy: bool = False  # of a sheet, as an assistant takes away and hands back


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else -1


class MarkSheet:
    """One file. Its students are the people in the `register`, however they are spelt."""

    def __init__(self, path: Path, key: Key, register: Register, encoding: str | None) -> None:
        self.path, self._register, self._key = path, register, key
        # What each part has been worth, the latest first. A withdrawn part keeps its rows.
        self._worth = defaultdict(list)
        for question in (question for version in key.versions for question in version.questions):
            for part, points in question.parts.items():
                self._worth[question.id, part].append(points)
        self.marks: dict[Slot, Mark] = {}
        self.rows: list[dict[str, sheets.Entry]] = []
        self.warnings: list[str] = []  # of comments that reach nobody
        required = ["student", "exercise", "part", "mark"]
        rows = sheets.read(path, required, encoding, is_row=self._is_row) if path.exists() else []
        for line, row in rows:
            try:
                self._take(row)
            except ValueError as error:
                raise CourseError(f"{path}, line {line}: {error}") from None

    def _is_row(self, entries: list[str], header: list[str]) -> bool:
        """Whether a line has a part and a name in their columns, or a part and a known student."""
        parts, row = ("code", "written", *ADJUSTMENTS), dict(zip(header, entries, strict=False))
        if row.get("part", "").strip().lower() in parts and row.get("student", "").strip():
            return True
        words = [entry.strip().lower() for entry in entries if _number(entry.strip()) < 0]
        has_part = any(word in parts for word in words)
        return has_part and any(p.answers_to(w) for w in words if w for p in self._register.people)

    def _points(self, row: dict[str, str], exercise: str, part: str) -> float | None:
        worth = [self._key.points] if part in ADJUSTMENTS else self._worth.get((exercise, part))
        if not worth:
            known = ", ".join([*(f"{name} {part}" for name, part in self._worth), *ADJUSTMENTS])
            raise ValueError(f"there is no part {part!r} of {exercise!r}; there are: {known}.")
        if not (text := row["mark"]):
            if part in ADJUSTMENTS and 0 < _number(row.get("out_of", "")) < worth[0]:
                raise ValueError(f"{row['out_of']} stands under out_of; points belong under mark.")
            return None
        points = _number(text.removeprefix("-") if ADJUSTMENTS.get(part) == -1 else text)
        if (then := _number(row.get("out_of", ""))) != worth[0] and then in worth:
            raise ValueError(
                f"the mark is out of {then:g}, and this part is now worth {worth[0]:g}; correct "
                "the mark and its out_of."
            )
        if not 0 <= points <= worth[0]:
            raise ValueError(f"the mark is {text!r}; give a number from 0 to {worth[0]:g}.")
        if text.isdigit() and (comment := row.get("comment", "")).isdigit():
            raise ValueError(f"the mark may be {text},{comment}; write {text}.{comment}.")
        return points

    def _take(self, row: dict[str, str]) -> None:
        exercise, part = row["exercise"].lower(), row["part"].lower()
        student, identifier = tidy(row["student"]), row.get("id", "")
        if exercise in ADJUSTMENTS and not part:
            exercise, part = "", exercise
        if part in ADJUSTMENTS and exercise == self._key.name.lower():
            exercise = ""  # or two markers' rows for one penalty would both count
        if not (exercise or part):  # a note, or a total
            if row["mark"] and self._register.find(student):
                raise ValueError(f"the mark has no part; write one of {', '.join(ADJUSTMENTS)}.")
            if row.get("comment") and self._register.find(student):
                self.warnings.append(
                    f"a comment for {student} has no part, so it is not passed on."
                )
            self.rows.append({**row})
            return
        if not student:
            raise ValueError("the student's name is missing; fill it in on every row.")
        mark = Mark(self._points(row, exercise, part), row.get("comment", ""))
        out_of = None if part in ADJUSTMENTS else self._worth[exercise, part][0]
        self.rows.append({**row, "out_of": out_of, "mark": mark.points})
        if not (person := self._register.find(student, identifier)):
            if mark.points is None:  # but a stranger with a mark may have handed in on paper
                if mark.comment:
                    self.warnings.append(f"a comment is for {student}, who is not in the class.")
                return
            self._register.people.append(person := Person(student, {"marked": identifier}))
        slot = person, exercise, part
        earlier = self.marks.get(slot, Mark())
        if Mark() not in (mark, earlier) and mark != earlier:
            raise ValueError(
                f"{student} has two different rows for {exercise or part}; delete one."
            )
        self.marks[slot] = earlier if mark == Mark() else mark

    def empty_row(self, slot: Slot) -> dict[str, sheets.Entry]:
        (person, exercise, part), worth = slot, self._worth[slot[1:]][0]
        entries: list[sheets.Entry] = [person.name, exercise, part, worth, None, ""]
        return dict(zip(_COLUMNS, entries, strict=True)) | ({"id": person.id} if person.id else {})


def _table(rows: Sequence[Mapping[str, sheets.Entry]]) -> list[Sequence[sheets.Entry]]:
    columns = list(dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)]))
    return [columns, *([row.get(name) for name in columns] for row in rows)]


def offer_rows(mark_sheets: Sequence[MarkSheet], slots: Sequence[Slot]) -> list[str]:
    """See that each slot has a row in marks.csv and in a workbook, and name those workbooks.

    Rows that are missing go in a new workbook, since saving a marker's own could damage it.
    """
    main = mark_sheets[0]
    rows = [main.empty_row(slot) for slot in slots if slot not in main.marks]
    if rows and main.path.exists():
        write(main.path.with_suffix(".csv.bak"), main.path.read_bytes())
    if rows or not main.path.exists():
        write(main.path, sheets.encode(map(sheets.guarded, r) for r in _table(main.rows + rows)))
    books = {s.path.name: set(s.marks) for s in mark_sheets if s.path.suffix.lower() == ".xlsx"}
    if new := [slot for slot in slots if not any(slot in there for there in books.values())]:
        names = ("marks.xlsx" if n == 1 else f"marks-{n}.xlsx" for n in count(1))
        path = next(p for p in map(main.path.with_name, names) if not p.exists())
        write(path, sheets.workbook(_table([main.empty_row(slot) for slot in new]), _WIDTHS))
        books[path.name] = set(new)
    return [name for name, there in books.items() if there.intersection(slots)]


def find_sheets(folder: Path) -> tuple[list[Path], list[Path]]:
    """The sheets of marks, marks.csv first, and the other spreadsheets in the folder."""
    main = folder / "marks.csv"
    found = [
        path
        for path in sorted(folder.glob("[!.~]*"))
        if path.suffix.lower() in _READ | _UNREAD and not (main.exists() and path.samefile(main))
    ]
    ours = [path for path in found if "marks" in path.stem.lower()]
    for path in ours:
        if path.suffix.lower() not in _READ:
            raise CourseError(f"{path} cannot be read; save it as xlsx or CSV, and move this away.")
    others = [path for path in found if path not in [*ours, folder / "grades.csv"]]
    for path in sorted([*folder.glob("*.txt"), *folder.glob("[!.]*/[!.~]*")]):
        if "marks" in path.stem.lower() and path.suffix.lower() in {".txt", *_READ, *_UNREAD}:
            others.append(path)
    return [main, *ours], others


def combine(mark_sheets: Sequence[MarkSheet]) -> dict[Person, dict[tuple[str, str], Mark]]:
    """Each person's marks, by exercise and part. Where the sheets disagree, none counts."""
    agreed: dict[Person, dict[tuple[str, str], Mark]] = defaultdict(dict)
    for slot in (slot for sheet in mark_sheets for slot in sheet.marks):
        marks = {sheet.path.name: sheet.marks.get(slot, Mark()) for sheet in mark_sheets}
        given = {name: mark.points for name, mark in marks.items() if mark.points is not None}
        comments = dict.fromkeys(mark.comment for mark in marks.values() if mark.comment)
        copied = not any(map(_ORIGINAL.fullmatch, given))
        mark = Mark(next(iter(given.values()), None), "\n\n".join(comments), is_from_a_copy=copied)
        if len(set(given.values())) > 1:
            mark = Mark(dispute=", ".join(f"{value:g} in {name}" for name, value in given.items()))
        agreed[slot[0]][slot[1:]] = mark
    return agreed
