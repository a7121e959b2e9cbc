"""A zero is final only if nothing that the student handed in could earn the point."""

import json
import os
import random
import re

import pytest

from booktools.course.assignments.choosing import choose
from booktools.course.assignments.making import make
from booktools.course.folder import Assignment
from booktools.course.platforms import archives

LINE = "%%exercise {}\n".format
# Two questions ask for the name `noise`, and two for a derivation.
CODE = {
    "parabola": [
        "def square(x):\n    return x * x",
        "def residual(a):\n    return sum(map(square, a)) - square(a[1])",
        "noise = rho + 3 * c * c",
    ],
    "twin": ["def energy(a):\n    return np.dot(a, a) - a[1] ** 2", "noise = 2 * rho + 3 * c * c"],
}
PROOFS = {"even-link": "The first proof", "again": "The second proof"}


@pytest.fixture
def four_questions(course):
    texts = {path.stem: path.read_text("utf-8") for path in course.book.glob("book/exercises/*")}
    twin = (
        texts["parabola"]
        .replace("noise = rho +", "noise = 2 * rho +")
        .replace("residual", "energy")
    )
    texts["twin"] = twin.replace("assert np.isclose(noise, library)", "pass")
    texts["again"] = texts["even-link"].replace("Show that", "Prove that")
    paths = [
        course.handed_in.with_name(f"{n}.md") for n in ("parabola", "even-link", "twin", "again")
    ]
    for path in paths:
        path.write_text(texts[path.stem], "utf-8")
    exercises = choose(list(map(str, paths)), course.book)
    make(course.assignment, exercises, force=True, root=course.book)
    return course


def disturbed(course, rng):
    """The files of a right submission, some of whose parts are moved, duplicated or renamed."""
    notebook, spare, files = course.notebook(), course.notebook(), {}
    parts = [(name, "code", text) for name, texts in CODE.items() for text in texts]
    parts += [(name, "written", text) for name, text in PROOFS.items()]
    chosen, in_place = rng.sample(parts, rng.randint(1, 4)), {}
    moves = {
        part: rng.choice(["add", "add", "append", "copy", "rename", "file", "spare"])
        for part in chosen
    }
    # The helper keeps its name, or the code would be wrong. So does a `noise` if the other moves
    # too, since that could put a wrong value under the right name, which is a wrong answer.
    fixed = ("def square", "noise") if sum("noise" in p[2] for p in moves) > 1 else "def square"
    for name, role, text in parts:
        move = moves.get((name, role, text))
        if move == "rename" and role == "code" and not text.startswith(fixed):
            text = re.sub(r"^(def )?", r"\1my_", text, count=1)
        if move in (None, "copy", "rename"):
            in_place.setdefault(f"{name}__{role}", []).append(text)
    for cell, texts in in_place.items():
        notebook.set(cell, "\n".join(texts))
    for (name, role, text), move in moves.items():
        line = rng.choice(["", LINE(name), "# Mine\n" + LINE(name), LINE(rng.choice(list(CODE)))])
        if move in ("add", "copy"):
            kind = rng.choice(["code", "code", "markdown", "raw"])
            source = text if kind != "code" else line + "# " * (role == "written") + text
            cell = {"cell_type": kind, "source": source, "metadata": {}}
            notebook.cells.insert(rng.randint(0, len(notebook.cells)), cell)
        elif move == "append":
            cell = rng.choice(notebook.cells)
            comment = "# " * (role == "written" and cell["cell_type"] == "code")
            cell["source"] = f"{''.join(cell['source'])}\n{comment}{text}"
        elif move == "file":
            fresh = json.dumps({"cells": [{"cell_type": "code", "source": text}]})
            files[f"{len(files)}{rng.choice(['.py', '.txt', '.ipynb'])}"] = fresh.encode()
        elif move == "spare":
            cell = spare.cell(f"{name}__{role}")
            cell["source"] = f"{''.join(cell['source'])}\n{text}"
    if rng.random() < 0.3:
        for cell in notebook.cells:
            cell.update(metadata={}, id="renewed")
    names = rng.sample(["hw1.ipynb", "hw1 (1).ipynb", "final.IPYNB.txt"], 2)
    return files | dict(zip(names, [notebook, spare], strict=True))


def test_wherever_a_right_answer_is_it_earns_its_points_or_reaches_a_marker(four_questions):
    course, rng = four_questions, random.Random(int(os.environ.get("ICL_TEST_SEED", "0")))
    students = {f"s{i}": disturbed(course, rng) for i in range(200)}
    course.grade(course.hand_in({f"{s}/{n}": f for s in students for n, f in students[s].items()}))
    rows, entries = course.rows(), re.split("<h[23]>", course.page())
    for student, row in rows.items():
        waiting = row["to_mark"].split()
        assert [name for name in CODE if row[name] != "4" and name not in waiting] == [], student
        assert set(PROOFS) <= set(waiting), student
        shown = [
            entry for entry in entries if entry.startswith(f"{student}: not marked yet (out of 2")
        ]
        for entry, proof in zip(shown, PROOFS.values(), strict=True):
            assert proof in entry or "Also handed in" in entry, student
    assert 10 < sum(row["parabola"] == row["twin"] == "4" for row in rows.values()) < 190


def test_a_plainly_wrong_or_missing_answer_needs_no_marker(four_questions):
    course = four_questions
    wrong = course.notebook().set("parabola__code", "residual = sum\nnoise = 1")
    wrong.set("twin__code", "\n".join(CODE["twin"]))
    half = course.notebook().set("twin__code", f"{CODE['twin'][0]}\nnoise = ...")
    half.set("parabola__code", "\n".join(CODE["parabola"]))
    course.grade(course.hand_in({"Wrong.ipynb": wrong, "Half.ipynb": half}))
    assert course.scores() == {"Half": "6/12 complete", "Wrong": "4/12 complete"}


def test_an_import_or_a_proof_in_the_wrong_code_cell_reaches_a_marker(four_questions):
    course = four_questions
    imported = course.notebook().set("twin__code", "import math")
    imported.set("parabola__code", course.solution.replace("sum(", "math.fsum("))
    typed = course.notebook().set("twin__code", "By symmetry the mean is zero")
    course.grade(course.hand_in({"Imported.ipynb": imported, "Typed.ipynb": typed}))
    assert "parabola" in course.rows()["Imported"]["to_mark"]
    assert "even-link" in course.rows()["Typed"]["to_mark"]


def test_an_answer_in_a_form_that_no_test_reads_reaches_a_marker(four_questions, monkeypatch):
    course, new = four_questions, four_questions.notebook
    function, right = course.solution.split("\n\n")
    stub = "def residual(a):\n    raise NotImplementedError"
    codes = {
        "above the stub": f"{course.solution}\nnoise = ...",
        "printed": f"{function}\nprint(rho + 3 * c * c)",
        "printed, not returned": f"def residual(a):\n    print(np.dot(a, a) - a[1] ** 2)\n{right}",
        "as text": f"{function}\nnoise = '7.05'",
        "before a loop": f"{course.solution}\nfor k in (1, 2):\n    noise = k",
        "then scaled": f"{course.solution}\nnoise *= 100",
        "in a comment": f"{function}\nnoise = ...  # 7.05",
        "after a call of the stub": f"{stub}\nresidual([1])\n{right}",
        "below the raise": f"{stub}\n    return np.dot(a, a) - a[1] ** 2\n{right}",
    }
    files = {f"{name}.ipynb": new().set("parabola__code", code) for name, code in codes.items()}
    files["under a proof.ipynb"] = new().set("even-link__written", "Symmetry. In 1 it is 7.05.")
    starred = new().set("parabola__code", course.solution.replace("sum(", "fsum("))
    files["star.ipynb"] = starred.set("twin__code", "from math import *")
    monkeypatch.setattr(archives, "LARGEST_FILE", 10**5)
    for name, content in {"answers.csv": b"noise,7.05", "scan.pdf": bytes(10**5 + 1)}.items():
        files |= {f"{name}/hw1.ipynb": new(), f"{name}/{name}": content}
    course.grade(course.hand_in(files))
    rows = course.rows()
    assert len(rows) == 13
    assert [name for name, row in rows.items() if "parabola" not in row["to_mark"]] == []


def test_a_proof_or_a_data_file_alone_sends_no_blank_answer_to_a_marker(four_questions):
    course = four_questions
    notebook = course.notebook().set("even-link__written", "By symmetry, $a_1 = -a_1 = 0$.")
    notebook.set("twin__code", "\n".join(["table = 'data.csv'", *CODE["twin"]]))
    course.grade(course.hand_in({"Ada/hw1.ipynb": notebook, "Ada/data.csv": b"1"}))
    assert "parabola" not in course.rows()["Ada"]["to_mark"]


def test_a_decimal_or_an_import_elsewhere_does_not_reopen_a_plain_zero(four_questions):
    course = four_questions
    proof = course.notebook().set("parabola__code", CODE["parabola"][2])
    proof.set("twin__code", "\n".join(CODE["twin"])).set("even-link__written", "Say c is 0.1.")
    starred = course.notebook().set("parabola__code", f"{course.solution} + 1")
    starred.set("twin__code", "\n".join(["from math import *", *CODE["twin"]]))
    course.grade(course.hand_in({"Ada.ipynb": proof, "Bo.ipynb": starred}))
    for row in course.rows().values():
        assert (row["parabola"], "parabola" in row["to_mark"]) == ("2", False)


def test_voiding_a_question_does_not_make_its_proof_a_stray_answer(course):
    course.grade(course.hand_in({"Ada.ipynb": course.notebook().set("__written", "By symmetry.")}))
    course.command("correct", void="even-link", apply=True, force=True)
    assert course.scores() == {"Ada": "0/4 complete"}


def test_a_comment_above_the_exercise_line_costs_nothing(course):
    notebook = course.notebook()
    notebook.cell("__code")["source"] = f"# Question 1\n\n{LINE('parabola')}{course.solution}"
    course.grade(course.hand_in({"Ada.ipynb": notebook}))
    assert (course.rows()["Ada"]["parabola"], course.rows()["Ada"]["notes"]) == ("4", "")


@pytest.mark.parametrize("names", [("hw1", "hw1 (1)"), ("hw1 (1)", "hw1")])
def test_of_two_undated_notebooks_the_better_is_graded(course, names):
    old = course.notebook().solve("noise = 0", "A draft").add("__code", "1")
    folder = "Ada_11_assignsubmission_file"
    both = zip(names, [old, course.notebook().solve()], strict=True)
    course.grade(course.hand_in({f"{folder}/{name}.ipynb": notebook for name, notebook in both}))
    assert course.rows()["Ada"]["parabola"] == "4"
    assert f"{names[1]}.ipynb scores best" in course.rows()["Ada"]["notes"]
    assert "A draft" in course.page()


def test_a_later_download_displaces_no_right_answer_in_silence(course):
    other = Assignment(course.assignment.course, "hw0")
    make(other, choose(["one"], course.book), root=course.book)
    right = course.notebook().set("__code", course.solution)
    later = {
        "Ada.ipynb": course.notebook(other).solve(),
        "Bo.ipynb": course.notebook(),
        "Cy.ipynb": course.notebook().set("__code", "noise = 0"),
    }
    course.grade(course.hand_in(dict.fromkeys(later, right), "submissions.zip"))
    course.grade(course.hand_in(later, "submissions.zip"))
    assert course.scores() == {"Ada": "4/6 complete", "Bo": "4/6 complete", "Cy": "0/6 to mark"}
    assert "is the wrong assignment, hw0" in course.rows()["Ada"]["notes"]
