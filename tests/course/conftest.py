"""A two-exercise book, and mock students who work on an assignment made from it."""

import copy
import csv
import io
import json
import re
import shutil
import zipfile
from contextlib import redirect_stdout
from functools import reduce

import pytest

from booktools.course import __main__ as command
from booktools.course.assignments.choosing import choose
from booktools.course.assignments.making import make
from booktools.course.folder import Assignment
from booktools.project import ROOT
from tests.course.stand_in import replace_the_kernel

SOLUTION = """def residual(a):
    return sum(x * x for m, x in enumerate(a) if m != 1)

noise = rho + 3 * c * c"""


@pytest.fixture(scope="session")
def small_book(tiny_book):
    chapter = "# One\n\n```{exercise} parabola\n```\n\n```{exercise} even-link\n```\n"
    root = tiny_book(index="# Index", one=chapter).root
    guide = (ROOT / "docs" / "exercises.md").read_text("utf-8")
    texts = re.findall(r"````markdown\n(---.*?)````", guide, re.DOTALL)
    (root / "book" / "exercises").mkdir()
    for name, text in zip(["parabola", "even-link"], texts, strict=True):
        (root / "book" / "exercises" / f"{name}.md").write_text(text, "utf-8")
    return root


class Notebook:
    """A student's copy, edited as plain JSON."""

    def __init__(self, assignment):
        self.json = json.loads(assignment.release.read_text("utf-8"))
        self.cells = self.json["cells"]

    def cell(self, name):
        return next(c for c in self.cells if c["metadata"]["nbgrader"]["grade_id"].endswith(name))

    def set(self, name, source):
        """Replace what a cell holds, below its %%exercise line if it has one."""
        first_line = re.match(r"(%%exercise.*\n)?", "".join(self.cell(name)["source"]))[0]
        self.cell(name)["source"] = first_line + source
        return self

    def solve(self, code=SOLUTION, text="By symmetry, $a_1 = -a_1$."):
        return self.set("__code", code).set("__written", text)

    def delete(self, *names):
        for name in names:
            self.cells.remove(self.cell(name))
        return self

    def add(self, after, source, kind="code"):
        cell = {"cell_type": kind, "source": source, "metadata": {"nbgrader": {"grade_id": ""}}}
        self.cells.insert(self.cells.index(self.cell(after)) + 1, cell)
        return self

    def duplicate(self, name, source=None):
        cell = copy.deepcopy(self.cell(name))
        cell["source"] = source or cell["source"]
        self.cells.insert(self.cells.index(self.cell(name)) + 1, cell)
        return self

    def __bytes__(self):
        return json.dumps(self.json).encode()

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(self))


class Course:
    def __init__(self, folder, book):
        self.book, self.handed_in = book, folder / "handed in"
        self.assignment = Assignment(folder / "my course [2]", "hw1")
        self.out, self.solution = self.assignment.grades, SOLUTION
        make(self.assignment, choose(["one"], book), seed="1", root=book)

    def notebook(self, assignment=None):
        return Notebook(assignment or self.assignment)

    def hand_in(self, files, name=None):
        """Write a download: a folder, or a zip if its name says so."""
        target = self.handed_in.with_name(name) if name else self.handed_in
        if target.suffix == ".zip":
            with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
                for path, content in files.items():
                    archive.writestr(path, bytes(content))
        for path, content in files.items() if target.suffix != ".zip" else ():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (target / path).write_bytes(bytes(content))
        return target

    def command(self, name, *words, **options):
        """What the command prints. A `CourseError` is raised as it is."""
        words = [name, "hw1", *words, "--course", self.assignment.course]
        for option, value in options.items():
            words += [f"--{option.replace('_', '-')}", *[value] * (value is not True)]
        with redirect_stdout(io.StringIO()) as printed:
            command._run(command._parser().parse_args(map(str, words)))
        return printed.getvalue()

    def grade(self, *downloads, **options):
        return self.command("grade", *(downloads or [self.handed_in]), **options)

    def mark(self, rows, name="marks.csv"):
        self.out.mkdir(parents=True, exist_ok=True)
        (self.out / name).write_text(f"student,exercise,part,out_of,mark,comment\n{rows}", "utf-8")

    def remake(self, *edits, names=("parabola", "even-link")):
        """Make it again from the instructor's own copies of the exercises, with these edits."""
        paths = [self.handed_in.with_name(f"{name}.md") for name in names]
        for path in paths:
            text = (self.book / "book" / "exercises" / path.name).read_text("utf-8")
            path.write_text(reduce(lambda text, edit: text.replace(*edit), edits, text), "utf-8")
        make(self.assignment, choose(list(map(str, paths)), self.book), force=True, root=self.book)

    def scores(self):
        return {who: f"{r['total']}/{r['out_of']} {r['status']}" for who, r in self.rows().items()}

    def page(self, name="marking"):
        return (self.out / f"{name}.html").read_text("utf-8")

    def rows(self, name="grades.csv"):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def copy_to(self, folder):
        other = copy.copy(self)
        shutil.copytree(self.handed_in.parent, folder)
        other.handed_in = folder / self.handed_in.name
        other.assignment = Assignment(folder / self.assignment.course.name, "hw1")
        other.out = other.assignment.grades
        return other


@pytest.fixture(scope="session")
def new_course(tmp_path_factory, small_book):
    """`new_course()` has the assignment hw1: 4 checked points, and 2 for a written answer."""
    return lambda: Course(tmp_path_factory.mktemp("course"), small_book)


@pytest.fixture(scope="session")
def made_once(new_course):
    return new_course()


@pytest.fixture
def real_course(made_once, tmp_path):
    """A course with no grades, moved away from where it was made."""
    return made_once.copy_to(tmp_path / "moved")


@pytest.fixture
def no_kernel(monkeypatch):
    replace_the_kernel(monkeypatch)


@pytest.fixture
def course(real_course, no_kernel):
    """The same, for the tests that are about files and marks, and so need no kernel."""
    return real_course
