"""What the last grading wrote and saw, so that the next loses nothing that was entered by hand."""

import contextlib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from booktools.course.folder import CourseError, digest, read_json, write, write_json
from booktools.course.marking.grades import Grade
from booktools.course.people import Person, Register
from booktools.course.platforms import gradescope


class Record:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / ".record.json"
        self.facts: dict[str, Any] = {"students": [], "files": {}, "marked": {}}
        if self._path.exists():
            self.facts |= read_json(self._path)
        # If the last grading was killed while it wrote, some files have their new content.
        for name, intended in self.facts.pop("writing", {}).items():
            if self._digest(name) == intended:
                self.facts["files"][name] = intended

    def _digest(self, name: str) -> str | None:
        return digest(path.read_bytes()) if (path := self._folder / name).exists() else None

    def refuse_to_drop(self, register: Register, handed_in: Collection[Person]) -> None:
        gone = []
        # The first release recorded Gradescope's index as a student.
        for student in sorted(set(self.facts["students"]) - {gradescope.INDEX.stem}):
            with contextlib.suppress(ValueError):  # the name now fits two students
                if register.find(student) not in handed_in:
                    gone.append(student)
        if gone:
            raise CourseError(
                f"{', '.join(gone)} had a row in grades.csv, and no submission now; name their "
                "folder too, or drop the rows with --force."
            )

    def refuse_to_overwrite(self, names: Iterable[str]) -> None:
        for name in names:
            if self._digest(name) not in (None, self.facts["files"].get(name)):
                raise CourseError(
                    f"{self._folder / name} has changes that grading would overwrite. Marks belong "
                    "in a sheet of marks; move the file away, or replace it with --force."
                )

    def warn_if_changed_since_marked(self, grade: Grade) -> None:
        """Warn of each mark that was given to an earlier version of the answer."""
        documents = list(map(digest, grade.submission.documents))
        for question in grade.key.questions:
            response = grade.submission.response(question.id)
            # Stored records have digests of this exact text, so its form must not change.
            written = [{"source": c.source, "attachments": c.attachments} for c in response.written]
            work = digest(str([written, [step.source for step in response.code], *documents]))
            for part in question.parts:
                mark, slot = grade.mark(question, part), f"{grade.student}/{question.id}/{part}"
                entered = [mark.points, mark.comment]
                earlier = self.facts["marked"].get(slot)
                if mark.points is None or not earlier or earlier["mark"] != entered:
                    self.facts["marked"][slot] = {"mark": entered, "work": work}
                elif earlier["work"] != work:
                    grade.warnings.append(
                        f"{question.id}: the answer has changed since it was marked; the mark "
                        "stands, and editing it or its comment clears this note."
                    )

    def save(self, files: dict[str, bytes], students: Sequence[str]) -> None:
        """Write `files`, and remove those of the last grading that are untouched and outdated."""
        digests = {name: digest(content) for name, content in files.items()}
        write_json(self._path, self.facts | {"writing": digests})
        for name, ours in self.facts["files"].items():
            if name not in files and self._digest(name) == ours:
                (self._folder / name).unlink()
        for name, content in files.items():
            write(self._folder / name, content)
        write_json(self._path, self.facts | {"files": digests, "students": students})
