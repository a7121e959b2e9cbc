"""Score one submission."""

from collections.abc import Sequence
from dataclasses import replace

from booktools.course.assignments.history import Rulings, keys_for
from booktools.course.assignments.key import START, Key, KeyCell
from booktools.course.running.kernel import Outcome
from booktools.course.running.runs import Run
from booktools.course.running.submissions import Submission
from booktools.course.running.work import Answer, Response, Step, arrange
from booktools.exercises.cells import within
from icl_lib.feedback.namespaces import split_cell

_WRONG = "WrongAnswerError"  # what a test raises, with a message for the student


def _answer(check: KeyCell, steps: Sequence[Step]) -> Answer:
    tries = [step.outcome for step in steps if step.origin is check]
    right, last = any(not outcome.error for outcome in tries), tries[-1]
    fault = last.message if last.error == _WRONG else f"its test {last.trouble}."
    return Answer(check.answer, check.points, right, "correct." if right else fault)


def _by_one_key(submission: Submission, key: Key, run: Run) -> Submission:
    """Run the student's cells in their order, among the set-up and the tests of one key.

    If an ``%%exercise`` line is missing or wrong, they also run without any such line, all sharing
    their names, and the better result stands.
    """
    (steps, written), results = arrange(submission.cells, key), []
    files = {name: file.read() for name, file in submission.others.items()}

    def scored(outcomes: Sequence[Outcome]) -> Submission:
        ran = [replace(step, outcome=o) for step, o in zip(steps, outcomes, strict=True)]
        responses, notes = {}, list(submission.notes)
        for question in key.questions:
            answers = [_answer(check, ran) for check in question.having("check")]
            code = [step for step in ran if step.exercise == question.id and not step.origin]
            responses[question.id] = Response(answers, code, written[question.id])
        for step in (step for step in ran if step.outcome.error not in ("", _WRONG)):
            cell = f"a {step.origin.role} cell" if step.origin else "a cell"
            where = step.exercise or "Before the first exercise"
            notes.append(f"{where}: {cell} {step.outcome.trouble}.")
        return replace(submission, responses=responses, notes=tuple(notes))

    if START in key.cells and any(split_cell(cell.source)[0] for cell in submission.cells):
        sources = [
            within(step.exercise, step.source)
            if step.origin and step.origin.role == "check" and not split_cell(step.source)[0]
            else step.source
            for step in steps
        ]
        results.append(apart := scored(run([key.cells[START].source, *sources], files)[1:]))
        astray = any(split_cell(s.source)[0] != s.exercise for s in steps if not s.origin)
        if not astray or not any(response.failed for response in apart.responses.values()):
            return apart
    results.append(scored(run([split_cell(step.source)[1] for step in steps], files)))
    return max(results, key=lambda result: result.earned)


def score(submission: Submission, key: Key, rulings: Rulings, run: Run) -> Submission:
    """The submission with its `responses`, and with a note for each cell that went wrong."""
    fitting = keys_for(key, submission.version, rulings)
    result, *older = (_by_one_key(submission, fitted, run) for fitted in fitting)
    for name, response in result.responses.items():
        accepted = {answer for other in older for answer in other.response(name).passed}
        for answer in (a for a in response.answers if a.name in accepted and not a.passed):
            answer.passed, answer.message = True, "accepted: it was right before a correction."
    return result
