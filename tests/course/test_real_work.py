"""What students really hand in."""

import sysconfig
from pathlib import Path
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from booktools.course.marking.rendering import render
from booktools.course.platforms.archives import zipped
from booktools.course.running import kernel
from booktools.course.running.confinement import Confinement


def test_derivations_in_a_pdf_are_queued_and_linked(course):
    notebook = course.notebook().set("__code", course.solution)
    course.hand_in({"Ada/hw1.ipynb": notebook, "Ada/part #1.pdf": b"%PDF-1", "Bo.pdf": b"%PDF-2"})
    course.grade()
    assert course.scores() == {"Ada": "4/6 to mark", "Bo": "/6 not graded"}
    assert list(course.rows("marks.csv")) == ["Bo", "Ada"]
    links = BeautifulSoup(course.page(), "html.parser")("a")
    assert {(course.out / unquote(a["href"])).read_bytes() for a in links} == {b"%PDF-1", b"%PDF-2"}


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"Since \(a_1 = E[g f]\), and $ b_1 * c_1 * d_1 $ is small", 2),
        (r"So \\(a_1\\), \\[x\\] and \[y_1\]", 3),
        ("Thus\n\\begin{align}\na &= 1 \\\\\n- b &= 2 \\nonumber\n\\end{align}", 1),
        ("We get\n$$\na\n=\nb\n$$\nand so on", 1),
        ("\\begin{eqnarray}a &=& b\\label{one}\\end{eqnarray}", 1),
        ("| $|g|$ | b |\n|---|---|\n| $x$ | $\\$1$ |", 3),
        (r"$\newcommand{\E}{\mathbb{E}}$ So $\E[g] = 0$", 2),
        ("It costs \\$5, or `$a$` and \\$6.", 0),
    ],
)
def test_maths_is_found_where_jupyter_finds_it(text, formulas):
    page = BeautifulSoup(render(text), "html.parser")
    assert len(page("math")) == formulas
    assert "\\" not in page.text
    assert not page(["em", "li", "strong"])


def test_a_formula_cannot_break_out_of_an_attribute():
    pasted = "data:image/png;base64,AAAA"
    page = BeautifulSoup(render(f'![$"onload="x$]({pasted})'), "html.parser")
    assert page.img.attrs == {"src": pasted, "alt": '$"onload="x$'}


def test_no_way_of_installing_changes_the_environment(tmp_path):
    wheel, target = tmp_path / "quokka-1-py3-none-any.whl", tmp_path / "target"
    about = {"METADATA": b"Name: quokka\nVersion: 1", "WHEEL": b"Wheel-Version: 1.0", "RECORD": b""}
    wheel.write_bytes(zipped({f"quokka-1.dist-info/{name}": text for name, text in about.items()}))
    words = ["install", "--no-index", "--target", str(target), str(wheel)]
    pip = str(Path(sysconfig.get_path("scripts"), "pip"))
    cells = [f"{way} {' '.join(words)}" for way in ("%pip", "!pip", "%uv pip", "!uv pip")]
    cells += [
        f"import subprocess, sys\nsubprocess.check_call([{start}, *{words}])"
        for start in (repr(pip), "sys.executable, '-m', 'pip'")
    ]
    outcomes = kernel.run(cells, 300, {}, Confinement(enabled=False))  # or it could not write
    assert [outcome.error for outcome in outcomes] == [""] * 6
    assert not target.exists()


def test_a_missing_module_is_named_and_its_answer_is_queued(course):
    code = course.solution.replace("    return", "    import os, my_helpers as mine\n    return")
    course.mark("Bo,even-link,written,2,2,")
    course.grade(course.hand_in({"Bo.ipynb": course.notebook().solve(code)}))
    assert course.scores() == {"Bo": "4/6 to mark"}
    assert "not handed in: my_helpers." in course.rows()["Bo"]["notes"]
    assert "not handed in: my_helpers." in course.page()
