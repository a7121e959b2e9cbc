"""From a platform's download to the files that it imports."""

import csv
import io
import re
import zipfile

import nbformat
import pytest
import yaml

from booktools.course.assignments.key import read_key
from booktools.course.folder import CourseError
from booktools.course.people import Register
from booktools.course.platforms import archives
from booktools.course.platforms.downloads import gather
from booktools.course.running import submissions
from booktools.course.running.submissions import submissions_of

# The first two share a name, the third is late, and the last hands nothing in.
NAMES = ["Alex Kim", "Alex Kim", "Zoë Núñez", *(f"Student No{i}" for i in range(9)), "Ab Sent"]
CANVAS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (7)", "HW 1 (8)"]
MOODLE = ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", "Last modified (grade)"]


def sortable(name):
    return ", ".join(reversed(name.split()))


def canvas_roster():
    rows = [[sortable(n), 1000 + i, f"0{i}", f"s{i}", "A", 1, ""] for i, n in enumerate(NAMES)]
    return [CANVAS, [""] * 6 + ["Manual Posting"], ["    Points Possible", *[""] * 4, 5, 10], *rows]


def canvas(work):
    files = {}
    for i, notebook in enumerate(work):
        name = "".join(filter(str.isalnum, sortable(NAMES[i]).lower()))
        files[f"{name}{'_LATE' * (i == 2)}_{1000 + i}_{5000 + i}_hw1-1.ipynb"] = notebook
    return files, canvas_roster()


def moodle(work):
    files = {f"{NAMES[i]}_{1000 + i}_assignsubmission_file/a.ipynb": w for i, w in enumerate(work)}
    status = ["Submitted for grading" + " - 2 hours late" * (i == 2) for i in range(13)]
    rows = [
        [f"Participant {1000 + i}", n, status[i], "", "10.00", "-"] for i, n in enumerate(NAMES)
    ]
    return files, [MOODLE, *rows]


def gradescope(work):
    """With the gradebook in Canvas, which knows the same students by their SIS ids."""
    files = {f"assignment_9_export/submission_{i}/hw1.ipynb": w for i, w in enumerate(work)}
    people = [{":name": name, ":sid": f"0{i}", ":email": None} for i, name in enumerate(NAMES[:12])]
    index = {f"submission_{i}": {":submitters": [person]} for i, person in enumerate(people)}
    files["assignment_9_export/submission_metadata.yml"] = yaml.dump(index).encode()
    return files, canvas_roster()


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("platform", [canvas, moodle, gradescope])
def test_a_class_of_twelve_with_a_correction_half_way(course, platform, tmp_path):
    codes = [course.solution, course.solution.replace("rho + ", ""), "noise = 0"]
    work = [course.notebook().solve(codes[i % 3], f"Proof {i}") for i in range(12)]
    files, roster = platform(work)
    download = course.hand_in(files, "download.zip")
    course.grade(download, roster=write(tmp_path / "roster.csv", roster))
    rows = {row["id"]: row for row in course.rows().values()}
    assert (len(rows), rows["1012"]["status"]) == (13, "absent")
    assert [i for i, row in rows.items() if row.get("late")] == ["1002"] * (platform != gradescope)
    assert [row["student"] for row in rows.values() if row["notes"]] == [rows["1012"]["student"]]

    blank = read(course.out / "marks.csv")
    marked = [list((row | {"mark": int(row["id"]) % 2}).values()) for row in blank]
    write(course.out / "marks_one.csv", [list(blank[0]), *marked[:6]])
    course.remake(("noise = rho + r", "noise = r"), ("assert np.isclose(noise, library)", "pass"))
    course.command("correct", accept_both="parabola", apply=True)
    write(course.out / "marks_two.csv", [list(blank[0]), *marked[6:]])
    printed = course.grade(download)
    assert (
        re.findall(r"(\d)\. \w+-(\S+) holds 12 of 13 students.\n +Missing \(absent\): ", printed)
        == [("1", "grades.csv"), ("2", "feedback.zip")][: 1 if platform == gradescope else 2]
    )

    out_of_ten = {1000 + i: round(([4, 4, 0][i % 3] + i % 2) * 10 / 6, 2) for i in range(12)}
    upload = course.out / "upload"
    if platform == moodle:
        table = read(upload / "moodle-grades.csv")
        assert {int(r["Identifier"][12:]): float(r["Grade"]) for r in table} == out_of_ten
        bundle = zipfile.ZipFile(upload / "moodle-feedback.zip")
        assert sorted(int(name.split("_")[1]) for name in bundle.namelist()) == list(out_of_ten)
        assert b"5 of 6" in bundle.read("AlexKim_1001_assignsubmission_file_feedback.html")
    else:
        possible, *table = read(upload / "canvas-grades.csv")
        assert (list(possible), possible["HW 1 (8)"]) == (CANVAS[:5] + CANVAS[6:], "10")
        assert {int(r["ID"]): float(r["HW 1 (8)"]) for r in table} == out_of_ten
    if platform == canvas:
        bundle = zipfile.ZipFile(upload / "canvas-feedback.zip")
        feedback = nbformat.reads(bundle.read("KimAlex_1001_5001_feedback.ipynb").decode(), 4)
        assert (len(bundle.namelist()), "5 of 6" in feedback.cells[0].source) == (12, True)


def found(course, *downloads):
    paths = [course.hand_in(files, name) for name, files in downloads]
    uploads = gather(paths, register := Register(), None)
    key = read_key(course.assignment)
    return {register.label(who): submissions_of(own, key)[0] for who, own in uploads.items()}


@pytest.mark.parametrize("name", ["unpacked", "download.zip"])
def test_a_persons_files_stay_together(course, name):
    done, more = course.notebook().solve(), course.notebook().solve().add("__code", "1")
    files = {
        "onestudent_1001_50_hw1.ipynb": more,
        "onestudent_1001_100_hw1-1.ipynb": done,
        "onestudent_1001_101_hw1-2.ipynb": course.notebook(),
        "onestudent_1001_102_helpers-1.py": b"1",
        "Two_2001_assignsubmission_file_hw1.ipynb": done,
        "Two_2001_assignsubmission_onlinetext_/onlinetext.html": b"<p>See the file.</p>",
        "By Email.ipynb": done,
    }
    students = found(course, (name, files), ("late", {"by_email.pdf": b"%PDF"}))
    assert {name: list(own.others) for name, own in students.items()} == {
        "By Email": ["by_email.pdf"],
        "onestudent": ["helpers.py"],
        "Two": ["onlinetext.html"],
    }
    assert [own.refusal for own in students.values()] == [""] * 3
    assert students["onestudent"].file == "onestudent_1001_100_hw1-1.ipynb"


def test_plain_names_with_a_date_are_not_taken_for_one_person(course):
    files = dict.fromkeys(["ada_2026_10_hw1.ipynb", "bo_2026_10_hw1.ipynb"], course.notebook())
    assert list(found(course, ("plain", files))) == ["ada_2026_10_hw1", "bo_2026_10_hw1"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030"])
def test_canvas_as_it_really_exports(course, tmp_path, encoding):
    (roster := tmp_path / "roster.csv").write_text(
        "Student;ID;SIS User ID;SIS Login ID;Section;HW 1 (8);Current Score;Current Score\n"
        "    Points Possible;;;;;12,00\n"
        "İnce, Işık;2001;0071;1e5;01\nशर्मा, प्रिया;2002;0072;p;01\nLi, Bo;2003;0073;b;01\n"
        "Kim, Jo;2004;0074;j;01\nLee, Al;2005;0075;a;01\nStudent, Test;2099;;t;01\n",
        encoding,
    )
    done = course.notebook().set("__code", course.solution)
    files = {
        "i\u0307nceişık_2001_61_hw1.ipynb": done,
        "शर्माप्रिया_2002_62_2026_10_hw1.ipynb": done,
        "lab_7_2003_63_hw1.ipynb": done,
        "kimjo_2004_64_hw1.zip": archives.zipped({"hw1.ipynb": bytes(done)}),
        "leeal_2005_65_hw1.ipynb.txt": done,
    }
    course.grade(course.hand_in(files), roster=roster, encoding="gb18030")
    printed = course.grade()
    assert "canvas-grades.csv holds 5 of 5 students.\n2." in printed
    assert "holds 4 of 5 students.\n   Missing (send by hand): Lee, Al" in printed
    table = [list(row.values())[1:] for row in read(course.out / "upload" / "canvas-grades.csv")]
    assert ["2001", "0071", "1e5", "01", "8"] in table
    assert sorted(row[1] for row in table) == ["", "0071", "0072", "0073", "0074", "0075"]
    bundle = zipfile.ZipFile(course.out / "upload" / "canvas-feedback.zip")
    own = zipfile.ZipFile(io.BytesIO(bundle.read("KimJo_2004_64_feedback.zip")))
    assert b"4 of 6" in own.read("feedback.html")


def test_a_canvas_group_with_a_number_is_read_without_a_roster(course):
    course.grade(course.hand_in({"lab_7_2003_63_hw1.ipynb": course.notebook()}))
    assert course.rows()["lab_7"]["id"] == "2003"


def test_a_moodle_groups_folder_goes_to_its_members(course, tmp_path):
    groups = {21: "Red_1", 22: "Blue", 23: "Red_1", 24: "Default group"}
    rows = [[f"Participant {i}", f"P{i}", "", "", "6", "-", group] for i, group in groups.items()]
    folders = ["Red 1_22", "Default group", "Renamed_21"]
    done = course.notebook().set("__code", course.solution)
    course.hand_in({f"{name}_assignsubmission_file/hw1.ipynb": done for name in folders})
    course.grade()
    assert not (course.out / "upload").exists()  # it would reach the participants 21 and 22
    printed = course.grade(roster=write(tmp_path / "r.csv", [[*MOODLE, "Group"], *rows]))
    table = read(course.out / "upload" / "moodle-grades.csv")
    assert {row["Full name"]: row["Grade"] for row in table} == {"P21": "4", "P23": "4", "P24": "4"}
    bundle = zipfile.ZipFile(course.out / "upload" / "moodle-feedback.zip")
    assert [name.split("_")[1] for name in bundle.namelist()] == ["21", "23", "24"]
    assert "Missing (absent): P22\n   Missing (not on the roster): Renamed" in printed


def test_a_later_worksheet_with_other_groups_moves_nobodys_grade(course, tmp_path):
    def worksheet(*groups):
        rows = [[f"Participant {i}", f"P{i}", "", "", 6, "-", g] for i, g in enumerate(groups, 1)]
        return write(tmp_path / "r.csv", [[*MOODLE, "Group"], *rows])

    work = {"Red_8": course.notebook().set("__code", course.solution), "Blue_9": course.notebook()}
    course.hand_in({f"{g}_assignsubmission_file/hw1.ipynb": w for g, w in work.items()})
    course.grade(roster=worksheet("Red", "Blue"))
    assert "P1 keeps the work of the group Red" in course.grade(roster=worksheet("Blue", "Red"))
    course.grade()
    assert course.scores() == {"P1": "4/6 complete", "P2": "0/6 complete"}
    course.grade(forget=True)
    assert course.scores() == {"P1": "0/6 complete", "P2": "4/6 complete"}


def test_the_groups_of_a_plain_class_list_mean_nothing_to_grading(course, tmp_path):
    course.hand_in(dict.fromkeys(["Ada.ipynb", "Bo.ipynb"], course.notebook()))
    roster = write(tmp_path / "roster.csv", [["Name", "Group"], ["Ada", "Mon"], ["Bo", "Tue"]])
    for _ in range(2):
        assert "keeps the work" not in course.grade(roster=roster)


def test_the_later_export_from_gradescope_counts_whatever_its_numbers(course):
    def export(number, text):
        index = yaml.dump({f"submission_{number}": {":submitters": [{":name": "Zoe"}]}}).encode()
        notebook = course.notebook().solve(text=text)
        files = {f"submission_{number}/hw1.ipynb": notebook, "submission_metadata.yml": index}
        return course.hand_in(files, f"{number}.zip")

    course.grade(export(200, "Her old team's"), export(150, "Her own"))
    assert course.rows()["Zoe"]["file"] == "submission_150/hw1.ipynb"


def test_a_zip_of_one_students_folder_stays_theirs(course, tmp_path):
    files = dict.fromkeys(["Zoe/hw1.ipynb", "Zoe/Untitled.ipynb"], course.notebook())
    roster = write(tmp_path / "roster.csv", [["Name"], ["Zoe"]])
    course.grade(course.hand_in(files, "late.zip"), roster=roster)
    assert list(course.rows()) == ["Zoe"]


def test_a_name_is_matched_without_its_apostrophe_and_an_id_with_decimals(course, tmp_path):
    rows = [["First name", "Last name", "ID number", "Email address"]]
    rows.append(["Sam", "D'Arcy", "4001", "Sam.D@x.org"])
    course.hand_in({"Sam DArcy_31_assignsubmission_file/a.ipynb": course.notebook().solve()})
    course.out.mkdir(parents=True)
    marks = [
        ["student", "exercise", "part", "mark", "id"],
        ["Sam", "even-link", "written", 1, 4001.0],
    ]
    write(course.out / "marks.csv", [*marks, ["4001.0", "", "bonus", 0.5]])
    course.grade(roster=write(tmp_path / "roster.csv", rows))
    [row] = read(course.out / "upload" / "gradebook-grades.csv")
    assert list(row.values()) == ["Sam D'Arcy", "4001", "Sam.D@x.org", "5.5"]


def test_a_team_shares_its_work(course):
    index = (
        "submission_1:\n  :submitters:\n  - {':name': A, ':sid': 007}\n  - {':name': B, ':sid': 8}"
    )
    files = {
        "submission_1/a.ipynb": course.notebook().solve(),
        "submission_metadata.yml": index.encode(),
    }
    course.grade(course.hand_in(files))
    assert [(r["id"], r["total"], r["notes"]) for r in course.rows().values()] == [
        ("'007", "4", ""),
        ("8", "4", ""),
    ]


def test_strangers_and_namesakes_are_reported_and_kept_out_of_the_upload(course, tmp_path):
    header = ["First name", "Last name", "ID number", "Email address"]
    people = [
        ["Alex", "Kim", 1, "a@x.org"],
        ["Alex", "Kim", 2, "k@x.org"],
        ["Bo", "Li", 3, "b@x.org"],
    ]
    course.hand_in(
        dict.fromkeys(["Alex Kim.ipynb", "b@x.org.ipynb", "Cy.ipynb"], course.notebook())
    )
    printed = course.grade(
        roster=write(tmp_path / "roster.csv", [header, *people, ["Total", "", 6]])
    )
    assert "Total" not in course.rows()
    assert printed.count("Not on the roster") == 2
    assert [list(row.values()) for row in read(course.out / "upload" / "gradebook-grades.csv")] == [
        ["Bo Li", "3", "b@x.org", "0"]
    ]


def test_two_spellings_of_a_name_are_one_student_unless_each_has_a_notebook(course):
    files = dict.fromkeys(["Zoe Young.ipynb", "Al Li.ipynb", "al_li.ipynb"], course.notebook())
    people = found(course, ("class", files | {"zoe_young.pdf": b"%PDF"}))
    assert sorted(people) == ["Al Li", "Zoe Young", "al_li"]
    assert list(people["Zoe Young"].others) == ["zoe_young.pdf"]


def test_a_date_in_a_files_name_is_no_canvas_id(course):
    people = found(course, ("late", {"Bo_2026_12_01.ipynb": course.notebook()}))
    assert list(people) == ["Bo_2026_12_01"]


def test_a_zipped_folder_with_one_notebook_is_no_student(course, tmp_path):
    late = course.hand_in({"late/Ada.ipynb": course.notebook(), "late/Bo.pdf": b"%PDF"}, "late.zip")
    course.grade(late, roster=write(tmp_path / "roster.csv", [["Name"], ["Ada"], ["Bo"]]))
    assert course.scores() == {"Ada": "0/6 complete", "Bo": "/6 not graded"}


def test_only_canvas_has_a_test_student_who_is_nobody(course, tmp_path):
    course.hand_in({"Test Student.ipynb": course.notebook()})
    on_canvas = [*canvas_roster(), ["Student, Test", 99]]
    assert "Not on the roster" in course.grade(roster=write(tmp_path / "canvas.csv", on_canvas))
    printed = course.grade(roster=write(tmp_path / "plain.csv", [["Name"], ["Test Student"]]))
    assert "holds 1 of 1 students" in printed


def test_a_mark_for_one_of_two_namesakes_needs_an_id(course):
    files, _ = moodle([course.notebook().solve()] * 2)
    course.mark("Alex Kim,even-link,written,2,1,")
    with pytest.raises(CourseError, match=r"write 'Alex Kim \(1000\)' or 'Alex Kim \(1001\)'"):
        course.grade(course.hand_in(files))
    course.mark("Alex Kim (1001),even-link,written,2,1,")
    course.grade()
    assert list(course.scores().values()) == ["4/6 to mark", "5/6 complete"]


def test_marks_under_the_name_of_a_canvas_file_still_count(course):
    course.mark("onestudent_1001_50_hw1,even-link,written,2,1,")
    course.grade(course.hand_in({"onestudent_1001_50_hw1.ipynb": course.notebook().solve()}))
    assert course.scores() == {"onestudent": "5/6 complete"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"../up.ipynb": b""}, "leads outside it"),
        ({"C:\\a.ipynb": b""}, "leads outside it"),
        (dict.fromkeys("abcd", b""), "holds over 3 files"),
        ({"submission_metadata.yml": b"[", "a": b""}, "does not list the submitters"),
    ],
)
def test_a_bad_archive_is_refused(course, monkeypatch, files, message):
    monkeypatch.setattr(archives, "MOST_FILES", 3)
    with pytest.raises(CourseError, match=message):
        found(course, ("bad.zip", files))


def test_a_students_archive_that_unpacks_too_far_is_not_opened(course, monkeypatch):
    monkeypatch.setattr(submissions, "LARGEST_FILE", 2**20)
    large = course.hand_in({"zeros": bytes(2**20 + 1)}, "large.zip").read_bytes()
    assert "or 1 MB" in found(course, ("class", {"Ada.zip": large}))["Ada"].refusal


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (canvas_roster(), {"column": "Homework"}, r"give --column one of 'Quiz \(7\)'"),
        (canvas_roster() + canvas_roster()[-1:], {}, "has 2 rows for 1012"),
        ([CANVAS, ["Li, Bo", "1.2E+11"]], {}, "line 2: Li, Bo has no id"),
        ([["Kennzeichen", "Vollständiger Name"]], {}, "switch the platform to English"),
        ([[*MOODLE[:4], "Scale", MOODLE[5]], ["Participant 1", "Bo"]], {}, "on a scale"),
    ],
)
def test_a_doubtful_roster_is_refused(course, tmp_path, rows, options, message):
    with pytest.raises(CourseError, match=message):
        course.grade(roster=write(tmp_path / "roster.csv", rows), **options)
