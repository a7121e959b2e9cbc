"""Make an assignment: write the key, and let nbgrader strip it down to the student's notebook."""

import contextlib
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader import preprocessors

from booktools.course.assignments.history import answers_to, keep_a_copy, read_history
from booktools.course.assignments.key import METADATA, START, Key, grade_id
from booktools.course.folder import FORMAT, Assignment, CourseError, digest, write, write_json
from booktools.exercises.cells import (
    HOW_TO_ANSWER,
    KERNELSPEC,
    WRITE_HERE,
    Convert,
    check_call,
    feedback_call,
    question_text,
    start_cell,
    within,
)
from booktools.exercises.model import Exercise
from booktools.exercises.variant import Variant
from booktools.exercises.verify import draw, verify, verify_variant
from booktools.myst.syntax import Place
from booktools.notebooks.book import Book
from booktools.notebooks.library import how_to_install
from booktools.notebooks.markdown import Converter
from booktools.project import ROOT
from booktools.site.repository import find_repository

_PRIVATE = (
    b"# Keys and grades must not reach a public repository.\n/course.json\n/source/\n/grades/\n"
)
_INSTRUCTIONS = """\
This assignment is worth {points} points, and should take about {minutes} minutes. It goes with \
the book *{book}*, to which the numbers of chapters and equations refer. The values in its \
questions may differ from the book's.

{install}

Write each answer in the cell provided, and keep the names that it comes with. You may add cells. \
A check cell says whether an answer is right; a function is also graded on further inputs. \
Before you hand in, restart the kernel and run all cells, since that is how your work is graded.

Assignment code: `{code}`"""


def _marked(cell: NotebookNode, name: str, **nbgrader: Any) -> NotebookNode:
    flags = {"grade": False, "solution": False, "task": False, "locked": "solution" not in nbgrader}
    cell.id = digest(name)
    cell.metadata["nbgrader"] = {"schema_version": 3, "grade_id": name, **flags, **nbgrader}
    return cell


def _points(points: float) -> str:
    return f"{round(points, 2):g} point{'' if points == 1 else 's'}"


def _check_cell(variant: Variant, answer: str, points: float) -> NotebookNode:
    expected = [
        f"# {check.value} = {' '.join(str(np.asarray(value).tolist()).split())}"
        for check, value in zip(variant.exercise.checks, variant.expected, strict=True)
        if check.answer == answer
    ]
    lines = [
        f"# Run this cell to check `{answer}` ({_points(points)}).",
        check_call(variant.exercise.id, answer),
        "### BEGIN HIDDEN TESTS",
        *expected,
        feedback_call("require", variant.token(hidden=True, answer=answer)),
        "### END HIDDEN TESTS",
    ]
    cell = new_code_cell(within(variant.exercise.id, "\n".join(lines)))
    return _marked(cell, grade_id(variant.exercise.id, "check", answer), grade=True, points=points)


def _scheme(variant: Variant, convert: Convert) -> str:
    text = f"**Solution**\n\n{convert(variant.worked.solution)}"
    if rubric := variant.worked.rubric:
        items = "\n".join(f"- ({_points(c.points)}) {convert(c.text)}" for c in rubric)
        text += f"\n\n**Rubric**\n\n{items}"
    return f"=== BEGIN MARK SCHEME ===\n\n{text}\n\n=== END MARK SCHEME ==="


def _cells(variant: Variant, number: int, converter: Converter, hints: bool) -> list[NotebookNode]:
    exercise, name = variant.exercise, variant.exercise.id
    convert = partial(converter.convert, place=Place(f"exercise {name}"))
    heading = f"## {number}. {exercise.title} ({_points(exercise.points)})"
    question = new_markdown_cell(question_text(variant, heading, convert, hint=hints))
    cells = [_marked(question, grade_id(name, "question"))]
    if exercise.stub:
        code = f"{variant.stub}\n\n### BEGIN SOLUTION\n{variant.answer_code}\n### END SOLUTION"
        given, answer = (new_code_cell(within(name, part)) for part in (variant.setup, code))
        cells.append(_marked(given, grade_id(name, "setup")))
        cells.append(_marked(answer, grade_id(name, "code"), solution=True))
    answers = exercise.answers
    cells += [_check_cell(variant, a, exercise.checked_points / len(answers)) for a in answers]
    if points := exercise.manual_points:
        text = f"**Written answer** ({_points(points)})\n\n=== BEGIN SOLUTION ===\n"
        written = new_markdown_cell(f"{text}The mark scheme follows.\n=== END SOLUTION ===")
        options = {"solution": True, "grade": True, "points": points}
        cells.append(_marked(written, grade_id(name, "written"), **options))
    scheme = new_markdown_cell(_scheme(variant, convert))
    return [*cells, _marked(scheme, grade_id(name, "scheme"), task=True, points=0)]


def _release(key: NotebookNode) -> NotebookNode:
    notebook = nbformat.from_dict(key)  # a deep copy
    for step in (
        preprocessors.LockCells(),
        preprocessors.ClearSolutions(code_stub={"python": ""}, text_stub=WRITE_HERE),
        preprocessors.ClearHiddenTests(),
        preprocessors.ClearMarkScheme(),
        preprocessors.ComputeChecksums(),
    ):
        for cell in notebook.cells:
            cell.source = cell.source.strip()
        notebook, _ = step.preprocess(notebook, {})
    return notebook


def _variant(exercise: Exercise, seed: str, earlier: Key | None) -> Variant:
    """The exercise with the numbers that students already have, if it still allows them."""
    values = question.values if earlier and (question := earlier.question(exercise.id)) else {}
    allowed = {p.name: p.others for p in exercise.parameters}
    if values and values.keys() == allowed.keys() and all(values[n] in allowed[n] for n in values):
        return Variant(exercise, values)
    return draw(exercise, seed)


def check(exercise: Exercise) -> None:
    """Raise an error unless the exercise behaves as it declares, and can go in a notebook."""
    verify(exercise, "012")
    _cells(Variant.of_book(exercise), 1, Converter(Book()), hints=True)
    print(f"ok  {exercise.id}: {exercise.points} points, {exercise.manual_points} by hand")


def _print_consequences(assignment: Assignment, before: Key) -> None:
    """Tell the instructor how the new key will grade the copies that students have."""
    key = read_history(assignment)
    print(f"Copies handed out earlier stay gradable. Their keys: {assignment.history}")
    for question in (q for q in before.questions if not key.question(q.id)):
        print(f"{question.id} no longer counts.")
    for question in key.questions:
        if (asked := before.question(question.id)) is None:
            print(f"{question.id} is not in those copies; mark it by hand for them.")
        elif answers_to(asked, key)[0] is not question:
            print(f"{question.id} has new numbers or names; they keep their old tests.")
    if (assignment.grades / "grades.csv").exists():
        print(f"To see which scores will change: correct {assignment.name}")


def make(
    assignment: Assignment,
    exercises: Sequence[Exercise],
    *,
    seed: str | None = None,
    hints: bool = True,
    force: bool = False,
    root: Path = ROOT,
) -> None:
    """Write the key and the student's notebook, and start the course folder if it is new."""
    for path in (assignment.key, assignment.release):
        if path.exists() and not force:
            raise CourseError(f"{path} exists; choose another name, or replace it with --force.")
    seed = assignment.choose_seed(seed)
    earlier = None
    with contextlib.suppress(CourseError):  # there is none, or it is damaged
        earlier = read_history(assignment)
    variants = [_variant(exercise, seed, earlier) for exercise in exercises]
    for variant in variants:
        verify_variant(variant)
    book = Book(root)
    converter = Converter(book)
    code = digest(str([assignment.name, *((v.exercise.id, v.values) for v in variants)]))
    points = sum(exercise.points for exercise in exercises)
    instructions = _INSTRUCTIONS.format(
        points=points,
        minutes=sum(exercise.minutes for exercise in exercises),
        book=book.title,
        install=how_to_install(getattr(find_repository(root), "url", None)),
        code=code,
    )
    cells = [_marked(new_markdown_cell(f"# {assignment.name}\n\n{instructions}"), "title")]
    if any(exercise.stub for exercise in exercises):
        cells.append(_marked(new_markdown_cell(HOW_TO_ANSWER), "how_to_answer"))
        cells.append(_marked(start_cell(variants), START))
    for number, variant in enumerate(variants, 1):
        cells += _cells(variant, number, converter, hints=hints)
    if references := converter.citations.reference_list():
        cells.append(_marked(new_markdown_cell(references), "references"))
    metadata = {
        "kernelspec": KERNELSPEC,
        METADATA: {"format": FORMAT, "assignment": assignment.name, "code": code},
    }
    key = new_notebook(cells=cells, metadata=metadata)
    release = _release(key)
    key.metadata[METADATA].update(
        icl_lib=version("icl-lib"),
        exercises=[[exercise.id, exercise.title] for exercise in exercises],
        values={variant.exercise.id: variant.values for variant in variants},
        released={cell.metadata.nbgrader.grade_id: cell.source for cell in release.cells},
    )
    release.cells = [cell for cell in release.cells if cell.source]
    if not assignment.settings.exists():
        write_json(assignment.settings, {"seed": seed})
        if not (ignore := assignment.course / ".gitignore").exists():
            write(ignore, _PRIVATE)
    files = {assignment.key: nbformat.writes(key), assignment.release: nbformat.writes(release)}
    if changed := any(p.exists() and p.read_bytes() != text.encode() for p, text in files.items()):
        keep_a_copy(assignment)
    for path, text in files.items():
        write(path, text.encode())
    print(
        f"{points} points, of which {sum(e.manual_points for e in exercises)} are marked by hand."
    )
    print(f"Give students: {assignment.release}\nKeep private:  {assignment.key}")
    if earlier and changed:
        _print_consequences(assignment, earlier)
