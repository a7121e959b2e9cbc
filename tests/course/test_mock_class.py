"""The whole path, from making an assignment to the CSV, for a class that does everything wrong."""

import base64
import subprocess
import sys
import unicodedata

import pytest

from booktools.course.assignments.choosing import choose
from booktools.course.assignments.making import make
from booktools.course.folder import Assignment
from booktools.course.platforms.archives import zipped
from booktools.project import ROOT
from tests.course.stand_in import replace_the_kernel

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
PASTED = f"data:image/png;base64,{PIXEL}"
UNRULY_TEXT = r"""By symmetry $\begin{aligned} a_1 &= \mathbb E[g f] \\ &= -a_1 \end{aligned}$.
![my working](attachment:page%201.png) ![elsewhere](missing.png) $\frac{$
<script>document.title = "ran"</script> $\text{<img src=missing.png>}$"""
IN_IT = "%%exercise parabola\n"
NOSY = """seen = []
def residual(a):
    seen.append(a)
    print(a)
    assert len(a) == 3, a
    return 0.25
noise = 0.85"""


def snapshot(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def hand_in_what_needs_a_kernel(course):
    folder, new = course.handed_in, course.notebook
    new().solve(NOSY).add("__written", IN_IT + "raise ValueError(seen)").save(folder / "nosy.ipynb")

    habits = "%pip install six\n%matplotlib widget\nimport my_helpers\nopen('data/a.csv')"
    notebook = new().solve(f"{habits}\n{course.solution}")
    notebook.add("__code", IN_IT + "noise = np.array([noise])")
    own = {"hw/hw1.ipynb": bytes(notebook), "hw/my_helpers.py": b"x = 1", "hw/data/a.csv": b"1"}
    (folder / "habits.zip").write_bytes(zipped(own))

    loop = "import time\nnoise = rho + 3 * c * c\ndef residual(a):\n    while True:"
    loop += " print('flood' * 10**4); time.sleep(0.1)"  # it spares the processor
    new().solve(loop).save(folder / "endless loop.ipynb")
    deaf = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(999)"
    crash = new().solve().add("title", "import os; os._exit(1)").add("__setup", "exit()")
    for source in (deaf, "input()", IN_IT + "np.empty(2**33, bool)"):
        crash.add("__code", source)
    crash.save(folder / "crash.ipynb")


def hand_in_the_rest(course):
    folder, new, right = course.handed_in, course.notebook, course.solution
    new().solve().save(folder / "Ada Lovelace.ipynb")
    new().solve().save(folder / "=1+1.ipynb")
    new().solve().save(folder / "007.IPYNB.txt")
    new().solve().save(folder / unicodedata.normalize("NFD", "Zoë Núñez") / "final (2).ipynb")
    new().solve().save(folder / "two files" / "a copy.ipynb")
    new().save(folder / "two files" / "hw1.ipynb")
    new().save(folder / "two files" / ".ipynb_checkpoints" / "hw1-checkpoint.ipynb")
    new().save(folder / "untouched.ipynb")
    (folder / ".DS_Store").write_bytes(b"\0")

    deleted = new().add("__code", IN_IT + right).add("__written", "By symmetry.", "markdown")
    deleted.delete("__setup", "__code", "__noise", "__written").save(folder / "deleted.ipynb")
    duplicated = (
        new().duplicate("__code").solve().duplicate("__noise").duplicate("__written", "QED")
    )
    duplicated.add("__noise", "noise = 0  # an experiment").save(folder / "duplicated.ipynb")
    edited = new().solve(right + " - c * c").set("__noise", "pass").set("__setup", "rho = c = 0")
    edited.cell("__residual")["metadata"]["nbgrader"]["points"] = 100
    edited.save(folder / "edited tests.ipynb")
    stripped = new().solve(text=UNRULY_TEXT)
    stripped.cell("__written")["attachments"] = {"page 1.png": {"image/png": PIXEL}}
    for cell in stripped.cells:
        cell.update(metadata={}, id="same")
    stripped.json["metadata"] = {}
    stripped.save(folder / "no metadata.ipynb")

    (folder / "corrupt.ipynb").write_bytes((folder / "untouched.ipynb").read_bytes()[:900])
    (folder / "empty.ipynb").touch()
    (folder / "printout.pdf").write_bytes(b"%PDF-1.7")
    (folder / "nothing").mkdir()
    (folder / "stranger.ipynb").write_text('{"cells": [{"cell_type": "code", "source": "1"}]}')
    (folder / "the key.ipynb").write_bytes(course.assignment.key.read_bytes())
    for student, name, seed in [("wrong assignment", "hw2", "1"), ("last year", "hw1", "2")]:
        other = Assignment(folder.parent / student, name)
        make(other, choose(["one"], course.book), seed=seed, root=course.book)
        new(other).solve().save(folder / f"{student}.ipynb")


@pytest.fixture(scope="module")
def really_run(new_course):
    """Graded by the command itself, in a checkout that does not even have these exercises."""
    course = new_course()
    hand_in_what_needs_a_kernel(course)
    command = [sys.executable, "-m", "booktools.course", "grade", "hw1", course.handed_in]
    options = ["--course", course.assignment.course, "--timeout", "4"]
    done = subprocess.run([*command, *options], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert "Warning" not in done.stdout
    return course


@pytest.fixture(scope="module")
def graded(new_course):
    course = new_course()
    hand_in_the_rest(course)
    course.before = snapshot(course.handed_in)
    with pytest.MonkeyPatch.context() as patch:
        replace_the_kernel(patch)
        course.printed = course.grade()
    return course


@pytest.mark.parametrize(
    ("student", "total", "note"),
    [
        ("Ada Lovelace", "4", ""),
        ("Zoë Núñez", "4", ""),
        ("'=1+1", "4", ""),
        ("'007", "4", ""),
        ("no metadata", "4", ""),
        ("two files", "4", ""),
        ("habits", "4", ""),
        ("deleted", "4", ""),
        ("duplicated", "4", ""),
        ("edited tests", "2", "a check cell was edited"),
        ("nosy", "0", "stopped with ValueError"),
        ("endless loop", "2", "did not finish in the time allowed"),
        ("crash", "4", "ended the Python kernel"),
        ("crash", "4", "did not finish"),
        ("crash", "4", "asked for input"),
        ("crash", "4", "ran out of memory" if sys.platform == "linux" else "parabola"),
    ],
)
def test_each_gets_a_fair_score(graded, really_run, student, total, note):
    row = (graded.rows() | really_run.rows())[student]
    assert (row["total"], row["out_of"], row["status"]) == (total, "6", "to mark")
    assert (row["parabola"], row["even-link"]) == (total, "")
    assert note in row["notes"] if note else row["notes"].partition("Identical to")[0] == ""


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("corrupt", "is corrupt"),
        ("empty", "is empty"),
        ("printout", "printout.pdf is not a notebook"),
        ("nothing", "the folder is empty"),
        ("stranger", "is not a copy of hw1"),
        ("the key", "is an instructor's key"),
        ("wrong assignment", "is the wrong assignment, hw2"),
        ("last year", "is another version of hw1"),
    ],
)
def test_or_a_line_naming_the_cause(graded, student, cause):
    row = graded.rows()[student]
    assert (row["status"], row["total"]) == ("not graded", "")
    assert cause in row["notes"]
    assert cause in graded.printed


def test_an_untouched_notebook_earns_nothing_and_needs_no_marking(graded):
    row = graded.rows()["untouched"]
    assert (row["status"], row["total"], row["notes"]) == ("complete", "0", "")


def test_everyone_has_one_row_and_one_page(graded):
    assert len(graded.rows()) == len(list((graded.out / "feedback").iterdir())) == 18


def test_what_remains_to_mark_is_shown(graded):
    assert "Left to mark by hand: even-link (14), parabola (5)" in graded.printed
    assert "Warning" not in graded.printed
    assert len(graded.rows("marks.csv")) == 14
    page = (graded.out / "marking.html").read_text("utf-8")
    for text in ("Uses the symmetry of the Gaussian", "Schwarz", "By symmetry.", "QED"):
        assert text in page


def test_submissions_are_not_modified(graded):
    assert snapshot(graded.handed_in) == graded.before


def test_feedback_names_the_mistake_and_reveals_nothing(graded, really_run):
    paths = [*graded.out.glob("feedback/*"), *really_run.out.glob("feedback/*")]
    pages = {path.stem: path.read_text("utf-8") for path in paths}
    assert "The constant mode is missing" in pages["edited tests"]
    assert "raises an error in a further one" in pages["nosy"]
    assert "-1.0, 0.5" in really_run.page()  # the marker sees what the code printed
    key = graded.assignment.key.read_text("utf-8")
    for secret in ("-1.0, 0.5", "np.square", "7.05", "Schwarz", "symmetry of the G", "require("):
        assert secret in key
        assert [name for name, page in pages.items() if secret in page] == []


@pytest.mark.parametrize("name", ["feedback/no metadata.html", "marking.html"])
def test_pages_show_maths_and_pictures_and_fetch_nothing(graded, browser, name):
    page, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((graded.out / name).as_uri())
    assert requests == [page.url]
    assert page.locator("script").count() == 0
    assert page.locator(".answer math mtable").count() == 1
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [1]
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.close()


def test_pictures_reach_the_marker_and_no_file_runs_a_script(course, browser):
    text = f'![a]({PASTED}) <img width="9" src="{PASTED}"> ![b](my%20scan.png)'
    notebook = course.notebook().solve(text=text).add("__written", "Image('lost.png')")
    notebook.cells[-1]["outputs"] = [{"data": {"image/png": PIXEL}}]
    script = b"<script>document.title = 'ran'</script>"
    scan = base64.b64decode(PIXEL)
    course.hand_in({"Ada/a.ipynb": notebook, "Ada/my scan.png": scan, "Ada/more.html": script})
    course.grade()
    page = browser.new_page()
    for name, pictures in [("feedback/Ada.html", 3), ("marking.html", 5)]:
        page.goto((course.out / name).as_uri())
        widths = "Promise.all([...document.images].map(i => i.decode().then(() => i.naturalWidth)))"
        assert page.evaluate(widths) == [1] * pictures
    page.get_by_role("link", name="more.html").click()
    page.wait_for_url("**/more.html")
    assert page.title() == ""
    page.close()
