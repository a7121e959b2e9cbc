"""Find exercises by id or chapter, and list them."""

import difflib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from booktools.course.folder import CourseError
from booktools.exercises.loader import exercise_ids, is_file, load, placements
from booktools.exercises.model import Exercise
from booktools.project import EXERCISES, ROOT, contents


@cache
def _chapters(root: Path) -> list[tuple[str, str, list[str]]]:
    """The number, the name and the exercises of each page that has some. It is slow."""
    numbers = {Path(entry.name).name: entry.chapter for entry in contents(root)}
    return [(numbers[page], page, ids) for page, ids in placements(root).items()]


def _ids(name: str, root: Path) -> list[str]:
    if is_file(name) or name in (known := exercise_ids(root / EXERCISES)):
        return [name]
    if name and (ids := [i for *names, own in _chapters(root) if name in names for i in own]):
        return ids
    close = difflib.get_close_matches(name, [*known, *(page for _, page, _ in _chapters(root))])
    remedy = f"did you mean {' or '.join(close)}?" if close else "`list` shows them all."
    raise CourseError(f"{name!r} is not an exercise or a chapter with exercises; {remedy}")


def choose(names: Sequence[str], root: Path = ROOT) -> list[Exercise]:
    """The exercises that `names` stand for: ids, chapters by name or by number, and files."""
    chosen: dict[str, Exercise] = {}
    for exercise in (load(i, root / EXERCISES) for name in names for i in _ids(name, root)):
        if not (first := chosen.setdefault(exercise.id, exercise)).path.samefile(exercise.path):
            raise CourseError(f"{first.path} and {exercise.path} have one id; name only one.")
    return list(chosen.values())


def listing(names: Sequence[str], root: Path = ROOT) -> str:
    """A table of the named exercises, or of all, by chapter."""
    placed = [name for _, _, ids in _chapters(root) for name in ids]
    chosen = {exercise.id: exercise for exercise in choose(names or placed, root)}
    width = max(map(len, chosen), default=0)
    lines = [f"  {'id':{width}}  kind        difficulty  minutes  checked  by hand  title"]
    for number, page, ids in [*_chapters(root), ("", "Your own", sorted(chosen.keys() - placed))]:
        if exercises := [chosen[name] for name in ids if name in chosen]:
            lines.append(f"\nChapter {number}: {page}" if number else f"\n{page}")
        lines += [
            f"  {e.id:{width}}  {e.kind:10}  {e.difficulty:10}  {e.minutes:7}  "
            f"{e.checked_points or '-':>7}  {e.manual_points or '-':>7}  {e.title}"
            for e in exercises
        ]
    return "\n".join([*lines, "", "'checked' and 'by hand' are points."])
