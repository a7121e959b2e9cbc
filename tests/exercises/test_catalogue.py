"""The book's own exercises."""

import re
import shlex
from collections import Counter

import pytest

from booktools.course.assignments.choosing import choose
from booktools.exercises.loader import exercise_ids, load, placements
from booktools.exercises.variant import Variant
from booktools.exercises.verify import verify
from booktools.project import ROOT
from icl_lib.feedback.verdicts import judge


@pytest.mark.parametrize("name", exercise_ids())
def test_the_solution_earns_all_the_stub_none_and_each_mistake_its_message(name):
    verify(load(name), ["a course"])


@pytest.mark.parametrize("name", exercise_ids())
def test_a_reader_meets_no_assertion(name):
    variant = Variant.of_book(load(name))
    shown = [variant.statement, variant.hint, variant.given, variant.stub, variant.worked.solution]
    assert not re.findall(r".*\bassert.*", "\n".join(shown)), "move these to ## Verify"


@pytest.mark.parametrize("name", exercise_ids())
def test_the_code_that_is_never_folded_fits_a_phone(name):
    variant = Variant.of_book(load(name))
    assert not re.findall(r".{51,}", f"{variant.given}\n{variant.stub}")


@pytest.mark.parametrize(
    ("name", "answer", "theory"),
    [
        ("faster-sine", "fitted_slopes", "a1"),
        ("hidden-linear-part", "measured_slopes", "slope"),
        ("longer-test-context", "simulated_risks", "risk"),
        ("louder-teacher", "simulated_factors", "factor"),
    ],
)
def test_the_theory_does_not_earn_the_point_for_a_simulation(name, answer, theory):
    variant = Variant.of_book(load(name))
    solved, token = variant.solved, variant.token(hidden=True, answer=answer)
    for copied in (solved[theory], [solved[theory]] * len(solved[answer])):
        assert judge(solved | {answer: copied}, token)[answer]


def test_each_is_placed_exactly_once():
    placed = Counter(name for names in placements().values() for name in names)
    assert placed == Counter(exercise_ids())


@pytest.mark.parametrize("page", ["book/instructors.md", "docs/instructors.md"])
def test_the_commands_for_instructors_name_real_exercises(page):
    text = (ROOT / page).read_text("utf-8").replace("\\\n", "")
    commands = re.findall(r"^python -m booktools.course make \S+ (.+)$", text, re.MULTILINE)
    assert commands
    for command in commands:
        assert choose(shlex.split(command))


def test_the_problem_sets_state_their_true_time_and_points():
    text = (ROOT / "book" / "instructors.md").read_text("utf-8").replace("\\\n", "")
    pattern = (
        r"About (\d+) minutes; (\d+) points .* and (\d+) marked .*\n+```text\n.* make \S+ (.+)"
    )
    sets = re.findall(pattern, text)
    assert len(sets) == text.count("\n### ") > 0
    for *stated, names in sets:
        figures = [(e.minutes, e.checked_points, e.manual_points) for e in choose(names.split())]
        assert list(map(int, stated)) == list(map(sum, zip(*figures, strict=True))), names
