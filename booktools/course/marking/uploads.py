"""The files for a platform to import. They hold only complete grades, and so change no others."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from booktools.course import sheets
from booktools.course.marking.grades import Grade
from booktools.course.marking.pages import feedback_texts
from booktools.course.platforms import PLATFORMS
from booktools.course.platforms.archives import zipped
from booktools.course.platforms.plain import Roster


def upload_files(
    grades: Sequence[Grade], pages: Mapping[Grade, bytes], roster: Roster | None, folder: Path
) -> tuple[dict[str, bytes], str]:
    """The files by their names, and what to tell the instructor. `pages` has the feedback."""
    complete = [grade for grade in grades if grade.status == "complete"]
    files, lines, advice = {}, [f"\nTo upload, in {folder}:"], []

    def add(name: str, content: bytes, held: Collection[Grade]) -> None:
        files[name], missing = content, defaultdict(list)
        lines.append(f"{len(files)}. {name} holds {len(held)} of {len(grades)} students.")
        for grade in (grade for grade in grades if grade not in held):
            cause = "not on the roster" if roster and not grade.person.enrolled else "send by hand"
            missing[cause if grade in complete else grade.status].append(grade.student)
        lines.extend(f"   Missing ({cause}): {'; '.join(who)}" for cause, who in missing.items())

    if roster:  # the grades go first, since Moodle skips a grade if feedback came before it
        listed, possible = [g for g in complete if g.person.enrolled], grades[0].key.points
        out_of = roster.maximum = roster.maximum or possible
        points = {g.person: round((g.total or 0) * out_of / possible, 2) for g in listed}
        table = roster.platform.grades(roster, points)
        add(f"{roster.platform.name}-grades.csv", sheets.encode(table), listed)
        advice = [f"The upload gives {roster.column!r} marks out of {out_of:g}."]
        advice += roster.platform.advice
    feedback = {grade: (pages[grade], feedback_texts(grade)) for grade in complete}
    for platform in PLATFORMS:
        own = {
            grade: file
            for grade, forms in feedback.items()
            if (file := platform.feedback_file(grade.person, grade.submission.file, *forms))
        }
        if own:
            add(f"{platform.name}-feedback.zip", zipped(dict(own.values())), own)
    otherwise = "For files to upload, name the gradebook with --roster."
    return files, "\n".join([*lines, *advice]) if files else otherwise
