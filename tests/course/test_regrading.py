"""Manual marks, and what a second run may and may not overwrite."""

import pytest
from filelock import FileLock

from booktools.course.assignments.key import read_key
from booktools.course.folder import CourseError
from booktools.course.marking import record
from booktools.course.marking.marks import Mark, MarkSheet
from booktools.course.people import Register
from booktools.course.running import kernel


@pytest.fixture
def course(course):
    notebook = course.notebook().solve()
    course.grade(course.hand_in({"Zoë.ipynb": notebook, "=Bo.ipynb": notebook}))
    return course


def test_marks_reach_the_csv_and_the_feedback_without_running_anything(course, monkeypatch):
    monkeypatch.delattr(kernel, "run")
    course.mark("Zoë,even-link,written,2,1.5,Why <b>?\n'=Bo,even-link,written,2,0,\n")
    entered = (course.out / "marks.csv").read_bytes()
    assert "Nothing is left to mark" in course.grade()
    assert [(r["status"], r["total"]) for r in course.rows().values()] == [
        ("complete", "4"),
        ("complete", "5.5"),
    ]
    assert "Why &lt;b&gt;?" in (course.out / "feedback" / "Zoë.html").read_text("utf-8")
    assert (course.out / "marks.csv").read_bytes() == entered


def test_marks_survive_a_resubmission_and_a_late_student(course, tmp_path):
    sheet = (
        "student;exercise;part;mark;marker\nZoë;even-link;written;1,5;AB\nZoë;parabola;code;3;\n"
    )
    (course.out / "marks.csv").write_text(sheet, "utf-16")
    course.grade()
    late = tmp_path / "late"
    for student in ("Zoë", "Cy"):
        course.notebook().solve(text="A better proof.").save(late / f"{student}.ipynb")
    assert "has changed since it was marked" in course.grade(course.handed_in, late, force=True)
    assert {name: row["total"] for name, row in course.rows().items()} == {
        "'=Bo": "4",
        "Cy": "4",
        "Zoë": "4.5",
    }
    assert "Zoë,even-link,written,2,1.5,,AB" in (course.out / "marks.csv").read_text("utf-8")
    course.mark("Zoë,even-link,written,2,2,\n")
    assert "has changed" not in course.grade(course.handed_in, late)


def test_rerun_runs_unchanged_notebooks_again(course, monkeypatch):
    course.mark("Zoë,even-link,written,2,2,\n")
    monkeypatch.setattr(kernel, "run", lambda cells, *_: [kernel.Outcome("OSError") for _ in cells])
    assert "the key itself fails parabola" in course.grade(rerun=True)
    assert course.scores()["Zoë"] == "2/6 to mark"


def test_a_longer_timeout_is_remembered_so_that_a_slow_answer_keeps_its_points(course, monkeypatch):
    allowed, run = [], kernel.run
    monkeypatch.setattr(kernel, "run", lambda *given: allowed.append(given[1]) or run(*given))
    course.grade(timeout=300)
    course.grade(rerun=True)
    assert allowed == [300] * 4


def test_other_software_runs_everything_again(course, monkeypatch, tmp_path):
    ran, run = [], kernel.run
    monkeypatch.setattr(kernel, "run", lambda *arguments: ran.append(1) or run(*arguments))
    (tmp_path / "numpy-99.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    course.grade()
    assert len(ran) == 2  # the key, and the code that the two students share


@pytest.mark.parametrize("name", ["grades.csv", "feedback/Zoë.html"])
def test_an_edited_result_is_not_overwritten_unasked(course, name):
    (course.out / name).write_text("my own notes")
    with pytest.raises(CourseError, match="would overwrite"):
        course.grade()
    assert (course.out / name).read_text() == "my own notes"
    course.grade(force=True)
    assert "Zoë" in (course.out / name).read_text("utf-8")
    (course.out / name).write_text("my own notes")  # put back from a copy
    with pytest.raises(CourseError, match="would overwrite"):
        course.grade()


def test_a_student_is_not_dropped_unasked_and_keeps_their_marks(course):
    course.mark("Zoë,even-link,written,2,2,\n")
    (course.handed_in / "Zoë.ipynb").unlink()
    with pytest.raises(CourseError, match="Zoë had a row"):
        course.grade()
    course.grade(force=True)
    assert course.scores()["Zoë"] == "2/6 to mark"  # as if on paper


class Killed(BaseException):
    pass


@pytest.mark.parametrize("last", ["Zoë.html", "grades.csv"])
def test_a_run_that_is_killed_while_it_writes_leaves_no_false_alarm(course, monkeypatch, last):
    write, after = record.write, course.handed_in.parent.with_name("killed")

    def write_and_die(path, content):
        write(path, content)
        if path.name == last:
            raise Killed(course.copy_to(after))  # a copy, since a kill allows no tidying up

    course.mark("Zoë,even-link,written,2,2,\n")
    with monkeypatch.context() as patch, pytest.raises(Killed) as killed:  # noqa: PT012
        patch.setattr(record, "write", write_and_die)
        course.grade()
    [course] = killed.value.args
    course.mark("Zoë,even-link,written,2,1,\n")
    course.grade()
    assert course.scores()["Zoë"] == "5/6 complete"


def test_a_second_command_is_turned_away_while_the_first_runs(course):
    with FileLock(course.out / ".lock"), pytest.raises(CourseError, match="another command"):
        course.grade()
    assert "Graded 2 of 2" in course.grade()


@pytest.mark.parametrize("name", ["again.zip", "again"])
def test_a_download_is_remembered_even_if_it_is_deleted(course, name):
    first = course.hand_in({"Cy.ipynb": course.notebook().solve("noise = 0")}, "first.zip")
    again = course.hand_in({"Cy.ipynb": course.notebook().solve()}, name)
    course.grade(first, again)
    again.rename(again.with_name("gone"))
    moved = first.rename(first.with_name("moved.zip"))
    assert f"from the copy kept earlier: {again}" in course.grade(moved)
    assert {row["total"] for row in course.rows().values()} == {"4"}
    course.grade(moved, forget=True)
    assert {name: row["total"] for name, row in course.rows().items()} == {"Cy": "0"}
    assert len(list((course.out / ".downloads").iterdir())) == 1


def test_the_folder_of_submissions_is_checked(course, tmp_path):
    (tmp_path / "empty").mkdir()
    for folder, message in [("absent", "not a folder"), ("empty", "is empty"), ("", "holds the")]:
        with pytest.raises(CourseError, match=message):
            course.grade(tmp_path / folder)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("student,exercise,part,mark\r\nZoë,even-link,written,1.5\r\n", "utf-8-sig"),
        ("sep=;\nStudent;Exercise;Part;Mark\nZoë;even-link;written;1,50\n;;;\n", "utf-16-le"),
        ("Marks\n\nmark\tstudent\tpart\texercise\n 1.5 \tZoe\u0308\tWritten\teven-link", "utf-16"),
    ],
)
def test_marks_are_read_as_spreadsheets_save_them(course, text, encoding):
    (course.out / "marks.csv").write_text(text, encoding)
    sheet = MarkSheet(course.out / "marks.csv", read_key(course.assignment), Register(), None)
    [((person, *part), mark)] = sheet.marks.items()
    assert (person.name, part, mark) == ("Zoë", ["even-link", "written"], Mark(1.5))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Zoë,even-link,written,2,3,", "line 2: the mark is '3'; give a number from 0 to 2"),
        ("Zoë,even-link,written,2,nan,", "the mark is 'nan'"),
        ("Zoë,even-link,written,2,1/2,", "the mark is '1/2'"),
        ("Zoë,even-link,written,2,1,5", "write 1.5"),
        ("Zoë,even-link,written,2,1,5,good", "more entries than columns"),
        ('Zoë,even-link,written,2,1,"good\nBo,even-link,written,2,1,', "quotation mark"),
        ("Zoë,odd-link,written,2,1,", "there is no part 'written' of 'odd-link'"),
        ("Zoë,,,,-1,late", "the mark has no part"),
        ("Zoë,,bonus,,-1,", "give a number from 0 to 6"),
        ("Zoë,,late,,10%,", "the mark is '10%'"),
        (",even-link,written,2,1,", "name is missing"),
        ("Zoë,even-link,written,2,1,\nZoë,even-link,written,2,2,", "line 3: Zoë has two"),
    ],
)
def test_a_doubtful_mark_stops_with_its_line(course, rows, message):
    course.mark(rows)
    with pytest.raises(CourseError, match=message):
        course.grade()
