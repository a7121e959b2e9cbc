"""A program written against the user docs of the release b90f698 keeps working."""

import inspect
import math
import pkgutil
import re
import runpy
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from booktools.exercises.loader import exercise_ids
from booktools.project import ROOT, contents, page_names
from icl_lib import LINK_NAMES


def stored(name):
    return (Path(__file__).with_name("stored") / name).read_text("utf-8").splitlines()


def keeps(old, new):
    """A default stays as it was, except that the list of all links grows with a new link."""
    return old == new or (new == LINK_NAMES and tuple(n for n in new if n in old) == old)


def breaks(released, member):
    """The parameters for which a call that fits the `released` signature might now fail."""
    old = inspect.signature(eval(f"lambda {released}: None", {"inf": math.inf})).parameters
    new = inspect.signature(member).parameters
    takes_any = {p.kind for p in new.values()} & {inspect.Parameter.VAR_KEYWORD}
    for position, was in enumerate(old.values()):
        now = new.get(was.name)
        if was.name.startswith("_"):
            fits = True
        elif was.kind in (was.VAR_POSITIONAL, was.VAR_KEYWORD):
            fits = any(p.kind == was.kind for p in new.values())
        elif now is None:
            fits = was.kind == was.KEYWORD_ONLY and takes_any
        else:
            fits = (
                now.kind in (was.kind, was.POSITIONAL_OR_KEYWORD)
                and (was.kind == was.KEYWORD_ONLY or list(new).index(was.name) == position)
                and (was.default is was.empty or now.default is not now.empty)
                and (was.default in (was.empty, ...) or keeps(was.default, now.default))
            )
        if not fits:
            yield was.name
    is_tuple = inspect.isclass(member) and issubclass(member, tuple)  # people unpack these
    for now in new.values():
        optional = now.default is not now.empty or now.kind in (now.VAR_POSITIONAL, now.VAR_KEYWORD)
        if now.name not in old and not now.name.startswith("_") and (is_tuple or not optional):
            yield now.name


def is_field(name):
    """Whether it is an attribute that only the instances of a class have."""
    owner, _, field = name.rpartition(".")
    with suppress(AttributeError, ImportError, TypeError):
        cls = pkgutil.resolve_name(owner)
        return field in inspect.get_annotations(cls) or field in inspect.signature(cls).parameters
    return False


def faults(line):
    name, bracket, released = line.partition("(")
    try:
        member = pkgutil.resolve_name(name if ":" in name else f"{name}:")
    except (AttributeError, ImportError):
        return [] if is_field(name) else [f"{name} is gone"]
    return [f"{name}: {p}" for p in breaks(released[:-1], member)] if bracket else []


def test_every_released_name_is_there_and_takes_the_released_calls():
    assert [fault for line in stored("signatures.txt") for fault in faults(line)] == []


@pytest.mark.parametrize(
    ("function", "broken"),
    [
        (lambda a, b=1, *, c=2: None, []),
        (lambda a=0, b=1, new=3, c=2, **more: None, []),
        (lambda a, b=1, *, c=2, new: None, ["new"]),
        (lambda a, new=3, b=1, *, c=2: None, ["b"]),
        (lambda a, *, b=1, c=2: None, ["b"]),
        (lambda a, b, *, c=3: None, ["b", "c"]),
        (lambda x, b=1: None, ["a", "c", "x"]),
    ],
)
def test_growth_is_told_from_a_break(function, broken):
    assert list(breaks("a, b=1, *, c=2", function)) == broken


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("line", stored("commands.txt"))
def test_a_command_keeps_its_flags(line, monkeypatch, capsys):
    module, *words = line.split()
    flags = {word for word in words if word.startswith("--")}
    monkeypatch.setattr(sys, "argv", [module, *(set(words) - flags), "--help"])
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_module(module, run_name="__main__")
    assert flags <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))


def test_make_keeps_its_targets():
    rules = re.findall(r"^([a-z][a-z -]*):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    assert set(stored("make-targets.txt")) <= set(" ".join(rules).split())


def test_the_contents_keep_the_pages():
    pages = {address for address in stored("addresses.txt") if address.startswith("book/")}
    assert pages <= {f"{name}.html" for name in page_names()}


def test_the_chapters_keep_their_numbers():
    numbered = {f"{entry.chapter} {entry.name}" for entry in contents()}
    assert set(stored("chapters.txt")) <= numbered


def test_the_exercises_keep_their_ids():
    assert set(stored("exercise-ids.txt")) <= set(exercise_ids())


def test_the_site_keeps_its_addresses(site_dir):
    assert [path for path in stored("addresses.txt") if not (site_dir / path).is_file()] == []
