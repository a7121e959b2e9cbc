"""An assignment is corrected after it was handed out, graded and marked."""

import json

import pytest

from booktools.course.folder import CourseError

# The instructor changes their mind: the label noise is not to be included.
NEW_ANSWER = [
    ("noise = rho + residual([c, 1, np.sqrt(2) * c])", "noise = residual([c, 1, np.sqrt(2) * c])"),
    ("assert np.isclose(noise, library)", "pass"),
]


@pytest.fixture
def course(course):
    other = course.solution.replace("rho + ", "")
    course.hand_in(
        {"Ada.ipynb": course.notebook().solve(), "Bo.ipynb": course.notebook().solve(other)}
    )
    course.mark("Ada,even-link,written,2,1.5,\nBo,even-link,written,2,1,\n")
    course.grade()
    assert course.scores() == {"Ada": "5.5/6 complete", "Bo": "3/6 complete"}
    return course


def corrected(course, **options):
    return [" ".join(line.split()) for line in course.command("correct", **options).splitlines()]


def notes(course):
    return "".join(row["notes"] for row in course.rows().values())


@pytest.mark.parametrize(
    ("kept", "scores"),
    [("parabola", ["4/4", "2/4"]), ("even-link", ["1.5/2", "1/2"])],
)
def test_a_dropped_question_gives_a_regrade(course, kept, scores):
    course.remake(names=[kept])
    course.grade()
    assert list(course.scores().values()) == [f"{score} complete" for score in scores]
    assert "was withdrawn" in course.page("feedback/Ada")
    assert notes(course) == ""


def test_a_corrected_solution_is_shown_first_and_both_answers_can_be_accepted(course):
    key, before = course.assignment.key.read_bytes(), (course.out / "grades.csv").read_bytes()
    course.remake(*NEW_ANSWER)
    assert (course.assignment.history / "key-1.ipynb").read_bytes() == key
    assert corrected(course)[:2] == [
        "Ada 5.5 of 6 -> 3.5 of 6 complete",
        "Bo 3 of 6 -> 5 of 6 complete",
    ]
    assert corrected(course, accept_both="parabola")[1] == "Bo 3 of 6 -> 5 of 6 complete"
    assert (course.out / "grades.csv").read_bytes() == before
    course.grade()
    assert course.scores() == {"Ada": "3.5/6 complete", "Bo": "5/6 complete"}
    assert notes(course) == ""
    corrected(course, accept_both="parabola", apply=True)
    course.grade()
    assert course.scores() == {"Ada": "5.5/6 complete", "Bo": "5/6 complete"}


def test_a_question_is_voided_and_restored(course):
    corrected(course, void="even-link", apply=True)
    course.grade()
    assert course.scores() == {"Ada": "4/4 complete", "Bo": "2/4 complete"}
    for changes, message in [
        ({"void": "parabola"}, "would void all"),
        ({"void": "parabol"}, "hw1 has parabola"),
        ({"accept_both": "parabola"}, "only one answer"),
    ]:
        with pytest.raises(CourseError, match=message):
            corrected(course, **changes)
    corrected(course, undo="even-link", apply=True)
    assert course.scores() == {"Ada": "5.5/6 complete", "Bo": "3/6 complete"}


def test_a_rewording_changes_nothing_for_any_copy(course):
    course.hand_in({"Idle.ipynb": course.notebook()})
    course.remake(("Show that", "Prove that"), ("A teacher has", "Some teacher has"))
    handout = course.notebook().set("even-link__question", "Reworded again, by hand.")
    handout.save(course.assignment.release)
    course.hand_in({"Later.ipynb": handout})
    course.grade()
    idle = dict.fromkeys(["Idle", "Later"], "0/6 complete")
    assert course.scores() == {"Ada": "5.5/6 complete", "Bo": "3/6 complete", **idle}
    assert notes(course) == ""


@pytest.mark.parametrize(
    "edits",
    [
        [("choices: [0.05, 0.2, 0.3]", "choices: [0.7]")],
        [
            ("noise = ", "floor = "),
            ("- noise", "- floor"),
            ("<<noise", "<<floor"),
            ("(noise,", "(floor,"),
        ],
    ],
    ids=["numbers", "names"],
)
def test_each_copy_is_graded_by_tests_that_fit_it(course, edits, capsys):
    typed = course.notebook().solve(course.solution.replace("rho + 3 * c * c", "7.05"))
    course.remake(*edits)
    assert "keep their old tests" in capsys.readouterr().out
    new = course.notebook().solve(f"{course.solution}\nfloor = noise")
    course.grade(course.hand_in({"Old.ipynb": typed, "New.ipynb": new}))
    assert [course.rows()[name]["parabola"] for name in ("Old", "New")] == ["4", "4"]
    assert "graded by an earlier key" in course.rows()["Old"]["notes"]


def test_a_zero_by_an_earlier_key_that_now_fails_itself_goes_to_a_marker(course):
    course.remake(("choices: [0.05, 0.2, 0.3]", "choices: [0.7]"))
    old = course.assignment.history / "key-1.ipynb"  # as if the library now gave other values
    old.write_text(old.read_text("utf-8").replace("c = 1.5", "c = 1.6"), "utf-8")
    assert "the key itself fails parabola" in course.grade()
    assert course.scores()["Ada"] == "3.5/6 to mark"


def test_a_question_that_a_copy_lacks_is_left_to_a_person(course):
    course.remake(names=["even-link"])
    course.hand_in({"Cy.ipynb": course.notebook()})
    course.remake()
    course.grade()
    assert course.scores()["Cy"] == "0/6 to mark"
    assert course.rows("marks.csv")["Cy"]["part"] == "code"


def test_a_mark_is_not_carried_over_to_other_points(course):
    course.remake(("- (1) Uses the symmetry", "- (3) Uses the symmetry"))
    with pytest.raises(
        CourseError, match="line 2: the mark is out of 2, and this part is now worth 4"
    ):
        course.grade()


def test_marks_alone_never_complete_a_notebook_that_did_not_run(course):
    stranger = json.loads(bytes(course.notebook().solve().delete("title")))
    stranger["metadata"]["icl_course"]["code"] = "another"
    course.grade(course.hand_in({"Ada.ipynb": json.dumps(stranger).encode()}))
    assert course.scores()["Ada"] == "1.5/6 to mark"


def test_a_mark_for_code_is_questioned_when_the_tests_change_their_verdict(course):
    course.mark("Bo,parabola,code,4,2,The tests are right.")
    course.grade()
    course.remake(*NEW_ANSWER)
    course.command("correct", apply=True)
    assert "parabola: the answer or its test has changed since it was marked" in notes(course)
    assert course.rows()["Bo"]["status"] == "to mark"


def test_a_ruling_can_be_undone_after_its_question_was_dropped(course):
    course.command("correct", void="even-link", apply=True)
    course.remake(names=["parabola"])
    course.command("correct", undo="even-link", apply=True)
    assert "Ruling" not in course.grade()
