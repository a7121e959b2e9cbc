"""Draw an exercise's parameters from a course seed, and verify that it behaves as it declares."""

import hashlib
import itertools
import math
from collections.abc import Iterable

from booktools.exercises.model import Exercise, Value
from booktools.exercises.variant import Variant
from booktools.fields import SourceError
from icl_lib.feedback import sealed
from icl_lib.feedback.verdicts import UNANSWERED, judge

_ATTEMPTS = 12
_MOST_DRAWS = 100_000


def _values(exercise: Exercise, seed: str, attempt: int) -> dict[str, Value]:
    # A hash, unlike a random generator, gives the same draw in every version of every library.
    values = {}
    for p in exercise.parameters:
        digest = hashlib.sha256(f"{seed}/{exercise.id}/{p.name}/{attempt}".encode())
        values[p.name] = p.others[int(digest.hexdigest(), 16) % len(p.others)]
    return values


def _unrecognised_mistake(variant: Variant) -> str | None:
    token = variant.token(hidden=False)
    for mistake, namespace in variant.mistaken.items():
        faults = [fault for fault in judge(namespace, token).values() if fault]
        if variant.message(mistake) not in faults:
            outcome = f"is told {faults[0]!r}" if faults else "passes the visible checks"
            return f"the mistake {mistake.message!r} {outcome}; change the parameters or checks."
    return None


def _published_answer_that_fits(variant: Variant, book: Variant) -> str | None:
    checks = book.exercise.checks
    for check, probe, value in zip(checks, variant.probes, book.expected, strict=True):
        exempt = check.fixed or isinstance(value, str) or callable(book.solved[check.answer])
        if not exempt and sealed.matches(probe, value, probe["right"]):
            return (
                f"the book's value of {check.value!r} is right for a course too; make it depend "
                "on a parameter, or mark the check `fixed: true`."
            )
    return None


def draw(exercise: Exercise, seed: str) -> Variant:
    """The exercise as a course with this seed gets it.

    A draw is passed over if a published number fits it, or if it makes a declared mistake look
    like the right answer or like another mistake.
    """
    book = Variant.of_book(exercise)
    for attempt in range(_ATTEMPTS if exercise.parameters else 1):
        variant = Variant(exercise, _values(exercise, seed, attempt))
        if not exercise.checks:
            return variant
        problem = _published_answer_that_fits(variant, book) or _unrecognised_mistake(variant)
        if problem is None:
            return variant
    raise variant.error(str(problem))


def verify_variant(variant: Variant) -> None:
    """Raise SourceError unless the solution earns full marks, and the stub none."""
    for text in (variant.statement, variant.hint, variant.worked.solution):
        if "<<" in text:
            raise variant.error("a << is not closed by >> on the same line.")
    untouched = variant.run(variant.stub)
    if not variant.exercise.checks:
        return
    token = variant.token(hidden=True)
    for fault in judge(variant.run(variant.answer_code), token).values():
        if fault:
            raise variant.error(f"the solution fails (is it unseeded?): {fault}")
    for answer, fault in judge(untouched, token).items():
        if fault != UNANSWERED:
            raise variant.error(
                f"the stub must leave {answer} as `...`, or `raise NotImplementedError`; "
                f"the check says: {fault or 'correct.'}"
            )


def verify(exercise: Exercise, seeds: Iterable[str]) -> None:
    """Raise SourceError unless the exercise works with the book's values and with each seed's."""
    book = Variant.of_book(exercise)
    verify_variant(book)
    for answer in exercise.answers:
        hidden = [check.hidden for check in exercise.checks if check.answer == answer]
        if all(hidden):
            raise book.error(f"{answer} needs a visible check.")
        if callable(book.solved[answer]) and not any(hidden):
            raise book.error(f"the function {answer} needs a hidden check too, on other inputs.")
    if problem := _unrecognised_mistake(book):
        raise book.error(problem)
    for seed in list(seeds)[: None if exercise.parameters else 1]:
        variant = draw(exercise, seed)
        if exercise.parameters:
            verify_variant(variant)


def verify_every_draw(exercise: Exercise) -> None:
    """Raise SourceError unless the exercise works with all values that a course could get."""
    if (count := math.prod(len(p.others) for p in exercise.parameters)) > _MOST_DRAWS:
        raise SourceError(
            f"{exercise.path.name}: the parameters have {count:,} combinations, and --every tries "
            f"at most {_MOST_DRAWS:,}; give them fewer values, or use --seeds."
        )
    names = [parameter.name for parameter in exercise.parameters]
    for values in itertools.product(*(parameter.others for parameter in exercise.parameters)):
        verify_variant(Variant(exercise, dict(zip(names, values, strict=True))))
