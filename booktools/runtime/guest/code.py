"""Run a reader's code as a notebook would run a cell, and judge it as the notebook does."""

import ast
import contextlib
import io
import sys
import traceback
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from icl_lib.explorers import Chart, Frame
from icl_lib.explorers.framework import chart as charting
from icl_lib.explorers.framework.definition import scene_json
from icl_lib.feedback.namespaces import split_cell
from icl_lib.feedback.verdicts import PAGE_FILE, judge

LONGEST_OUTPUT = 20_000  # characters
# What a word processor, a PDF or a phone makes of Python's signs.
_PASTED = str.maketrans(
    "\u00a0\u202f\u2009−–×‘’“”", "   --*''\"\"", "\u200b\u200e\u202c\u202d\ufeff"
)

Show = Callable[[dict[str, Any]], None]


class _Output(io.StringIO):
    def __init__(self, show: Show) -> None:
        super().__init__()
        self._show = show

    def write(self, text: str) -> int:
        if text and (left := LONGEST_OUTPUT - self.tell()) >= 0:
            shown = text if len(text) <= left else f"{text[:left]}\n… and more, not shown."
            super().write(shown)
            self._show({"printed": shown})
        return len(text)


def _no_input(prompt: str = "") -> str:
    raise RuntimeError("The page cannot ask for input(). Write the value in your code")


def _execute(code: str, names: dict[str, Any]) -> None:
    rest = split_cell(code)[1]  # as pasted from a notebook
    code = "\n" * (code.count("\n") - rest.count("\n")) + rest
    try:
        tree = ast.parse(code, PAGE_FILE)
    except SyntaxError:  # Replace those signs only if need be, since a string may mean them.
        tree = ast.parse(code.translate(_PASTED), PAGE_FILE)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, PAGE_FILE, "exec"), names)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), PAGE_FILE, "eval"), names)
        if value is not None:
            print(repr(value))


def _sentence(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename == PAGE_FILE:
        return f"Python cannot read line {error.lineno}: {error.msg}."
    lines = [
        at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == PAGE_FILE
    ]
    cause = ": ".join(filter(None, [type(error).__name__, str(error)[:1000].rstrip(".")]))
    if isinstance(error, ModuleNotFoundError):
        cause = (
            f"Python in the page has NumPy and icl_lib, and lacks {error.name}. For that, "
            "use a notebook"
        )
    return f"Your code stopped{f' at line {lines[-1]}' if lines else ''}. {cause}."


def run(code: str, show: Show, setup: str = "", token: str | None = None) -> dict[str, Any]:
    """The error that stops `code`, or else the verdicts of `token`.

    `show` gets what the code prints and draws, as it happens.
    """
    module = sys.modules["your_code"] = ModuleType("your_code")  # dataclasses look it up
    names, output, faults, stopped = vars(module), _Output(show), {}, None
    names.update(input=_no_input)
    charts: dict[Chart, int] = {}

    def draw(chart: Chart) -> None:
        scene = scene_json([chart.panel()], Frame(chart.marks))
        show({"chart": charts.setdefault(chart, len(charts)), "scene": scene})

    charting.draw_in_page = draw
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        warnings.catch_warnings(action="default"),
    ):
        warnings.showwarning = lambda message, *_: print(f"Warning: {message}")
        try:
            exec(setup, names)
            _execute(code, names)
            faults = judge(names, token) if token else {}
        except BaseException as error:
            stopped = _sentence(error)
    charting.draw_in_page = None
    return {"error": stopped, "verdicts": [{"answer": a, "fault": f} for a, f in faults.items()]}
