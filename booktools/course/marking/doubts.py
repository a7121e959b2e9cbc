"""When a zero must go to a person: it is final only if nothing handed in could earn the point."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from importlib.util import find_spec

from booktools.course.assignments.cells import Cell, bare
from booktools.course.assignments.key import Key, Question, grade_id
from booktools.course.running.submissions import Submission
from icl_lib.feedback.verdicts import UNANSWERED

# A function, an import or an assignment that is not indented, but not the `name = ...` of a stub.
_DEFINITION = re.compile(
    r"(?:^|`)(?:def +(\w+)|(?:from \S+ )?import (.+)|(\w[\w, ]*)=(?!=| *\.\.\.))", re.MULTILINE
)
# How a verdict says that there is no value to compare, as when a function prints its result.
_NO_VALUE = re.compile("the result is None| should be an? ")
_IMPORT = re.compile(r"^[ \t]*(?:from +(\w+)[\w.]* +import |import +([\w., ]+))", re.MULTILINE)


def missing_modules(submission: Submission) -> list[str]:
    """The modules that the student imports, and that are neither installed nor handed in."""
    code = submission.own_code
    lists = (package or names for package, names in _IMPORT.findall(code))
    imported = {name for names in lists for name in re.findall(r"(?:^|,) *(\w+)", names)}
    there = {name.partition("/")[0].removesuffix(".py") for name in submission.others}
    there |= {"__main__", *re.findall(r"%%writefile +(\w+)\.py", code)}
    return sorted(name for name in imported - there if not find_spec(name))


def _defined(sources: Iterable[str]) -> Counter[str]:
    """How often each name is given a value."""
    targets = ("".join(groups) for text in sources for groups in _DEFINITION.findall(text))
    return Counter(name for target in targets for name in re.findall(r"\w+", target))


def _may_be_prose(cell: Cell, key: Key) -> bool:
    """Whether a cell could hold a written answer. Answer code needs a comment or string for it."""
    added = set(bare(cell.source).splitlines()) - set("\n".join(key.given).splitlines())
    is_answer = cell.is_code and cell.name.endswith("__code")
    return not is_answer or any(re.search(r"[#'\"]", line) for line in added)


def _statements(sources: Iterable[str]) -> set[str]:
    """Each line that is not indented, together with the indented lines below it."""
    return {part.strip() for text in sources for part in re.split(r"\n(?=\S)", bare(text))}


def _may_be_in_words(
    names: set[str], question: Question, key: Key, graded: Submission, work: list[Cell]
) -> bool:
    """Whether text may give these answers. Another question's proof must show a sign of one."""
    cells = key.versions[graded.version].cells  # of the voided questions too
    essays = (n for n in graded.responses if n != question.id and grade_id(n, "written") in cells)
    proofs = {cell.source for name in essays for cell in graded.response(name).written}
    signs = [rf"\b{name}\b" for name in names]
    stub = "\n".join(cell.released for cell in question.having("code"))
    if any(f"def {name}(" not in stub for name in names):
        signs.append(r"\d[.,]\d")  # a decimal can be an answer, unless a function is asked for
    sign = re.compile("|".join(signs))
    return any(not c.is_code and (c.source not in proofs or sign.search(c.source)) for c in work)


def _about_code(question: Question, key: Key, copies: list[Submission], work: list[Cell]) -> str:
    """A reason why an answer that failed its test could still be right, or "" if there is none."""
    graded, *others = copies
    response, setup = graded.response(question.id), question.having("setup")
    asked, code = response.passed | response.failed, [step.source for step in response.code]
    for other in others:
        if right := response.failed & other.response(question.id).passed:
            return f"{min(right)} is right in {other.file}, which was handed in too."
    if any(step.outcome.error for step in response.code):
        return "A cell stopped early, perhaps before a right answer."
    verdicts = " ".join(answer.message for answer in response.answers)
    if response.code and _NO_VALUE.search(verdicts):
        return "An answer is not of the kind that its test reads. It may be printed, or in text."
    here, times = set(_defined(code)), _defined(cell.source for cell in graded.work)
    for name in sorted(response.failed):
        # Allow one definition here, and one for each question where this name was right.
        allowed = (name in here) + sum(name in r.passed for r in graded.responses.values())
        in_a_block_or_in_place = rf"^[ \t]+{name} *=(?!=)|^[ \t]*{name} *[-+*/]+="
        changes = re.findall(in_a_block_or_in_place, "\n".join(code), re.MULTILINE)
        if times[name] + len(changes) > allowed:
            return f"{name} is set more than once, or outside this question's code."
    used = {word for source in code for word in re.findall(r"\w+", bare(source))}
    own = here | asked | set(_defined(cell.source for cell in setup))
    if borrowed := used.intersection(_defined(cell.source for cell in work)) - own:
        return f"The code uses {min(borrowed)}, which is set outside this question."
    if " raise" in verdicts and any("import *" in c.source for c in work if c.source not in code):
        return "The code may use a name that is imported outside this question."
    unset = (response.failed - here) | {a.name for a in response.answers if a.message == UNANSWERED}
    if unset:
        # A statement that sets only the other answers cannot hold this one.
        targets = [set(_defined([text])) for text in _statements(code) - _statements(key.given)]
        in_code = any(not names or names - (asked - unset) for names in targets)
        if others or in_code or _may_be_in_words(unset, question, key, graded, work):
            return f"{min(unset)} is not set, but may be given in words or in another form."
    return "The answer may be in another file that was handed in." if graded.may_have_more else ""


def find_doubts(
    key: Key, copies: list[Submission], work: list[Cell], broken: Collection[str]
) -> dict[tuple[str, str], str]:
    """The reasons for showing a part to a marker, by exercise and part.

    The first of a student's `copies` is the one that is graded, and `work` has their own cells from
    all. `broken` names the questions that the key itself fails.
    """
    submission, doubts = copies[0], {}
    errors = {step.outcome.error for each in submission.responses.values() for step in each.code}
    in_cells = "SyntaxError" in errors or any(_may_be_prose(cell, key) for cell in work)
    wrote = in_cells or submission.may_have_more
    for question in key.questions:
        response = submission.response(question.id)
        if wrote and not response.written and not submission.refusal:
            doubts[question.id, "written"] = "There is no text here, but there may be elsewhere."
        if response.failed:
            if response.code and (question.id in broken or missing_modules(submission)):
                doubts[question.id, "code"] = "The tests may have failed for a cause of their own."
            elif reason := _about_code(question, key, copies, work):
                doubts[question.id, "code"] = reason
    return doubts
