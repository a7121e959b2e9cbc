"""Each notebook, used as students use it: with other settings, exercises, and out of order.

`OTHER_SETTINGS` in a page's checks holds the edits, as `"old text": "new text"`. They apply to the
cells tagged `settings`, and make the sizes small.
"""

import ast
import os
import random
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from booktools.exercises.loader import load, placements
from booktools.exercises.variant import Variant
from booktools.notebooks.book import Book
from booktools.notebooks.notebook import make_notebook
from booktools.project import ROOT
from icl_lib.feedback.namespaces import split_cell

BOOK = Book()
PAGES = {Path(page.name).name: page for page in BOOK.notebook_pages if page.is_executable}
WIDGET = "application/vnd.jupyter.widget-view+json"


def change_the_settings(notebook, name):
    checks = (ROOT / "book" / "checks" / f"{name}.py").read_text("utf-8")
    edits = ast.literal_eval(
        next(
            node.value
            for node in ast.parse(checks).body
            if ast.unparse(node).startswith("OTHER_SETTINGS =")
        )
    )
    cells = [cell for cell in notebook.cells if "settings" in cell.metadata.get("tags", [])]
    assert [old for old in edits if not any(old in cell.source for cell in cells)] == []
    pattern = re.compile("|".join(map(re.escape, sorted(edits, key=len, reverse=True))))
    for cell in cells:
        cell.source, count = pattern.subn(lambda match: edits[match[0]], cell.source)
        assert count, f"no edit changes this cell:\n{cell.source}"


def shown(cell):
    """What a student sees under a cell. A widget has a new identity each time."""
    assert not [out.text for out in cell.outputs if out.get("name") == "stderr"], cell.source
    kinds = {kind for output in cell.outputs for kind in output.get("data", {})}
    assert "image/png" in kinds or not cell.source.startswith("# Draw Figure"), cell.source
    assert WIDGET in kinds or not cell.source.splitlines()[-1].startswith("explorers."), cell.source
    text = "".join(out.get("text", "") for out in cell.outputs)
    data = [
        out.data
        for out in cell.outputs
        if "data" in out
        and "Explorer(" not in out.data.get("text/plain", "")
        and WIDGET not in out.data
    ]
    for words in [text, *(part.get("text/markdown", "") for part in data)]:
        assert not re.search(r"\bnan\b", words), cell.source
    return text, data


class Student:
    """Someone with a chapter's notebook open, and its settings made small."""

    def __init__(self, name, folder):
        self.notebook = make_notebook(BOOK, PAGES[name])
        change_the_settings(self.notebook, name)
        self.code = [cell for cell in self.notebook.cells if cell.cell_type == "code"]
        self.chapter = [
            cell
            for cell in self.code
            if not (split_cell(cell.source)[0] or "icl_lib.feedback" in cell.source)
        ]
        exercises = map(load, placements().get(name, []))
        self.exercises = {e.id: Variant.of_book(e) for e in exercises if e.checks}
        # The client puts each cell that it runs into its notebook, so it gets one of its own.
        scratch = nbformat.v4.new_notebook(cells=[new_code_cell()], metadata=self.notebook.metadata)
        self.client = NotebookClient(scratch, timeout=600, resources={"metadata": {"path": folder}})

    def run(self, cell):
        self.client.nb.cells[0] = cell  # where it looks for a chart that it must update
        return shown(self.client.execute_cell(cell, 0))

    def run_all(self):
        return {cell.id: self.run(cell) for cell in self.code}

    def answer(self, exercise, code):
        """Type `code` into the answer's cell, below its first line, and run it."""
        *_, cell = (cell for cell in self.code if split_cell(cell.source)[0] == exercise)
        cell.source = f"{cell.source.splitlines()[0]}\n{code}"
        self.run(cell)

    def check(self, exercise):
        (cell,) = (cell for cell in self.code if f'check_answers("{exercise}")' in cell.source)
        return self.run(cell)[0]


@pytest.fixture
def open_notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("TQDM_DISABLE", "1")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    return lambda name: Student(name, tmp_path)


def marks(printed):
    return set(re.findall(r"^[○✓✗]", printed, re.MULTILINE))


def spoil_the_names_of_others(student, variant):
    """Code that rebinds each name of the notebook, except those that this exercise relies on."""
    trees = [ast.parse(split_cell(cell.source)[1]) for cell in student.code]
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    exercise = variant.exercise
    own = [variant.setup, variant.answer_code, *(check.value for check in exercise.checks)]
    own += [mistake.code for mistake in exercise.mistakes]
    names = used - set(re.findall(r"\w+", " ".join(own)))
    return f"{' = '.join(sorted(names))} = None"


def do_the_exercises(student, order):
    """Answer each rightly and wrongly, in a mixed order, and check all again in another."""
    exercises, verdicts = student.exercises, {}
    for name in exercises:
        assert marks(student.check(name)) == {"○"}
    attempts = [(name, right) for name in exercises for right in (True, False)]
    for name, right in order.sample(attempts, len(attempts)):
        variant = exercises[name]
        mistake = order.choice(variant.exercise.mistakes)
        code = [spoil_the_names_of_others(student, variant), variant.answer_code]
        student.answer(name, "\n".join(code if right else [*code, mistake.code]))
        verdicts[name] = student.check(name)
        if right:
            assert marks(verdicts[name]) == {"✓"}, verdicts[name]
        else:
            assert variant.message(mistake) in verdicts[name]
    for name in order.sample(list(exercises), len(exercises)):
        assert student.check(name) == verdicts[name]
    return verdicts


@pytest.mark.parametrize("name", PAGES)
def test_change_the_settings_run_all_do_the_exercises_and_run_again(name, open_notebook):
    student, order = open_notebook(name), random.Random(name)
    with student.client.setup_kernel():
        first = student.run_all()
        if folder := os.environ.get("KEEP_NOTEBOOKS"):  # to look at the figures
            nbformat.write(student.notebook, Path(folder, f"{name}.ipynb"))
        verdicts = do_the_exercises(student, order)
        for cell in order.sample(student.chapter, len(student.chapter)):
            same = student.run(cell) == first[cell.id]
            assert same, f"run again, this cell shows something else:\n{cell.source}"
        assert {exercise: student.check(exercise) for exercise in verdicts} == verdicts


def test_in_hermite_a_right_answer_stays_right_after_the_next_exercise(open_notebook):
    student = open_notebook("hermite")
    first, second, *_ = student.exercises.values()
    (start,) = (cell for cell in student.code if "start_exercises" in cell.source)
    with student.client.setup_kernel():
        assert "Start the exercises" in student.check(first.exercise.id)
        student.run(start)
        for variant in (first, second):
            student.answer(variant.exercise.id, variant.answer_code)
        assert first.solved["a1"] != second.solved["a1"]
        assert marks(student.check(first.exercise.id)) == {"✓"}


def test_in_main_result_figure_1_takes_a_new_dimension_whatever_the_answer(open_notebook):
    student = open_notebook("main-result")
    exercise = next(iter(student.exercises.values()))
    page = make_notebook(BOOK, PAGES["main-result"])
    start = next(i for i, c in enumerate(page.cells) if re.search(r"^d = 64\b", c.source, re.M))
    end = next(i for i, c in enumerate(page.cells) if "The paper's Figure 1, rec" in c.source)
    figure = [cell for cell in student.notebook.cells[start:end] if cell.cell_type == "code"]
    with student.client.setup_kernel():
        for cell in student.code:  # the experiments after the figure do not matter here
            if cell not in student.chapter or student.notebook.cells.index(cell) < end:
                student.run(cell)
        before = student.run(figure[-1])
        figure[0].source = re.sub(r"(?m)^d = \d+", "d = 11", figure[0].source)
        unanswered = [student.run(cell) for cell in figure]
        student.answer(exercise.exercise.id, exercise.answer_code)
        assert [student.run(cell) for cell in figure] == unanswered
        assert unanswered[-1] != before
