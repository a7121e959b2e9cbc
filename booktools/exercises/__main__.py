"""Verify exercises: ``python -m booktools.exercises [ID or CHAPTER ...]``."""

import argparse
import sys

from booktools.exercises.loader import exercise_ids, load, placements
from booktools.exercises.variant import Variant
from booktools.exercises.verify import draw, verify, verify_every_draw
from booktools.fields import SourceError


def _show(variant: Variant) -> None:
    worked = variant.worked
    rubric = "\n".join(f"({c.points}) {c.text}" for c in worked.rubric)
    checks = variant.exercise.checks
    values = "\n".join(f"{c.value} = {v}" for c, v in zip(checks, variant.expected, strict=True))
    print(*filter(None, [variant.statement, worked.solution, rubric, values]), sep="\n\n---\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m booktools.exercises",
        description="Verify the solutions, stubs and declared mistakes of exercises.",
    )
    parser.add_argument("names", nargs="*", metavar="ID_OR_CHAPTER", help="default: all")
    parser.add_argument("--seeds", type=int, default=3, help="course seeds to try (default: 3)")
    parser.add_argument("--every", action="store_true", help="try all parameter values too (slow)")
    parser.add_argument("--show", action="store_true", help="print as a course would get it")
    options = parser.parse_args()
    try:
        chapters, failed = placements(), False
    except ValueError as error:
        sys.exit(f"Error: {error}")
    for name in [i for n in options.names for i in chapters.get(n, [n])] or exercise_ids():
        try:
            exercise = load(name)
            verify(exercise, map(str, range(options.seeds)))
            if options.every:
                verify_every_draw(exercise)
            print(f"ok      {name}")
            if options.show:
                _show(draw(exercise, "0"))
        except SourceError as error:
            failed = True
            print(f"FAILED  {error}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
