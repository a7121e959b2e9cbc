"""List the book's exercises, make an assignment from them or from your own, and grade it."""

import argparse
import io
import sys
from pathlib import Path

from booktools.course.assignments.choosing import choose, listing
from booktools.course.folder import Assignment, CourseError
from booktools.fields import SourceError

_EXPLAINED = CourseError, SourceError, OSError
_RULINGS = {
    "void": "leave this question out of every total",
    "accept-both": "also accept the answer that an earlier key had",
    "undo": "take back the ruling on this question",
}


def _seconds(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time; give whole seconds, as in 60.")
    return int(text)


def _encoding(text: str) -> str:
    try:
        b"a".decode(text, errors="ignore")
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an encoding, such as cp1250.") from None
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m booktools.course", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    lister = commands.add_parser("list", help="show the exercises")
    lister.add_argument("exercises", nargs="*", metavar="ID_OR_CHAPTER", help="default: all")
    checker = commands.add_parser("check", help="try out exercise files of your own")
    checker.add_argument("exercises", nargs="+", metavar="FILE", help="such as my-exercise.md")
    maker = commands.add_parser("make", help="write a student's notebook and its key")
    grader = commands.add_parser("grade", help="grade submissions; this runs students' code")
    corrector = commands.add_parser("correct", help="show which scores a correction would change")
    for command in (maker, grader, corrector):
        command.add_argument("name", help="the assignment's name, such as hw1")
        command.add_argument("--course", type=Path, default="course", help="its folder (course)")
    maker.add_argument("exercises", nargs="+", metavar="ID_OR_CHAPTER", help="or a .md file")
    maker.add_argument("--seed", help="for a new course, in place of a random one")
    maker.add_argument("--no-hints", dest="hints", action="store_false", help="leave the hints out")
    maker.add_argument("--force", action="store_true", help="replace an assignment of this name")
    for command in (grader, corrector):
        command.add_argument("downloads", nargs="*", type=Path, help="zips or folders; remembered")
        command.add_argument("--encoding", type=_encoding, help="of sheets that are not in Unicode")
        command.add_argument(
            "--unconfined", action="store_true", help="run students' code with all your rights"
        )
        command.add_argument("--timeout", type=_seconds, help="seconds a cell (60); remembered")
        command.add_argument(
            "--force", action="store_true", help="replace edited results, and drop missing work"
        )
    grader.add_argument("--roster", type=Path, help="the platform's gradebook; it is remembered")
    grader.add_argument("--column", help="the assignment's title in Canvas, if it differs")
    grader.add_argument("--forget", action="store_true", help="drop the downloads not named now")
    grader.add_argument("--rerun", action="store_true", help="run unchanged notebooks again too")
    for ruling, effect in _RULINGS.items():
        corrector.add_argument(
            f"--{ruling}", dest=ruling, action="append", default=[], metavar="ID", help=effect
        )
    corrector.add_argument("--apply", action="store_true", help="keep the rulings, and grade")
    grader.set_defaults(apply=True)
    corrector.set_defaults(roster=None, column=None, forget=False, rerun=False)
    return parser


def _run(options: argparse.Namespace) -> None:
    """The imports wait until they are needed: they are slow, and need the instructor's extras."""
    if options.command == "list":
        print(listing(options.exercises))
    elif options.command == "check":
        from booktools.course.assignments.making import check

        for exercise in choose(options.exercises):
            check(exercise)
    elif options.command == "make":
        from booktools.course.assignments.making import make

        assignment, exercises = Assignment(options.course, options.name), choose(options.exercises)
        make(assignment, exercises, seed=options.seed, hints=options.hints, force=options.force)
    else:
        from booktools.course.grading import grade

        options.rulings = [(r, name) for r in _RULINGS for name in vars(options).get(r, [])]
        grade(Assignment(options.course, options.name), options)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every console can print every name
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        _run(_parser().parse_args(arguments))
    except _EXPLAINED as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        install = f'{sys.executable} -m pip install -c requirements-dev.txt -e ".[instructor]"'
        sys.exit(
            f"Error: this command needs {error.name}. In the book's folder, run\n    {install}"
        )
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command carries on from here.")


if __name__ == "__main__":
    main()
