"""What every platform has to provide, and what holds for a plain folder and a plain class list.

A platform is a subclass of `Platform`, in a module of its own, and is listed in `PLATFORMS`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from booktools.course.folder import CourseError
from booktools.course.people import Person, fold, tidy
from booktools.course.platforms.archives import Listing
from booktools.course.sheets import Entry, Row, guarded

Claim = tuple[Person, str, int]
"""The owner of a file or folder, its name without the platform's prefix, and its serial number."""
Feedback = tuple[str, bytes] | None
"""A name in the platform's zip and its content, or None if the platform cannot pass it on."""


@dataclass
class Roster:
    """A platform's export of its gradebook."""

    path: Path
    platform: "Platform"
    column: str  # the title that the marks go under
    maximum: float | None = None  # what the platform has the assignment out of
    rows: dict[Person, Row] = field(default_factory=dict)

    def set_maximum(self, text: str) -> None:
        if text and not re.fullmatch(r"\d+(?![.,]\d{3}$)([.,]\d+)?(E\+\d+)?", text):
            remedy = "write a plain number there"  # 1,000 could be one or a thousand
            raise CourseError(f"{self.path} has the assignment out of {text!r}; {remedy}.")
        self.maximum = float(text.replace(",", ".") or 0) or None


def letters(person: Person) -> str:
    """The letters of a name, for a file's name. A platform would take a digit for an id."""
    return re.sub(r"[\W\d_]", "", person.name) or "student"


def first(row: Row, *columns: str) -> str:
    return next(filter(None, map(row.get, columns)), "")


class Platform:
    name = "gradebook"  # the files for uploading are named after it
    id_column = ""  # of the roster, if the platform has ids of its own
    advice: Sequence[str] = ()  # what to tell the instructor about uploading
    no_students: Sequence[str] = ("total", "average")  # the names of a roster's other rows
    headers: Sequence[Sequence[str]] = (  # a roster has all the columns of one of these
        ["name"],
        ["student"],
        ["first_name", "last_name"],
        ["first_name", "surname"],
    )

    def owners(self, listing: Listing, roster: Roster | None) -> dict[str, list[Claim]]:
        """The owners of each top-level file or folder whose name has this platform's form."""
        return {}

    def keep_groups(self, roster: Roster, earlier: Mapping[str, str]) -> dict[str, str]:
        """The students' groups to remember, by id, if `owners` goes by the roster's groups."""
        return dict(earlier)

    def column(self, path: Path, titles: Sequence[str], wanted: str, *, must: bool) -> str:
        """The title under which to upload the marks."""
        return wanted

    def student(self, row: Row, roster: Roster) -> Person | None:
        """Whom a row of the roster describes, if anyone."""
        parts = (
            first(row, "first_name", "firstname"),
            first(row, "last_name", "lastname", "surname"),
        )
        name = tidy(first(row, "student", "full_name", "name") or " ".join(parts))
        sid, email = self._school_ids(row)
        own = re.sub(r"^\D*", "", row.get(self.id_column, ""))  # Moodle writes "Participant 2001"
        ids = {self.name: own, "sid": sid, "email" if "@" in email else "login": email}
        is_student = (name or own) and fold(name) not in self.no_students
        return Person(name or own, ids, enrolled=True) if is_student else None

    def _school_ids(self, row: Row) -> tuple[str, str]:
        sid = first(row, "sid", "sis_user_id", "id_number", "" if self.id_column else "id")
        return sid, first(row, "email", "email_address", "sis_login_id")

    def grades(self, roster: Roster, points: Mapping[Person, float]) -> Iterator[list[Entry]]:
        """The table that the platform imports. Ids go back exactly as they came."""
        yield ["Full name", "ID number", "Email address", roster.column]
        for person, mark in points.items():
            yield [guarded(person.name), *self._school_ids(roster.rows[person]), mark]

    def feedback_file(self, person: Person, file: str, page: bytes, texts: list[str]) -> Feedback:
        """The feedback on `file`, in a form to upload. It is given as HTML and as Markdown."""
        return None
