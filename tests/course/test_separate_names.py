"""The questions of a handout have their own names, and that costs no student a point."""

import json

import pytest

from booktools.course.assignments.cells import cells_of
from booktools.course.assignments.choosing import choose
from booktools.course.assignments.key import read_key
from booktools.course.assignments.making import make
from booktools.course.folder import Assignment
from booktools.course.running import kernel
from booktools.course.running.confinement import Confinement
from booktools.course.running.scoring import score
from booktools.course.running.submissions import Submission
from booktools.exercises.loader import load
from booktools.exercises.verify import draw
from tests.course.stand_in import run_here

FIRST, SECOND = "taylor-slope-flaw", "leaky-relu-noise"  # both have an answer called a1
ONE, TWO = (draw(load(name), "1").answer_code for name in (FIRST, SECOND))
IN_ONE, IN_TWO = f"%%exercise {FIRST}\n", f"%%exercise {SECOND}\n"


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    assignment = Assignment(tmp_path_factory.mktemp("course"), "hw1")
    make(assignment, choose([FIRST, SECOND]), seed="1")
    return assignment


def answered(assignment, first, second):
    """The handout, with each answer's cell replaced by the first of a list, and the rest added."""
    notebook, cells = json.loads(assignment.release.read_text("utf-8")), []
    for cell in notebook["cells"]:
        name = cell["metadata"]["nbgrader"]["grade_id"]
        own, *added = {f"{FIRST}__code": first, f"{SECOND}__code": second}.get(name, [None])
        cells.append(cell | {"source": own or "".join(cell["source"])})
        cells += [{"cell_type": "code", "source": source} for source in added]
    return notebook | {"cells": cells}


def code_of(notebook):
    return [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"]


def test_the_handout_runs_and_an_answer_stays_right_after_the_next_question(assignment):
    blank = code_of(answered(assignment, [None], [None]))
    done = code_of(answered(assignment, [IN_ONE + ONE], [IN_TWO + TWO]))
    checks = [source for source in done if "check_answers" in source]
    outcomes = kernel.run(blank + done + checks, 300, {}, Confinement())
    assert sum("not answered yet" in outcome.text for outcome in outcomes) == len(checks) > 2
    assert {outcome.text[0] for outcome in outcomes[-len(checks) :]} == {"✓"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([IN_ONE + ONE + "\nfloat = None"], [IN_TWO + TWO + "\na1 = float(a1)"]),
        ([IN_ONE + ONE, "a1 = 0  # outside the exercise"], [IN_TWO + TWO]),
        ([ONE], [IN_ONE + TWO]),
        ([f"# Question 1\n{IN_ONE}{ONE}"], [None, f"import math\n{IN_TWO}{TWO}"]),
    ],
    ids=["a clash", "an experiment", "no line and a wrong one", "something above the line"],
)
def test_right_answers_earn_every_point(assignment, first, second):
    key = read_key(assignment)
    submission = Submission(cells=cells_of(answered(assignment, first, second), key))
    result = score(submission, key, {}, run_here)
    assert {a.message for each in result.responses.values() for a in each.answers} == {"correct."}
