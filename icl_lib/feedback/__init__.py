"""Feedback on the book's exercises. The check cells of chapters and assignments call this."""

import contextlib
import io
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from icl_lib.feedback.namespaces import ExerciseNamespaces, ExerciseState
from icl_lib.feedback.sealed import seal, unseal
from icl_lib.feedback.verdicts import UNANSWERED, judge

__all__ = ["WrongAnswerError", "check", "check_answers", "require", "start_exercises"]


class WrongAnswerError(AssertionError):
    """What `require` raises."""


@cache
def _namespaces() -> ExerciseNamespaces:
    from IPython.core.getipython import get_ipython

    if (shell := get_ipython()) is None:
        raise RuntimeError("exercises need IPython; run this cell in a notebook.")
    return ExerciseNamespaces(shell)


def start_exercises(token: str) -> None:
    """Give each exercise of a notebook its own names. The cell "Start the exercises" calls this.

    From then on, a cell whose first line is ``%%exercise <id>`` sees and changes only the names of
    that exercise. Calling it again loses no answer.

    Args:
        token: The text that the cell came with. It holds each exercise's set-up and checks.
    """
    known = _namespaces().by_id
    for name, content in unseal(token)["exercises"].items():
        if name not in known or any(getattr(known[name], k) != v for k, v in content.items()):
            known[name] = ExerciseState(**content)


def check_answers(exercise: str, answer: str | None = None) -> None:
    """Print whether the answers to an exercise are right, as its cells last left them.

    Args:
        exercise: Its id, as in the first line of its cells.
        answer: The name of the one answer to check, if not all.
    """
    known = _namespaces().by_id
    if not known:
        print(
            "○ Nothing is checked yet, as the kernel is new. Run the cell “Start the exercises”, "
            "above the first exercise, then the cell with your answer, and then this one."
        )
        return
    if exercise not in known:
        raise ValueError(f"exercise is {exercise!r}; give one of {', '.join(known)}.")
    state = known[exercise]
    probes = [probe for probe in state.probes if answer in (None, probe["answer"])]
    if not probes:
        raise ValueError(f"{exercise} has no check for answer={answer!r}; restore this cell.")
    if astray := sorted(state.astray & {probe["answer"] for probe in probes}):
        print(
            f"○ Not checked: {', '.join(astray)} was last set in a cell that does not begin with "
            f"this line:\n%%exercise {exercise}\n"
            "Make that the first line of the cell with your answer, and run that cell again."
        )
    elif state.unfinished & {probe["answer"] for probe in probes}:
        print("○ The cell with your answer stopped with an error. Mend it, and run it again.")
    else:
        check(vars(state.module), seal({"parameters": state.parameters, "probes": probes}))


def check(namespace: Mapping[str, Any], token: str) -> None:
    """Print whether each answer to an exercise is right and, if not, the likely mistake.

    A wrong or missing answer raises nothing, so that "Run all" carries on.

    Args:
        namespace: The notebook's ``globals()``.
        token: The text that the check cell came with. It holds hashes of the right answers and of
            common wrong ones, and not the answers themselves.
    """
    faults = judge(namespace, token)
    for answer, fault in faults.items():
        mark = "✓" if fault is None else "○" if fault == UNANSWERED else "✗"
        print(f"{mark} {answer}: {fault or 'correct.'}")
    if set(faults.values()) <= {None, UNANSWERED}:
        return
    for name, given in unseal(token)["parameters"].items():
        if not np.array_equal(namespace.get(name, given), given):
            print(
                f"This exercise has {name} = {given!r}, and {name} has since been changed. "
                "Run the exercise's cells again, from its first."
            )


def require(namespace: Mapping[str, Any], token: str) -> None:
    """Raise `WrongAnswerError` unless each answer is right. The hidden tests of a key call this.

    The message names the likely mistake, and reveals no hidden input. The arguments are as for
    `check`.
    """
    with contextlib.redirect_stderr(io.StringIO()):  # nbgrader takes a warning for a failure
        faults = judge(namespace, token, discreet=True)
    for fault in faults.values():
        if fault:
            raise WrongAnswerError(fault)
