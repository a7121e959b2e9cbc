"""Every exercise of the book, through an assignment and a real kernel."""

import csv
import json
import re

from booktools.course.__main__ import main
from booktools.course.assignments import making
from booktools.course.assignments.choosing import choose
from booktools.course.folder import Assignment
from booktools.exercises.loader import exercise_ids
from booktools.exercises.variant import Variant


def test_the_keys_code_earns_every_checked_point(tmp_path, monkeypatch):
    def other_values(exercise, seed):
        return Variant(exercise, {p.name: p.others[0] for p in exercise.parameters})

    # These are slow, and tests/exercises tries every exercise's draws, stub and mistakes.
    monkeypatch.setattr(Variant, "mistaken", {})
    monkeypatch.setattr(making, "draw", other_values)
    monkeypatch.setattr(making, "verify_variant", lambda variant: None)
    assignment, exercises = Assignment(tmp_path / "course", "all"), choose(exercise_ids())
    making.make(assignment, exercises)
    notebook = json.loads(assignment.release.read_text("utf-8"))
    key = {c["id"]: c["source"] for c in json.loads(assignment.key.read_text("utf-8"))["cells"]}
    (folder := tmp_path / "submissions").mkdir()
    for cell in notebook["cells"]:
        if cell["metadata"]["nbgrader"]["grade_id"].endswith("__code"):
            cell["source"] = key[cell["id"]]
    (folder / "able.ipynb").write_text(json.dumps(notebook))

    main(["grade", "all", str(folder), "--course", str(assignment.course)])

    with (assignment.grades / "grades.csv").open(encoding="utf-8-sig") as file:
        [able] = csv.DictReader(file)
    assert float(able["total"]) == sum(exercise.checked_points for exercise in exercises)
    assert able["notes"] == ""
    for page in ("marking.html", "feedback/able.html"):
        html = (assignment.grades / page).read_text("utf-8")
        assert re.findall(r"<(?:m[io][^>]*|code)>[^<]*\\[A-Za-z]+", html) == [], "TeX not typeset"
