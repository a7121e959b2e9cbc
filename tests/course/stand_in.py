"""A stand-in for a kernel, which takes a second to start. It runs only these tests' code."""

from collections import defaultdict

from booktools.course.running import kernel
from booktools.course.running.confinement import Confinement
from icl_lib.feedback.namespaces import split_cell


def run_here(sources, *_):
    names, outcomes = defaultdict(dict), []
    for exercise, code in map(split_cell, sources):
        try:
            exec("" if "start_exercises(" in code else code, names[exercise])
            outcomes.append(kernel.Outcome())
        except Exception as error:
            outcomes.append(kernel.Outcome(type(error).__name__, str(error)))
    return outcomes


def replace_the_kernel(monkeypatch):
    monkeypatch.setattr(kernel, "run", run_here)
    monkeypatch.setattr(Confinement, "prove", lambda self: None)
