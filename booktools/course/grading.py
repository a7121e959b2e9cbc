"""The steps of a grading, from the downloads to the uploads. The options are the command's."""

import shutil
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from booktools.course import sheets
from booktools.course.assignments import history
from booktools.course.assignments.cells import cells_of
from booktools.course.assignments.key import Key, Question
from booktools.course.folder import Assignment, CourseError, write, write_json
from booktools.course.marking import pages, report
from booktools.course.marking.grades import Grade, table
from booktools.course.marking.marks import MarkSheet, combine, find_sheets, offer_rows
from booktools.course.marking.record import Record
from booktools.course.marking.uploads import upload_files
from booktools.course.people import Register
from booktools.course.platforms import read_roster
from booktools.course.platforms.downloads import gather
from booktools.course.platforms.remembered import Downloads
from booktools.course.running import runs
from booktools.course.running.confinement import Confinement
from booktools.course.running.scoring import score
from booktools.course.running.submissions import Submission, submissions_of


class _Grading:
    """Everything that a grading reads. Only `publish` writes more than the cache of runs."""

    def __init__(self, assignment: Assignment, key: Key, options: Namespace) -> None:
        self.key, self.out, self.options = key, assignment.grades, options
        self.record = Record(self.out)
        for folder in options.downloads:
            if self.out.resolve().is_relative_to(folder.resolve()):
                raise CourseError(f"{folder} holds the course; give the submissions their own.")
        facts = self.record.facts
        roster = options.roster or (self.out / facts["roster"] if "roster" in facts else None)
        if options.column and not roster:
            raise CourseError(f"--column is {options.column!r}; name the gradebook with --roster.")
        self.column = options.column or facts.get("column")
        self.roster = roster and read_roster(roster, key.name, self.column, options.encoding)
        remembered = {} if options.forget else facts
        if self.roster:
            groups = remembered.get("groups", {})
            facts["groups"] = self.roster.platform.keep_groups(self.roster, groups)
        self.register = Register(list(self.roster.rows) if self.roster else [])
        earlier = remembered.get("downloads", {})
        self.downloads = Downloads(options.downloads, earlier, self.out / ".downloads")
        uploads = gather(self.downloads.paths, self.register, self.roster)
        self.copies = {person: submissions_of(own, key) for person, own in uploads.items()}
        self.read_sheets()  # a slip in them stops the command before anything has run
        all_there = earlier and earlier.keys() <= self.downloads.origins.keys()
        if not (all_there or options.force or options.forget):
            with_work = [person for person, own in self.copies.items() if own[0].has_work]
            self.record.refuse_to_drop(self.copies, with_work)
            self.downloads.refuse_to_lose_files()
        private = assignment.course, *map(Path, self.downloads.origins.values())
        confinement = Confinement(private, enabled=not options.unconfined)
        if options.rerun:
            shutil.rmtree(self.out / ".runs", ignore_errors=True)
        facts["timeout"] = options.timeout or facts.get("timeout", 60)
        self.run = runs.cached(self.out / ".runs", confinement, facts["timeout"])

    def read_sheets(self) -> list[MarkSheet]:
        paths, encoding = find_sheets(self.out)[0], self.options.encoding
        return [MarkSheet(path, self.key, self.register, encoding) for path in paths]

    def _failed_by_the_key(self, counted: Sequence[Question]) -> set[str]:
        """The questions whose tests, of any version still in use, refuse their own solution."""
        broken, names = set(), {question.id for question in counted}
        for version in self.key.versions:
            in_use = {q.id for q in version.questions if history.answers_to(q, self.key)[0] is q}
            own = Submission(cells=cells_of(version.notebook, version))
            responses = score(own, version, {}, self.run).responses if in_use & names else {}
            for name in sorted(in_use & names):
                for answer in (a for a in responses[name].answers if not a.passed):
                    broken.add(name)
                    print(
                        f"Warning: the key itself fails {name} ({answer.name}: {answer.message}) "
                        "Raise --timeout, or make the assignment again with --force."
                    )
        return broken

    def grades(self, rulings: history.Rulings) -> list[Grade]:
        key, label, ran = self.key, self.register.label, {}
        counted = tuple(q for q in key.questions if rulings.get(q.id) != history.VOID)
        broken = self._failed_by_the_key(counted)
        for person, copies in self.copies.items():
            ran[person] = [c if c.refusal else score(c, key, rulings, self.run) for c in copies]
            if len(ran) % 10 == 0:
                print(f"The notebooks of {len(ran)} students have run.")
        # Read again: the markers may have gone on while the notebooks ran, and named new people.
        marks, key = combine(self.read_sheets()), replace(key, questions=counted)
        absent = [Submission(refusal="no file was handed in")]
        return [
            Grade(key, person, label(person), ran.get(person, absent), marks[person], broken)
            for person in sorted(self.register.people, key=lambda person: label(person).casefold())
        ]

    def publish(self, grades: list[Grade]) -> None:
        key, out, roster = grades[0].key, self.out, self.roster
        report.add_warnings(grades)
        present = [graded for graded in grades if graded.status != "absent"]
        files = pages.feedback_pages(present)
        feedback = dict(zip(present, files.values(), strict=True))
        files |= {"marking.html": pages.marking_page(grades, out), "grades.csv": table(grades)}
        uploads, about_uploads = upload_files(grades, feedback, roster, out / "upload")
        files |= {f"upload/{name}": content for name, content in uploads.items()}
        if not self.options.force:
            self.record.refuse_to_overwrite(files)
        waiting = [(g.person, q.id, p) for q, p in key.parts for g in grades if g.waits(q, p)]
        workbooks = offer_rows(mark_sheets := self.read_sheets(), waiting)
        self.downloads.keep()
        self.record.facts["downloads"] = self.downloads.origins
        if roster:
            name = f".roster{roster.path.suffix}"
            write(out / name, sheets.in_unicode(roster.path, self.options.encoding))
            self.record.facts |= {"roster": name, "column": self.column}
        self.record.save(files, grades)
        self.downloads.remove_outdated_copies()

        report.print_grades(grades, out, workbooks)
        self.downloads.print_remembered()
        report.print_sheets(mark_sheets, out, roster.path if roster else None)
        print(about_uploads)


def grade(assignment: Assignment, options: Namespace) -> None:
    """Grade with the saved rulings and the new. Unless `options.apply`, only list what differs."""
    key, last = history.read_history(assignment), assignment.grades / "grades.csv"
    correcting = options.command == "correct"
    if correcting and not last.exists():
        raise CourseError(f"{assignment.name} has no grades to correct; run `grade` first.")
    try:  # the system releases the lock however the command ends
        lock = FileLock(assignment.grades / ".lock").acquire(timeout=0)
    except Timeout:
        raise CourseError(f"another command is grading {assignment.name}; wait for it.") from None
    with lock:
        grading = _Grading(assignment, key, options)
        rulings, record = history.amend(assignment, key, options.rulings), grading.record
        if not options.force:
            record.refuse_to_overwrite(record.facts["files"] if options.apply else [last.name])
        grades = grading.grades(rulings)
        record.find_outdated_marks(grades)
        # An older release did not record its downloads, so one of them may have been left out.
        unrecorded = last.exists() and "downloads" not in record.facts and not options.force
        differences = [report.changes(grades, last)] if correcting or unrecorded else []
        if options.apply:
            if correcting:
                write_json(assignment.rulings, {"rulings": rulings})
            grading.publish(grades)
    for line in [*(f"Ruling: {ruling} {name}" for name, ruling in rulings.items()), *differences]:
        print(line)
    if correcting:
        print("They are applied." if options.apply else "Nothing has changed yet; add --apply.")
