"""Several markers, with sheets of their own."""

from pathlib import Path

import openpyxl
import pytest

from booktools.course.folder import CourseError

HEADER = ["student", "exercise", "part", "mark"]


@pytest.fixture
def course(course):
    notebooks = {name: course.notebook().solve(text=name) for name in ("Ada Lovelace", "Bo")}
    course.hand_in({f"{name}.ipynb": notebook for name, notebook in notebooks.items()})
    course.grade()
    return course


def workbook(path, *rows):
    book = openpyxl.Workbook()
    book.active.append(["The marks are on the next sheet."])
    sheet = book.create_sheet()
    for row in (HEADER, *rows):
        sheet.append(row)
    book.save(path)


def test_every_sheet_is_read_or_named(course):
    workbook(course.out / "marks.xlsx", ["Lovelace, Ada", "even-link", "written", 1.5])
    course.mark("bo,even-link,written,2,2,", "marks_TA2.csv")
    for name in ("Kim.csv", "~$marks.xlsx"):
        (course.out / name).write_text("x")
    printed = course.grade()
    assert course.scores() == {"Ada Lovelace": "5.5/6 complete", "Bo": "6/6 complete"}
    assert "read from marks.csv, marks.xlsx, marks_TA2.csv" in printed
    assert "Kim.csv was not read" in printed
    (course.out / "marks.ods").touch()
    with pytest.raises(CourseError, match="save it as xlsx or CSV"):
        course.grade()


@pytest.mark.parametrize("slot", ["even-link,written", "parabola,code", ",late"])
def test_a_disagreement_is_reported_and_not_settled(course, slot):
    course.mark("Bo,even-link,written,2,1,\n" * ("written" not in slot) + f"Bo,{slot},,1,")
    course.mark(f"BO,{slot},,2,", "marks_TA2.csv")
    assert "(1 in marks.csv, 2 in marks_TA2.csv)" in course.grade()
    assert course.rows()["Bo"]["status"] == "to mark"
    assert "TA2" not in course.page("feedback/Bo")
    course.mark(f"BO,{slot},,1,Agreed", "marks_TA2.csv")
    course.grade()
    assert course.rows()["Bo"]["status"] == "complete"


def test_penalties_and_bonuses_are_rows(course):
    course.mark("Bo,,late,,-1,A day\nBo,,bonus,,0.25,\nBo,penalty,,,0.5,\nAda Lovelace,,late,,6,")
    course.grade()
    assert [(r["total"], r["adjustment"]) for r in course.rows().values()] == [
        ("0", "-6"),
        ("2.75", "-1.25"),
    ]
    assert "Late: -1. A day" in course.page("feedback/Bo")


def test_work_on_paper_counts_and_is_complete_once_all_of_it_is_marked(course):
    course.mark("Cy,even-link,written,2,2,\nAda Lovelaze,even-link,written,2,1,")
    assert "Is this Ada Lovelace, misspelt" in course.grade()
    assert course.scores()["Cy"] == "2/6 to mark"
    course.mark("Cy,even-link,written,2,2,\ncy,parabola,code,4,3,")
    course.grade()
    assert course.scores() == {
        "Ada Lovelace": "4/6 to mark",
        "Bo": "4/6 to mark",
        "Cy": "5/6 complete",
    }


def test_only_the_instructor_hears_of_identical_work(course):
    course.hand_in({"Cy.ipynb": course.notebook().solve(text="Bo ")})
    course.grade()
    notes = [row["notes"] for row in course.rows().values()]
    assert notes == ["", "Identical to the work of Cy.", "Identical to the work of Bo."]
    assert "Identical" not in course.page("feedback/Bo")


def test_the_workbook_is_filled_in_and_never_written_again(course):
    book = openpyxl.load_workbook(path := course.out / "marks.xlsx")
    assert list(book.active.values)[2][:5] == ("Bo", "even-link", "written", 2, None)
    book.active["E3"], book.active["F3"] = 1.5, "Dobře; błąd ở phần b"
    book.save(path)
    saved = path.read_bytes()
    course.hand_in({"=Cy.ipynb": course.notebook().solve()})
    assert "fill in marks.xlsx and marks-2.xlsx" in course.grade()
    assert "Dobře; błąd ở phần b" in course.page("feedback/Bo")
    assert (course.scores()["Bo"], path.read_bytes()) == ("5.5/6 complete", saved)
    [[late]] = openpyxl.load_workbook(course.out / "marks-2.xlsx").active["A2:A2"]
    assert (late.value, late.data_type) == ("=Cy", "s")
    course.grade()
    assert len(list(course.out.glob("*.xlsx"))) == 2


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("Dobře, błąd", "cp1250"), ("Çok iyi, ığş", "cp1254"), ("Đúng", "cp1258"), ("Très", "cp1252")],
)
def test_an_old_code_page_is_never_guessed(course, comment, encoding):
    course.mark("Ada Lovelace,even-link,written,2,1,Žluťoučký")
    sheet = f"student;exercise;part;mark;comment\nBo;even-link;written;1;{comment}"
    (course.out / "marks_kim.csv").write_text(sheet, encoding)
    with pytest.raises(CourseError, match=r"marks_kim.csv is not Unicode.*xlsx.*--encoding"):
        course.grade()
    course.grade(encoding=encoding)
    assert comment in course.page("feedback/Bo")
    assert "Žluťoučký" in course.page("feedback/Ada Lovelace")
    with pytest.raises(CourseError, match="not Unicode"):  # the next sheet may be in another
        course.grade()


def test_a_sheet_that_was_sorted_with_its_header_loses_no_row(course):
    rows = ["Marks for hw1,by Kim,2 May", "Bo,parabola,code,3", ",".join(HEADER), "Bo,,late,1"]
    (course.out / "marks.csv").write_text("\n".join(rows))
    for _ in range(2):  # The first grading adds rows, and so writes the sheet anew.
        course.grade()
        assert course.scores()["Bo"] == "2/6 to mark"


def test_a_row_above_the_header_counts_for_a_student_who_handed_in_on_paper(course):
    rows = ["even-link,written,2,A rubric", "Al,even-link,written,2", ",".join(HEADER)]
    (course.out / "marks.csv").write_text("\n".join(rows))
    course.grade()
    assert course.rows()["Al"]["total"] == "2"


def test_marks_on_a_tab_with_no_header_stop_the_command(course):
    book = openpyxl.load_workbook(course.out / "marks.xlsx")
    book.create_sheet().append(["even-link", "written", 1, "A rubric, which is no mark"])
    book.save(course.out / "marks.xlsx")
    course.grade()
    book.create_sheet().append(["Bo", None, "late", 1])
    book.save(course.out / "marks.xlsx")
    with pytest.raises(CourseError, match=r"a tab of .*marks\.xlsx has marks, and no row"):
        course.grade()


def test_a_percentage_is_not_taken_for_points(course):
    book = openpyxl.load_workbook(course.out / "marks.xlsx")
    book.active["E2"].value, book.active["E2"].number_format = 1, "0%"
    book.save(course.out / "marks.xlsx")
    with pytest.raises(CourseError, match="the mark is '100%'; give a number from 0 to 2"):
        course.grade()


def test_a_bonus_in_the_wrong_column_stops_the_command(course):
    course.mark("Bo,,late,6,,Extension granted")  # that is the assignment's total
    course.grade()
    course.mark("Bo,,bonus,1,,")
    with pytest.raises(CourseError, match="1 stands under out_of"):
        course.grade()


def test_a_penalty_counts_once_whether_or_not_its_row_names_the_assignment(course):
    course.mark("Bo,,late,,1,")
    course.mark("Bo,HW1,late,,1,", "marks_TA2.csv")
    course.grade()
    assert course.scores()["Bo"] == "3/6 to mark"


def test_a_comment_reaches_its_student_or_is_reported(course):
    course.mark("Bo,,late,,0,Waived this time.\nBo,,,,,Well done.\nAdda,even-link,written,2,,Why?")
    printed = course.grade()
    assert "Late: no change in points. Waived this time." in course.page("feedback/Bo")
    assert "a comment for Bo has no part" in printed
    assert "a comment is for Adda, who is not in the class" in printed


@pytest.mark.parametrize("name", ["kim/marks.csv", "marks-kim.txt"])
def test_a_sheet_out_of_place_is_named(course, name):
    (course.out / "kim").mkdir()
    course.mark("Bo,,late,,1,", name)
    assert f"{Path(name)} was not read" in course.grade()


def test_a_copied_row_does_not_penalise_the_owner_of_its_id(course, tmp_path):
    (tmp_path / "roster.csv").write_text("Name,ID\nAda Lovelace,1\nBo,2\nJosé García,3\n", "utf-8")
    course.grade(roster=tmp_path / "roster.csv")
    (course.out / "marks.csv").write_text("student,exercise,part,mark,id\nJose Garcia,,late,2,1\n")
    with pytest.raises(CourseError, match="the id 1 is that of Ada Lovelace, not Jose Garcia"):
        course.grade()
