"""Each function that an exercise asks for, with slips that none of its mistakes foresees."""

import ast

import pytest

from booktools.exercises.loader import exercise_ids, load
from booktools.exercises.variant import Variant
from booktools.fields import SourceError
from icl_lib.feedback.verdicts import judge

OPPOSITE = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
WITH_FUNCTIONS = [e for e in map(load, exercise_ids()) if e.checks and "def " in e.stub]


def slips(code, answers):
    """The code with one operator reversed, or with one argument stuck at its first value."""
    tree = ast.parse(f"first = {{}}\n{code}")
    for function in (node for node in tree.body if getattr(node, "name", None) in answers):
        for node in ast.walk(function):
            if isinstance(node, ast.BinOp) and type(right := node.op) in OPPOSITE:
                node.op = OPPOSITE[type(right)]()
                yield ast.unparse(tree)
                node.op = right
        for name in (argument.arg for argument in function.args.args):
            function.body[:0] = ast.parse(f"{name} = first.setdefault('{name}', {name})").body
            yield ast.unparse(tree)
            del function.body[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("exercise", WITH_FUNCTIONS, ids=lambda exercise: exercise.id)
def test_no_slip_gets_a_tick(exercise):
    variant = Variant.of_book(exercise)
    for code in slips(variant.answer_code, exercise.answers):
        try:
            names = variant.run(code)
        except SourceError:  # The reader would see that error.
            continue
        assert any(judge(names, variant.study_token).values()), code
