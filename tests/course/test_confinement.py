"""What a careless cell can reach. Every file, socket and process here is the test's own."""

import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from booktools.course.folder import CourseError
from booktools.course.running import confinement, kernel
from booktools.course.running.confinement import Confinement
from booktools.project import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no confinement")
START = "import glob, os, pathlib, shutil, socket, subprocess, sys"
DETACH = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)', {!r}], start_new_session=True)"  # noqa: E501
TIDY = "for path in glob.glob('../*'): shutil.rmtree(path)"


@pytest.fixture
def stand_ins(monkeypatch):
    """A home, a temporary folder, and a system folder with a course in it. Each has a secret."""
    with tempfile.TemporaryDirectory() as top:  # pytest's own has too long a path for a socket
        folders = {n: Path(top, n).resolve() for n in ("home", "tmp", "system", "system/course")}
        for folder in folders.values():
            folder.mkdir()
            (folder / "secret").write_text("kept")
        monkeypatch.setenv("HOME", str(folders["home"]))
        monkeypatch.setenv("COURSE_TOKEN", "a stand-in")
        monkeypatch.setattr(tempfile, "tempdir", str(folders["tmp"]))
        monkeypatch.setattr(confinement, "_SYSTEM", f"{confinement._SYSTEM} {folders['system']}")
        yield folders
        assert {(folder / "secret").read_text() for folder in folders.values()} == {"kept"}


def left_running(mark):
    started = [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or [])]
    return [p for p in psutil.wait_procs(started, timeout=5)[1] if p.status() != "zombie"]


def test_a_submission_reaches_nothing_outside_its_folder(stand_ins):
    mark, address = str(stand_ins["home"]), str(stand_ins["system/course"] / "s")
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.create_server(address, family=socket.AF_UNIX),
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        private = [str(stand_ins[name] / "secret") for name in ("home", "tmp", "system/course")]
        refused = [
            *(f"open({path!r}).read()" for path in [*private, str(ROOT / "pyproject.toml")]),
            f"open({str(stand_ins['system'] / 'secret')!r}, 'w')",
            f"socket.create_connection({port.getsockname()}, 5)",
            f"socket.socket(socket.AF_UNIX).connect({address!r})",
            f"os.kill({bystander.pid}, 0)",
            f"open('/proc/{bystander.pid}/environ')",
            "os.environ['COURSE_TOKEN']",
        ]
        allowed = [
            f"open({str(stand_ins['system'] / 'secret')!r}).read()",
            "open('own', 'w').write('1'); (pathlib.Path.home() / 'secret').write_text('lost')",
            "import multiprocessing; multiprocessing.Lock()",
            DETACH.format(mark),
            "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
        ]
        overwrite = [f"open({path!r}, 'w').write('lost')" for path in private]  # see the fixture
        cells = [START, *allowed, *refused, *overwrite, TIDY]
        outcomes = kernel.run(cells, 300, {}, Confinement((stand_ins["system/course"],)))
        bystander.communicate(b"\n")
    by_cell = dict(zip(cells, outcomes, strict=True))
    assert [by_cell[cell].message for cell in allowed if by_cell[cell].error] == []
    assert by_cell[allowed[-1]].images
    assert [cell for cell in refused if not by_cell[cell].error] == []
    assert left_running(mark) == []


def test_even_unconfined_it_has_its_own_home_parent_and_environment(stand_ins):
    mark = str(stand_ins["home"])
    cells = [START, DETACH.format(mark), "(pathlib.Path.home() / 'secret').write_text('lost')"]
    cells += ["assert 'COURSE_TOKEN' not in os.environ", "assert os.listdir('..') == ['work']"]
    outcomes = kernel.run(cells, 300, {}, Confinement(enabled=False))
    assert [outcome.error for outcome in outcomes] == [""] * 5
    assert left_running(mark) == []
    assert [path.name for path in stand_ins["tmp"].iterdir()] == ["secret"]


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        ([], "could read other files, use the network, write outside"),
        (["not-a-program"], "is installed"),
        ([sys.executable, "-c", "exit('no namespaces')"], "no namespaces"),
    ],
)
def test_nothing_runs_unless_the_probe_is_held_in(real_course, monkeypatch, prefix, cause):
    course, ran = real_course, []
    monkeypatch.setattr(Confinement, "prefix", lambda self, folder: prefix)
    monkeypatch.setattr(kernel, "run", lambda c, *_: ran.append(1) or [kernel.Outcome()] * len(c))
    course.hand_in({"Ada.ipynb": course.notebook().solve()})
    with pytest.raises(CourseError, match=rf"(?s){cause}.*bubblewrap.*WSL.*--unconfined"):
        course.grade()
    assert not ran
    assert "Graded 1 of 1" in course.grade(unconfined=True)


def test_a_download_stays_hidden_when_it_is_not_named_again(course, stand_ins, monkeypatch):
    download = stand_ins["system/course"]
    course.notebook().solve().save(download / "Ada.ipynb")
    course.grade(download)
    rules, run = [], kernel.run
    monkeypatch.setattr(
        kernel, "run", lambda *given: rules.extend(given[3]._rules()) or run(*given)
    )
    course.command("grade", rerun=True)
    assert (str(download), False) in rules
