"""What users stored with the releases 8fe45ad and b90f698 opens whole."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_notebook

from booktools.course.__main__ import main
from booktools.course.running import kernel
from booktools.course.running.confinement import Confinement
from booktools.notebooks.workspace import Outcome, save
from tests.course.stand_in import replace_the_kernel

STORED = Path(__file__).with_name("stored")
GRADES = Path("course", "grades", "hw1")


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def test_the_course_grades_as_it_did_and_can_be_corrected(monkeypatch, capsys):
    main(["grade", "hw1", "submissions"])
    printed = capsys.readouterr().out
    assert re.findall(r"(\S+) of 8  complete", printed) == ["7.5", "1.5"]
    assert "Warning" not in printed
    for name in ("grades.csv", "marks.csv"):
        assert (GRADES / name).read_bytes() == (STORED / GRADES / name).read_bytes()
    assert "Say why it is" in (GRADES / "feedback" / "Ada Lovelace.html").read_text("utf-8")
    assert "slope of the tangent" in (GRADES / "feedback" / "Bo.html").read_text("utf-8")

    # Made again, the assignment accepts the old handouts.
    replace_the_kernel(monkeypatch)
    main(["make", "hw1", "taylor-slope-flaw", "threshold-link-energies", "--force"])
    main(["grade", "hw1", "submissions"])
    assert (GRADES / "grades.csv").read_bytes() == (STORED / GRADES / "grades.csv").read_bytes()

    capsys.readouterr()
    main(["make", "hw1", "taylor-slope-flaw", "--force"])
    main(["grade", "hw1", "submissions"])
    printed = capsys.readouterr().out
    assert re.findall(r"(\S+) of 4  complete\n(?! )", printed) == ["3.5", "1.5"]


def test_a_corrected_course_keeps_its_keys_rulings_marks_and_roster(monkeypatch, capsys):
    monkeypatch.chdir("b90f698")
    replace_the_kernel(monkeypatch)  # its handout meets a real one below
    main(["grade", "hw1", "submissions.zip"])
    printed, before = capsys.readouterr().out, STORED / "b90f698" / GRADES
    assert "Ruling: void taylor-slope-flaw\nRuling: accept-both leaky-relu-noise" in printed
    assert "0 of 4 scores differ" in printed
    for name in ("grades.csv", "marks.csv", "marks_kim.csv"):
        assert (GRADES / name).read_bytes() == (before / name).read_bytes()
    upload = Path("upload", "canvas-grades.csv")  # that release put an apostrophe before an id
    assert (GRADES / upload).read_bytes() == (before / upload).read_bytes().replace(b"'", b"")
    assert "Well put." in (GRADES / "feedback" / "Lovelace, Ada.html").read_text("utf-8")


def test_the_notebooks_run_and_their_checks_answer():
    verdicts = {
        "course/release/hw1/hw1.ipynb": "○○○",
        "submissions/Ada Lovelace.ipynb": "✓✓✓",
        "submissions/Bo.ipynb": "✗✓○",
        "hermite.ipynb": "○○○○○○○○",
        "b90f698/course/release/hw1/hw1.ipynb": "○○○○",
    }
    cells = []
    for name in verdicts:
        cells += [cell.source for cell in nbformat.read(name, 4).cells if cell.cell_type == "code"]
        cells.append("%reset -f\nprint('¶')")  # so that one kernel serves them all
    outcomes = kernel.run(cells, 300, {}, Confinement())
    assert [outcome.message for outcome in outcomes if outcome.error] == []
    printed = "\n".join(outcome.text for outcome in outcomes)
    assert "".join(re.findall(r"^[○✓✗¶]", printed, re.MULTILINE)).split("¶") == [
        *verdicts.values(),
        "",
    ]


def test_a_generated_notebook_is_renewed_only_if_untouched():
    untouched, edited = Path("hermite.ipynb"), Path("edited.ipynb")
    edited.write_bytes(work := untouched.read_bytes().replace(b"Hermite", b"Mine", 1))
    assert save(new_notebook(), untouched) is Outcome.WRITTEN
    assert save(new_notebook(), edited) is Outcome.KEPT
    assert edited.read_bytes() == work
