"""Each field of each file that people edit is spoilt in turn. The error must name both."""

import copy
import json
import math

import pytest
import yaml

from booktools.course.assignments.key import read_key
from booktools.course.folder import Assignment, CourseError
from booktools.exercises.loader import load
from booktools.fields import SourceError
from booktools.notebooks.book import Book
from booktools.project import EXERCISES, ROOT

# No field below may hold any of these.
SPOILT = [None, math.nan, math.inf, -1e300, 10**400, [None], [[None]]]


def paths(value, path=()):
    """The keys and indices that lead to each part of `value`."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def assert_named(read, content, path, *, error, file):
    """`read` must raise `error`, or accept a value that this field may hold."""
    field = next(key for key in reversed(path) if isinstance(key, str))
    for bad in [*SPOILT, "x", -1, 1e9, True, [], {1: None}]:
        holder = changed = copy.deepcopy(content)
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = bad
        try:
            read(changed)
            message = None
        except error as caught:
            message = str(caught)
        assert message is None or file in message
        assert bad not in SPOILT or field in (message or ""), (bad, message)


HEAD = {
    "title": "A title",
    "kind": "code",
    "difficulty": "easy",
    "minutes": 5,
    "points": 2,
    "parameters": {
        "c": {"book": 1, "from": 2, "to": 3, "step": 0.5},
        "rho": {"book": 1, "choices": [2]},
    },
    "checks": ["a", {"value": "a", "rtol": 0.1, "atol": 0.1, "hidden": True, "fixed": False}],
}
BODY = "".join(
    f"## {name}\n\n{'Words.' * (name != 'Stub')}\n```python\na = c\n```\n"
    for name in ("Statement", "Hint", "Stub", "Solution", "Mistakes")
)


@pytest.mark.parametrize("path", list(paths(HEAD)), ids=str)
def test_the_front_matter_of_an_exercise(tmp_path, path):
    def read(head):
        (tmp_path / "mine.md").write_text(f"---\n{yaml.safe_dump(head)}---\n{BODY}")
        return load("mine", tmp_path)

    assert read(HEAD).parameters[0].others == (2, 2.5, 3)
    assert_named(read, HEAD, path, error=SourceError, file="mine.md")


HEADER = {
    "tags": ["hide-input"],
    "mystnb": {"figure": {"name": "fig-a", "caption": "Words."}, "image": {"alt": "Words."}},
}


@pytest.mark.parametrize("path", list(paths(HEADER)), ids=str)
def test_the_header_of_a_cell(tiny_book, path):
    tiny = tiny_book(index="")

    def read(header):
        tiny.write("index", f"# Home\n\n```{{code-cell}}\n---\n{yaml.safe_dump(header)}---\n1\n```")
        return Book(tiny.root)

    assert read(HEADER).targets["fig-a"].title == "Words."
    assert_named(read, HEADER, path, error=SourceError, file="book/index.md:")


def test_the_build_stops_at_a_malformed_header_without_a_traceback(tiny_book):
    done = tiny_book(index="# Home\n\n```{code-cell}\n:tags:\n1\n```\n").build()
    assert done.returncode == 1
    assert "book/index.md:8: tags is empty" in done.stdout
    assert "traceback" not in done.stdout.lower()


def test_a_file_in_another_encoding_is_named(tmp_path):
    (tmp_path / "mine.md").write_text(
        (ROOT / EXERCISES / "faster-sine.md").read_text("utf-8"), "utf-16"
    )
    with pytest.raises(SourceError, match=r"mine\.md is not UTF-8 text"):
        load("mine", tmp_path)


STORED_KEY = ROOT / "tests" / "promises" / "stored" / "course" / "source" / "hw1" / "hw1.ipynb"
KEY = json.loads(STORED_KEY.read_bytes())
CHECK = next(i for i, cell in enumerate(KEY["cells"]) if cell["metadata"]["nbgrader"]["grade"])
KEY_PATHS = [
    ("cells",),
    ("cells", CHECK),
    ("cells", CHECK, "source"),
    ("cells", CHECK, "metadata"),
    ("cells", CHECK, "metadata", "nbgrader"),
    ("cells", CHECK, "metadata", "nbgrader", "points"),
    ("cells", CHECK, "metadata", "nbgrader", "grade_id"),
    ("metadata",),
    *(path for path in paths(KEY) if path[:2] == ("metadata", "icl_course")),
]


@pytest.mark.parametrize("path", KEY_PATHS, ids=str)
def test_the_key_of_an_assignment(tmp_path, path):
    assignment = Assignment(tmp_path, "hw1")
    assignment.key.parent.mkdir(parents=True)

    def read(key):
        assignment.key.write_text(json.dumps(key))
        return read_key(assignment)

    assert read(KEY).points > 0
    assert_named(read, KEY, path, error=CourseError, file="hw1.ipynb")
