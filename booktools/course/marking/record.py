"""What the last grading wrote and saw, so that the next loses nothing that was entered by hand."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from booktools.course.assignments.key import Question
from booktools.course.folder import CourseError, digest, read_json, write, write_json
from booktools.course.marking.grades import Grade
from booktools.course.marking.marks import Mark
from booktools.course.people import Person
from booktools.course.platforms import gradescope


def _fingerprints(grades: Iterable[Grade]) -> Iterator[tuple[Grade, Question, str, str]]:
    """Each part, with two digests of what its mark rests on. Older records have only the first."""
    for grade in grades:
        graded, *others = grade.copies
        documents = [digest(document) for document in graded.documents]
        files = sorted({digest(file.read()) for file in graded.others.values()})
        for question, part in grade.key.parts:
            response = graded.response(question.id)
            # Stored records have digests of this exact text, so its form must not change.
            written = [{"source": c.source, "attachments": c.attachments} for c in response.written]
            in_place = str([written, [step.source for step in response.code], *documents])
            cells = {source for copy in others for source in copy.response(question.id).sources}
            if (question.id, part) in grade.doubts:  # the answer may then be anywhere
                cells = {cell.source for cell in grade.work}
            verdicts = sorted(response.passed) if part == "code" else []
            elsewhere = str([sorted(cells - response.sources), files, verdicts])
            yield grade, question, part, f"{digest(in_place)} {digest(elsewhere)}"


def _work_seen(last: dict[str, Any], mark: Mark, now: str, *, waits: bool) -> str:
    """The fingerprint of the earliest work that a part's marker may have been shown."""
    if mark.points is None:
        return last["work"] if waits and last.get("waits") else now
    # A copy of a sheet may have been taken at any time while the part waited.
    if last["mark"] == [mark.points, mark.comment] or (mark.is_from_a_copy and last.get("waits")):
        return last["work"]
    return last.get("shown", last["work"])  # by the last grading, and not by today's downloads


class Record:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / ".record.json"
        self.facts: dict[str, Any] = {"files": {}, "marked": {}, "ids": {}}
        self.facts |= {"students": [], "with_work": []}
        if self._path.exists():
            self.facts |= read_json(self._path)
        # If the last grading was killed while it wrote, some files have their new content.
        for name, intended in self.facts.pop("writing", {}).items():
            if self._digest(name) == intended:
                self.facts["files"][name] = intended

    def _digest(self, name: str) -> str | None:
        return digest(path.read_bytes()) if (path := self._folder / name).exists() else None

    def _among(self, label: str, people: Collection[Person]) -> Person | None:
        """Whom the last grading called `label`. A new roster may have changed their name."""
        owners = (p for p in people if self.facts["ids"].get(label) in p.ids.values())
        return next(owners, None) or next((p for p in people if p.answers_to(label)), None)

    def refuse_to_drop(self, handed_in: Collection[Person], with_work: Collection[Person]) -> None:
        for kind, people, lack in (
            ("students", handed_in, "no submission"),
            ("with_work", with_work, "no work for this assignment"),
        ):
            # The first release recorded Gradescope's index as a student.
            students = sorted(set(self.facts[kind]) - {gradescope.INDEX.stem})
            if gone := [student for student in students if not self._among(student, people)]:
                raise CourseError(
                    f"{', '.join(gone)} had a row in grades.csv, and {lack} now. Name any download "
                    "that you left out. If you reused a folder, give it a new name, and its "
                    "earlier files will count too. To drop their work, add --force."
                )

    def refuse_to_overwrite(self, names: Iterable[str]) -> None:
        for name in names:
            if self._digest(name) not in (None, self.facts["files"].get(name)):
                raise CourseError(
                    f"{self._folder / name} has changes that grading would overwrite. Marks belong "
                    "in a sheet of marks; move the file away, or replace it with --force."
                )

    def find_outdated_marks(self, grades: Sequence[Grade]) -> None:
        """Note in each grade the marks that were given to an earlier answer, or earlier tests."""
        marked, people = self.facts["marked"], [grade.person for grade in grades]
        slots = {slot: slot.rsplit("/", 2) for slot in marked}
        owners = {label: self._among(label, people) for label in {s[0] for s in slots.values()}}
        known = {(owners[who], *where): marked[slot] for slot, (who, *where) in slots.items()}
        for grade, question, part, now in _fingerprints(grades):
            mark = grade.mark(question, part)
            last = known.get((grade.person, question.id, part), {"mark": None, "work": now})
            waits = grade.waits(question, part)
            work = _work_seen(last, mark, now, waits=waits)
            if now.startswith(work):
                work = now
            elif mark.points is not None:
                grade.outdated.add((question.id, part))
            slot = f"{grade.student}/{question.id}/{part}"
            marked.pop(slot, None)  # so that it follows any entry under an older name
            if grade.status != "absent":
                entered = [mark.points, mark.comment]
                marked[slot] = {"mark": entered, "work": work, "shown": now, "waits": waits}

    def save(self, files: dict[str, bytes], grades: Sequence[Grade]) -> None:
        """Write `files`, and remove those of the last grading that are untouched and outdated."""
        digests = {name: digest(content) for name, content in files.items()}
        write_json(self._path, self.facts | {"writing": digests})
        for name, ours in self.facts["files"].items():
            if name not in files and self._digest(name) == ours:
                (self._folder / name).unlink()
        for name, content in files.items():
            write(self._folder / name, content)
        self.facts["ids"] |= {grade.student: grade.person.id for grade in grades}
        self.facts["students"] = [g.student for g in grades if g.submission.file]
        self.facts["with_work"] = [g.student for g in grades if g.submission.has_work]
        write_json(self._path, self.facts | {"files": digests})
