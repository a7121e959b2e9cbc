"""Canvas: its download of submissions, its gradebook, and what it takes back."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from nbformat.v4 import new_markdown_cell, new_notebook, writes

from booktools.course.folder import CourseError
from booktools.course.people import Person, fold
from booktools.course.platforms.archives import Listing, zipped
from booktools.course.platforms.plain import Claim, Feedback, Platform, Roster, letters
from booktools.course.sheets import Entry, Row, guarded, heading

# A file is called name_id_serial_file. The name keeps its combining marks, which \w leaves out.
_NAME = re.compile(r"(\w|[^\x00-\x7f])+")
_NUMBERS = re.compile(
    r"(?!_20\d\d_[01]?\d_[0-3]?\d(?!\d))"  # a date, as in ada_2026_12_01, is no id
    r"(?=_(?P<late>LATE_|late_)?(?P<id>\d+)_(?:(?P<serial>\d+)_|(?=(text|link)\.html$))(?P<rest>.*))"
)
_COLUMN = re.compile(r"(.+) \(\d+\)")  # how Canvas heads an assignment


def _claim(entry: str, enrolled: set[str]) -> Claim | None:
    readings = [m for m in _NUMBERS.finditer(entry) if _NAME.fullmatch(entry[: m.start()])]
    if not readings:
        return None
    # A name may end in a number, as in team_1_1006_5006_hw1. That number is short, and is no id.
    match = max(readings, key=lambda m: (m["id"] in enrolled, len(m["id"]) > 2))
    person = Person(entry[: match.start()], {"canvas": match["id"]}, "late" * bool(match["late"]))
    # Canvas numbers a file that is uploaded again, and helpers-1.py cannot be imported.
    return person, re.sub(r"-\d+\.py$", ".py", match["rest"]), int(match["serial"] or 0)


class Canvas(Platform):
    name, id_column, headers = "canvas", "id", (["id", "section"],)
    no_students = (*Platform.no_students, "points possible", "test student")

    def owners(self, listing: Listing, roster: Roster | None) -> dict[str, list[Claim]]:
        enrolled = {person.ids.get("canvas", "") for person in roster.rows} if roster else set()
        tops = (path.parts[0] for path in listing)
        claims = {top: [claim] for top in tops if (claim := _claim(top, enrolled))}
        # Plain names such as ada_2026_10_hw1 look like Canvas's, but then people share an "id".
        people = {(person.name, person.id) for [(person, _, _)] in claims.values()}
        return claims if len(people) == len({identifier for _, identifier in people}) else {}

    def column(self, path: Path, titles: Sequence[str], wanted: str, *, must: bool) -> str:
        tidied = (unicodedata.normalize("NFKC", title).strip() for title in titles)
        names = {t: fold(m[1]).replace(" ", "") for t in tidied if (m := _COLUMN.fullmatch(t))}
        same = [t for t in names if t == wanted or names[t] == fold(wanted).replace(" ", "")]
        if len(same) > 1 or (must and not same):
            remedy = f"give --column one of {', '.join(map(repr, same or names))}"
            raise CourseError(f"{path} has no single column {wanted!r}; {remedy}.")
        return same[0] if same else wanted

    def student(self, row: Row, roster: Roster) -> Person | None:
        if fold(row.get("student", "")) == "points possible":
            roster.set_maximum(row.get(heading(roster.column), ""))
        return super().student(row, roster)

    def grades(self, roster: Roster, points: Mapping[Person, float]) -> Iterator[list[Entry]]:
        copied = ["SIS User ID", "SIS Login ID", "Section"]
        yield ["Student", "ID", *copied, roster.column]
        yield ["Points Possible", "", "", "", "", roster.maximum]
        for person, mark in points.items():
            ids = [roster.rows[person].get(heading(title), "") for title in copied]
            yield [guarded(person.name), person.id, *ids, mark]

    def feedback_file(self, person: Person, file: str, page: bytes, texts: list[str]) -> Feedback:
        """Canvas renames it to the name of the student's file, so it must be of the same type."""
        own = PurePosixPath(file.partition("/")[0])
        numbers = re.search(rf"_{person.ids.get('canvas')}_\d+_", own.name)
        if not numbers or (suffix := own.suffix.lower()) not in (".ipynb", ".zip"):
            return None
        name = f"{letters(person)}{numbers[0]}feedback{suffix}"
        if suffix == ".zip":
            return name, zipped({"feedback.html": page})
        cells = [new_markdown_cell(text, id=f"feedback-{i}") for i, text in enumerate(texts)]
        return name, writes(new_notebook(cells=cells)).encode(errors="replace")
