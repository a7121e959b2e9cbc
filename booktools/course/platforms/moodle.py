"""Moodle: its download of submissions, its grading worksheet, and what it takes back."""

import re
from collections.abc import Iterator, Mapping

from booktools.course.folder import CourseError
from booktools.course.people import Person, fold
from booktools.course.platforms.archives import Listing
from booktools.course.platforms.plain import Claim, Feedback, Platform, Roster, letters
from booktools.course.sheets import Entry, Row, guarded

_PREFIX = re.compile(r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_[a-z]+_?")
_MODIFIED = "last_modified_(grade)"


def _people(name: str, number: str, rows: Mapping[Person, Row]) -> list[Person]:
    """A group's folder looks like a student's, but its number is the group's own."""
    groups = {person: fold(row["group"]) for person, row in rows.items() if row.get("group")}
    if members := [person for person, group in groups.items() if group == fold(name)]:
        return [Person(member.name, member.ids) for member in members]
    if groups and not any(p.id == number and fold(p.name) in fold(name) for p in rows):
        number = ""  # a group that has been renamed since
    return [Person(name, {"moodle": number})]


class Moodle(Platform):
    name, id_column, headers = "moodle", "identifier", (["identifier", _MODIFIED],)
    advice = (
        "Upload them in this order. If Moodle already has a grade or feedback for anyone, let the",
        "import update records that were modified more recently, or it skips those students.",
    )

    def owners(self, listing: Listing, roster: Roster | None) -> dict[str, list[Claim]]:
        rows = roster.rows if roster and roster.platform is self else {}
        return {
            top: [(p, top[match.end() :], 0) for p in _people(match["name"], match["id"], rows)]
            for top in {path.parts[0] for path in listing}
            if (match := _PREFIX.match(top))
        }

    def keep_groups(self, roster: Roster, earlier: Mapping[str, str]) -> dict[str, str]:
        """Put students back in the groups with which they handed in."""
        for person, row in roster.rows.items():
            if (group := earlier.get(person.id)) and group != row.get("group"):
                row["group"] = group
                print(
                    f"{person.name} keeps the work of the group {group}, as in the first roster. "
                    "To follow the new one, name the downloads again with --forget."
                )
        return {person.id: row["group"] for person, row in roster.rows.items() if row.get("group")}

    def student(self, row: Row, roster: Roster) -> Person | None:
        if "maximum_grade" not in row:
            raise CourseError(
                f"{roster.path} has no maximum grade, so Moodle grades this assignment on a scale "
                'or not at all; set its grade type to "Point", and download the worksheet again.'
            )
        if person := super().student(row, roster):
            roster.set_maximum(row["maximum_grade"])
            late = re.search(r"\d[\w ]* late\b", row.get("status", ""))
            person.late = late[0] if late else ""
        return person

    def grades(self, roster: Roster, points: Mapping[Person, float]) -> Iterator[list[Entry]]:
        yield ["Identifier", "Full name", "Grade", "Last modified (grade)"]
        for person, mark in points.items():
            # Moodle would skip a grade above the maximum.
            row, capped = roster.rows[person], min(mark, roster.maximum or mark)
            yield [row["identifier"], guarded(person.name), capped, row[_MODIFIED].strip("-")]

    def feedback_file(self, person: Person, file: str, page: bytes, texts: list[str]) -> Feedback:
        # With no roster a group's number looks like a student's id, and the wrong person gets it.
        if not (person.enrolled and (number := person.ids.get("moodle"))):
            return None
        return f"{letters(person)}_{number}_assignsubmission_file_feedback.html", page
