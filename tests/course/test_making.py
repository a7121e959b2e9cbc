"""Listing exercises and making an assignment."""

import json
import sys
from functools import partial

import nbformat
import pytest

from booktools.course import __main__ as command
from booktools.course.assignments import making
from booktools.course.assignments.choosing import choose, listing
from booktools.course.assignments.key import read_key
from booktools.course.assignments.making import make
from booktools.course.folder import Assignment, CourseError
from booktools.notebooks.book import Book


def test_exercises_are_chosen_by_id_chapter_or_number_and_never_twice(small_book):
    assert [e.id for e in choose(["even-link", "one", "1"], small_book)] == [
        "even-link",
        "parabola",
    ]
    with pytest.raises(CourseError, match="did you mean parabola"):
        choose(["parabol"], small_book)


def test_the_list_gives_kind_difficulty_time_and_points(small_book):
    lines = [" ".join(line.split()) for line in listing([], small_book).splitlines()]
    assert "Chapter 1: one" in lines
    assert "parabola code easy 10 4 - The noise of an offset parabola" in lines


def test_the_students_notebook_has_points_stubs_and_checks_only(course):
    notebook = nbformat.read(course.assignment.release, as_version=4)
    nbformat.validate(notebook)
    assert notebook.metadata.icl_course.format == 1
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    assert max(map(len, code[1:])) < 300  # the sealed checks are in the first cell
    text, key = (p.read_text("utf-8") for p in (course.assignment.release, course.assignment.key))
    for shown in ("worth 6 points", "(4 points)", "g + 1.5", "c = 1.5", "Hint", "icl-lib.zip"):
        assert shown in text
    for secret in ("np.square", "7.05", "Schwarz", "Rubric", "-1.0, 0.5", "require(", "BEGIN"):
        assert secret in key
        assert secret not in text


def test_nothing_is_overwritten_unasked(course):
    exercises, before = choose(["parabola"], course.book), course.assignment.key.read_bytes()
    with pytest.raises(CourseError, match="--force"):
        make(course.assignment, exercises, root=course.book)
    with pytest.raises(CourseError, match="has another"):
        make(course.assignment, exercises, seed="2", force=True, root=course.book)
    assert course.assignment.key.read_bytes() == before
    make(course.assignment, exercises, hints=False, force=True, root=course.book)
    text = course.assignment.release.read_text("utf-8")
    assert "c = 1.5" in text  # the course remembers its seed
    assert "Hint" not in text


def test_an_exercise_of_your_own_is_checked_and_assigned(course, tmp_path, capsys, monkeypatch):
    # The real book is slow to read, and these exercises do not refer to it.
    monkeypatch.setattr(command, "choose", partial(choose, root=course.book))
    monkeypatch.setattr(making, "Book", lambda *_: Book(course.book))
    own = tmp_path / "my folder" / "my-own.md"
    own.parent.mkdir()
    text = (course.book / "book" / "exercises" / "parabola.md").read_text("utf-8")
    own.write_text(text, "utf-8-sig", newline="\r\n")
    command.main(["check", str(own)])
    command.main(["make", "hw2", str(own), "--course", str(course.assignment.course)])
    assert "ok  my-own: 4 points" in capsys.readouterr().out
    assert read_key(Assignment(course.assignment.course, "hw2")).question("my-own").values
    for edit, message in [
        (("noise = ...", "noise = 1"), "the stub must leave noise"),
        (("A teacher", "{ref}`nowhere` A teacher"), "undefined label"),
    ]:
        own.write_text(text.replace(*edit), "utf-8")
        with pytest.raises(SystemExit, match=message):
            command.main(["check", str(own)])
    with pytest.raises(SystemExit, match="there is no file"):
        command.main(["check", "absent.md"])


def test_a_new_course_gets_a_seed_of_its_own(tmp_path):
    assert len({Assignment(tmp_path, "hw1").choose_seed(None) for _ in range(5)}) == 5


def test_a_later_format_or_a_damaged_key_is_refused(course):
    course.assignment.settings.write_text(json.dumps({"format": 2, "seed": "1"}))
    with pytest.raises(CourseError, match="has format 2"):
        course.assignment.choose_seed(None)
    course.assignment.key.write_text("{")
    with pytest.raises(CourseError, match="is damaged"):
        read_key(course.assignment)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["make", "../up", "hermite"], "use letters, digits"),
        (["grade", "hw9", "."], "has no assignment hw9; it has hw1"),
    ],
)
def test_the_command_explains_bad_input(course, arguments, message):
    with pytest.raises(SystemExit, match=message):
        command.main([*arguments, "--course", str(course.assignment.course)])


def test_a_missing_extra_is_explained(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "nbgrader", None)
    monkeypatch.delitem(sys.modules, making.__name__)
    with pytest.raises(SystemExit, match=r"needs nbgrader(.|\n)*\[instructor\]"):
        command.main(["make", "hw1", "hermite", "--course", str(tmp_path)])
