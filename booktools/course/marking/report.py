"""What the instructor is told of a grading, and no student sees."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from booktools.course import sheets
from booktools.course.assignments.history import answers_to
from booktools.course.folder import digest
from booktools.course.marking.grades import Grade
from booktools.course.marking.marks import MarkSheet, find_sheets


def _work(grade: Grade) -> tuple[str, ...]:
    """Every answer and document, without white space."""
    cells = ("".join(cell.source.split()) for cell in grade.submission.work)
    return *cells, *sorted(map(digest, grade.submission.documents))


def add_warnings(grades: Sequence[Grade]) -> None:
    has_roster, alike = any(grade.person.enrolled for grade in grades), defaultdict(list)
    known = [g.student for g in grades if g.submission.file or g.person.enrolled]
    for grade in grades:
        alike[_work(grade)].append(grade)
    for work, grade in ((work, grade) for work, group in alike.items() for grade in group):
        warn = grade.warnings.append
        # The members of a team share one file.
        same = [g.student for g in alike[work] if g.submission.file != grade.submission.file]
        if work and same:
            more = f" and {len(same) - 3} more" if same[3:] else ""
            warn(f"Identical to the work of {'; '.join(same[:3])}{more}.")
        if has_roster and not grade.person.enrolled:
            warn("Not on the roster, or not told from a namesake, and so not in the upload.")
        if grade.student not in known and (near := difflib.get_close_matches(grade.student, known)):
            warn(f"Is this {near[0]}, misspelt?")
        for slot, mark in grade.marks.items():
            if mark.dispute:
                what = " ".join(slot).strip()
                warn(f"The sheets disagree on {what} ({mark.dispute}); correct one.")
        for exercise, part in sorted(grade.outdated):
            what = "the answer or its test" if part == "code" else "the answer"
            warn(
                f"{exercise}: {what} has changed since it was marked, or handed to a marker. "
                "Change the mark, or confirm it by editing its comment."
            )
        for question in grade.key.questions:
            if answers_to(grade.asked(question), grade.key)[0] is not question:
                warn(f"{question.id}: graded by an earlier key, which this copy fits.")


def changes(grades: Sequence[Grade], table: Path) -> str:
    """How the totals differ from those in `table`, the grades.csv of the last grading."""
    earlier = {row["student"]: row for _, row in sheets.read(table, ["student", "total", "out_of"])}
    lines, width = [], min(40, max(len(grade.student) for grade in grades))
    for grade in grades:
        if (row := earlier.get(grade.student)) and (row["total"] or grade.total is not None):
            before = f"{row['total'] or '-'} of {row['out_of']}"
            if (after := sheets.out_of(grade.total, grade.key.points)) != before:
                lines.append(f"{grade.student:{width}}  {before} -> {after}  {grade.status}")
    lines.append(f"{len(lines)} of {len(grades)} scores differ from those in {table}.")
    return "\n".join(lines)


def print_grades(grades: Sequence[Grade], folder: Path, workbooks: Sequence[str]) -> None:
    width = min(40, max(len(grade.student) for grade in grades))
    for grade in grades:
        waiting = grade.unmarked and grade.total is not None
        state = f"{len(grade.unmarked)} to mark" if waiting else grade.status
        late = f"  ({grade.person.late})" if grade.person.late else ""
        total = sheets.out_of(grade.total, grade.key.points)
        print(f"{grade.student:{width}}  {total:>11}  {state}{late}")
        for note in [*grade.notes, *grade.warnings] if grade.status != "absent" else ():
            print(f"    {note}")
    graded = sum(grade.total is not None for grade in grades)
    print(f"\nGraded {graded} of {len(grades)}: {folder / 'grades.csv'}")
    print(f"Feedback pages: {folder / 'feedback'}")
    if disputes := sum(bool(mark.dispute) for grade in grades for mark in grade.marks.values()):
        print(f"Marks on which the sheets disagree: {disputes}. See the notes above.")
    if outdated := "; ".join(grade.student for grade in grades if grade.outdated):
        print(f"Marks to look at again, as the work has changed: {outdated}.")
    if unmarked := Counter(question.id for grade in grades for question in grade.unmarked):
        counts = ", ".join(f"{name} ({count})" for name, count in unmarked.items())
        print(
            f"Left to mark by hand: {counts}\nRead {folder / 'marking.html'}, and fill in "
            f"{' and '.join(workbooks)} (or marks.csv) beside it. Then grade again."
        )
    elif not (disputes or outdated):
        print("Nothing is left to mark by hand.")


def print_sheets(mark_sheets: Sequence[MarkSheet], folder: Path, roster: Path | None) -> None:
    """Say which sheets count, and name whatever a marker may have entered in vain."""
    read, others = find_sheets(folder)
    print(f"Marks are read from {', '.join(path.name for path in read)}.")
    for other in (path for path in others if not (roster and path.samefile(roster))):
        print(
            f"Warning: {other.relative_to(folder)} was not read. A sheet of marks is a CSV or xlsx "
            'file beside marks.csv, with "marks" in its name.'
        )
    for sheet in mark_sheets:
        for warning in sheet.warnings:
            print(f"Warning: {sheet.path.name}: {warning}")
