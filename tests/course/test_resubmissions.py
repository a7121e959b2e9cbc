"""Work that arrives twice, in several downloads, or after it was marked."""

import pytest

from booktools.course.folder import CourseError

CHANGED = "has changed since it was marked"


def notes(course, student="Ada"):
    return course.rows()[student]["notes"]


@pytest.fixture
def marked(course):
    """Ada's proof was shown to a marker, who has entered a zero. No grading has read it yet."""
    course.grade(course.hand_in({"Ada/hw1.ipynb": course.notebook().solve(text="No idea.")}))
    course.mark("Ada,even-link,written,2,0,")
    return course


def test_a_mark_belongs_to_the_work_that_the_marker_saw(marked):
    better = marked.hand_in({"Ada.ipynb": marked.notebook().solve()}, "second.zip")
    for _ in range(2):
        assert "Marks to look at again, as the work has changed: Ada." in marked.grade(better)
        assert CHANGED in notes(marked)
        assert CHANGED in marked.page()
        assert "Look again at work that has changed: Ada." in marked.page()
    marked.mark("Ada,even-link,written,2,2,")
    marked.grade(better)
    assert CHANGED not in notes(marked)


@pytest.mark.parametrize(("row", "total"), [("2,", "6"), ("0,Read again.", "4")])
def test_a_mark_for_earlier_work_is_not_uploaded_until_a_marker_has_looked(marked, row, total):
    (roster := marked.handed_in.with_name("roster.csv")).write_text("Name\nAda\n")
    better = marked.hand_in({"Ada.ipynb": marked.notebook().solve()}, "second.zip")
    upload = marked.out / "upload" / "gradebook-grades.csv"
    assert "Missing (to mark): Ada" in marked.grade(better, roster=roster)
    assert marked.scores() == {"Ada": "4/6 to mark"}
    assert "0 left to mark, and 1 to look at again." in marked.page()
    assert "Ada" not in upload.read_text("utf-8")
    assert "4 of 6 points</b> so far" in marked.page("feedback/Ada")
    marked.mark(f"Ada,even-link,written,2,{row}")
    marked.command("grade")
    assert f"Ada,,,{total}" in upload.read_text("utf-8")


@pytest.mark.parametrize(
    ("sheet", "status"), [("marks_kim.csv", "to mark"), ("marks.csv", "complete")]
)
def test_an_assistants_sheet_may_come_back_after_a_resubmission(course, sheet, status):
    first = {f"{name}.ipynb": course.notebook().solve(text="No idea.") for name in ("Ada", "Bo")}
    course.grade(course.hand_in(first))
    course.grade(course.hand_in({"Ada.ipynb": course.notebook().solve()}, "second.zip"))
    course.command("grade")
    course.mark("Ada,even-link,written,2,0,\nBo,even-link,written,2,0,", sheet)
    for _ in range(2):
        course.command("grade")
        assert course.scores() == {"Ada": f"4/6 {status}", "Bo": "4/6 complete"}
    course.mark("Ada,even-link,written,2,2,\nBo,even-link,written,2,0,", sheet)
    course.command("grade")
    assert course.scores()["Ada"] == "6/6 complete"


def test_an_assistant_can_mark_a_first_answer_that_came_late(course):
    course.grade(course.hand_in({"Ada.ipynb": course.notebook()}))
    course.grade(course.hand_in({"Ada.ipynb": course.notebook().solve()}, "second.zip"))
    course.mark("Ada,even-link,written,2,2,", "marks_kim.csv")
    course.command("grade")
    assert course.scores() == {"Ada": "6/6 complete"}


def test_a_new_proof_is_noticed_in_a_notebook_that_is_not_graded(marked):
    marked.grade()
    marked.grade(marked.hand_in({"Ada/v2.ipynb": marked.notebook().solve("noise = 0")}))
    assert "hw1.ipynb scores best" in notes(marked)
    assert CHANGED in notes(marked)


def test_a_new_proof_is_noticed_away_from_its_question(course):
    notebook = course.notebook().set("__code", course.solution).add("title", "Sorry.", "markdown")
    course.mark("Ada,even-link,written,2,0,")
    course.grade(course.hand_in({"Ada.ipynb": notebook}))
    course.grade(course.hand_in({"Ada.ipynb": notebook.add("title", "By symmetry.", "markdown")}))
    assert CHANGED in notes(course)


def test_a_new_answer_to_another_question_leaves_a_mark_alone(marked):
    other_code = marked.notebook().solve(f"{marked.solution} + 0", "No idea.")
    marked.grade(marked.hand_in({"Ada.ipynb": other_code}, "second.zip"))
    assert CHANGED not in notes(marked)


def test_the_note_outlasts_a_roster_that_spells_the_name_otherwise(marked, tmp_path):
    better = marked.hand_in({"Ada.ipynb": marked.notebook().solve()}, "second.zip")
    marked.grade(better)
    (tmp_path / "roster.csv").write_text("Name\nADA\n")
    marked.grade(better, roster=tmp_path / "roster.csv")
    assert CHANGED in notes(marked, "ADA")


def test_a_folder_that_is_used_again_loses_no_resubmission(course):
    first = course.hand_in({"Ada.ipynb": course.notebook().set("__code", "noise = 0")}, "first.zip")
    right = course.notebook().set("__code", course.solution)
    late = course.hand_in({"Ada.ipynb": right}, "late")
    course.grade(first, late)
    (late / "Ada.ipynb").rename(late / "Cy.ipynb")
    assert "That folder has changed" in course.command("grade")
    with pytest.raises(CourseError, match=r"no longer has Ada\.ipynb.*a new name"):
        course.grade(late)
    course.grade(late.rename(late.with_name("later")))
    assert course.scores() == {"Ada": "4/6 complete", "Cy": "4/6 complete"}


def test_work_that_is_overwritten_in_its_folder_is_not_dropped_unasked(course):
    folder = course.hand_in({"Ada.ipynb": course.notebook().set("__code", course.solution)})
    course.grade()
    course.hand_in({"Ada.ipynb": course.notebook()})
    with pytest.raises(CourseError, match=r"Ada had a row.*no work for this.*give it a new name"):
        course.grade()
    course.grade(folder.rename(folder.with_name("new name")))
    assert course.scores() == {"Ada": "4/6 complete"}


def test_a_new_script_is_noticed_like_a_new_notebook(course):
    course.mark("Ada,even-link,written,2,0,")
    course.grade(course.hand_in({"Ada.py": b"# No idea."}))
    course.grade(course.hand_in({"Ada.py": b"# By symmetry."}))
    assert CHANGED in notes(course)


def test_the_same_scan_under_a_new_name_from_canvas_is_no_change(course):
    course.mark("ada,even-link,written,2,1,")
    for tag in ("_LATE", ""):
        files = {
            f"ada{tag}_1001_50_hw1.ipynb": course.notebook(),
            f"ada{tag}_1001_51_a.pdf": b"%PDF",
        }
        course.grade(course.hand_in(files, f"all{tag}.zip"))
    assert (notes(course, "ada"), course.rows()["ada"]["other_files"]) == ("", "a.pdf")


def test_work_that_arrives_with_its_mark_is_no_change(course, tmp_path):
    (tmp_path / "roster.csv").write_text("Name\nAda\nBo\n")
    course.grade(course.hand_in({"Bo.ipynb": course.notebook()}), roster=tmp_path / "roster.csv")
    course.mark("Ada,even-link,written,2,2,")
    course.grade(course.hand_in({"Ada.ipynb": course.notebook().solve()}, "late"))
    assert (course.scores()["Ada"], notes(course)) == ("6/6 complete", "")


def test_a_student_is_followed_by_their_id_through_a_change_of_name(course, tmp_path):
    def grade(name, text):
        (tmp_path / "roster.csv").write_text(f"Name,ID\n{name},71\nLei Chen,72\n")
        course.hand_in({"71.ipynb": course.notebook().solve(text=text)})
        course.grade(roster=tmp_path / "roster.csv")

    grade("Wei Chen", "No idea.")
    sheet = "student,exercise,part,mark,id\nWei Chen,even-link,written,0,71\n"
    (course.out / "marks.csv").write_text(sheet)
    grade("Vivian Chen", "By symmetry.")
    assert CHANGED in notes(course, "Vivian Chen")


def test_a_file_may_move_from_one_folder_to_another(course):
    on_time = course.hand_in(dict.fromkeys(["Ada.ipynb", "Bo.ipynb"], course.notebook()))
    late = course.hand_in({"Cy.ipynb": course.notebook()}, "late")
    course.grade(on_time, late)
    (on_time / "Bo.ipynb").rename(late / "Bo.ipynb")
    assert "Graded 3 of 3" in course.grade(on_time, late)


def test_downloading_everything_again_does_not_make_old_work_the_latest(course):
    old, new = (course.notebook().solve(text=text) for text in ("A draft", "The proof"))
    course.grade(
        course.hand_in({"Ada.ipynb": old}, "first.zip"),
        course.hand_in({"Ada/by mail.ipynb": new}, "mail"),
        course.hand_in({"Ada.ipynb": old, "Bo.ipynb": old}, "again.zip"),
    )
    assert "The proof" in course.page("feedback/Ada")


def test_a_platforms_own_numbers_outrank_the_order_of_the_downloads(course):
    old, new = (course.notebook().solve(text=text) for text in ("A draft", "The proof"))
    course.grade(
        course.hand_in({"ada_1001_5009_hw1.ipynb": new}, "submissions (1).zip"),
        course.hand_in({"ada_1001_5001_hw1.ipynb": old}, "submissions.zip"),
    )
    assert "The proof" in course.page("feedback/ada")


def test_two_scans_of_one_name_both_reach_the_marker(course):
    course.grade(
        course.hand_in({"Ada/hw1.ipynb": course.notebook(), "Ada/scan.pdf": b"page one"}),
        course.hand_in({"Ada/scan.pdf": b"page two"}, "late"),
    )
    assert course.rows()["Ada"]["other_files"] == "scan.pdf; earlier/scan.pdf"
    copies = {path.name: path.read_bytes() for path in course.out.glob("files/*/*")}
    assert copies == {"scan.pdf": b"page two", "earlier_scan.pdf": b"page one"}
