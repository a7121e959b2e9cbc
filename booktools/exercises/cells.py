"""The notebook cells of an exercise."""

import textwrap
from collections.abc import Callable, Iterable

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from booktools.exercises.variant import Variant
from icl_lib.feedback import sealed
from icl_lib.feedback.namespaces import setting_lines

Convert = Callable[[str], str]
"""Turns MyST into the plain Markdown that Jupyter shows."""

WRITE_HERE = "*Write your answer here.*"
KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
FOLDED = {"jupyter": {"source_hidden": True}}  # JupyterLab still shows the first line
HOW_TO_ANSWER = (
    "Run the folded cell below, **Start the exercises**, first, and again whenever you restart "
    "the kernel: until then Jupyter says that `%%exercise` is not found. That line gives each "
    "exercise its own variables, apart from all others in this notebook. To work in a cell of your "
    "own, copy the line to its top. After changing an answer, run its cell and then the check."
)


def feedback_call(function: str, token: str) -> str:
    """Code that passes `token` to a function of `icl_lib.feedback`."""
    literal = "\n".join(f'    "{line}"' for line in textwrap.wrap(token, 72))
    return f"import icl_lib.feedback\n\nicl_lib.feedback.{function}(globals(), (\n{literal}\n))"


def start_cell(variants: Iterable[Variant], chapter_code: str | None = None) -> NotebookNode:
    """The folded cell that must run before the cells of these exercises.

    With `chapter_code`, the code of a chapter's other cells, it is for self-study and holds every
    check. Without, it is for an assignment and leaves out the hidden ones.
    """
    exercises = {}
    for variant in (variant for variant in variants if variant.exercise.stub):
        token = variant.token(hidden=False) if chapter_code is None else variant.study_token
        content = {"setup": variant.setup, "parameters": variant.values}
        content["probes"] = sealed.unseal(token)["probes"]
        if chapter_code:
            content["chapter_lines"] = list(setting_lines(chapter_code, variant.exercise.answers))
        exercises[variant.exercise.id] = content
    source = (
        "# @title Start the exercises\n"  # with cellView, this folds it in Colab
        "# Run this cell. It holds the sealed checks, and nothing that you need to read.\n"
        "import icl_lib.feedback\n\n"
        f'icl_lib.feedback.start_exercises("{sealed.seal({"exercises": exercises})}")'
    )
    return new_code_cell(source, metadata={**FOLDED, "cellView": "form"})


def within(exercise_id: str, code: str) -> str:
    """A cell that runs `code` among the names of an exercise."""
    return f'%%exercise {exercise_id}  # run "Start the exercises" first\n{code}'


def check_call(*arguments: str) -> str:
    """Code that checks an exercise, or one answer. It explains itself in a new kernel too."""
    quoted = ", ".join(f'"{argument}"' for argument in arguments)
    return f"from icl_lib.feedback import check_answers\ncheck_answers({quoted})"


def question_text(variant: Variant, heading: str, convert: Convert, *, hint: bool = True) -> str:
    """The heading, the statement and the folded hint."""
    exercise = variant.exercise
    text = f"{heading}\n\n*{exercise.summary}* · `{exercise.id}`\n\n{convert(variant.statement)}"
    if hint:
        text += f"\n\n<details>\n<summary>Hint</summary>\n\n{convert(variant.hint)}\n\n</details>"
    return text


def chapter_cells(variant: Variant, number: int, convert: Convert) -> list[NotebookNode]:
    """The cells of an exercise that has its own names, to follow a `start_cell`."""
    exercise, name = variant.exercise, variant.exercise.id
    heading = f"### Exercise {number}: {exercise.title}"
    cells = [new_markdown_cell(question_text(variant, heading, convert))]
    if exercise.stub:
        cells += [new_code_cell(within(name, code)) for code in (variant.setup, variant.stub)]
    if exercise.checks:
        cells.append(new_code_cell(check_call(name)))
    if exercise.rubric:
        cells.append(new_markdown_cell(WRITE_HERE))
    return cells
