"""Pages in real kernels: side by side, cached, failing and interrupted."""

import asyncio
import signal
import sys
import time

import nbformat
import psutil
import pytest
from nbclient.exceptions import CellExecutionError

from booktools.site.execution import kernels
from booktools.site.execution.cache import Cache


def page(code, options=""):
    return f"# A page\n\n```{{code-cell}} ipython3\n{options}\n{code}\n```\n"


def started(done):
    assert done.returncode == 0, done.stdout
    return [line.split()[2] for line in done.stdout.splitlines() if "] started" in line]


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_prose_runs_nothing_and_code_runs_the_pages_that_may_use_it(tiny_book):
    figure = "---\nmystnb: {figure: {name: fig-a, caption: First words}}\n---"
    book = tiny_book(
        index=page("from icl_lib import plots\nplots.figure();", figure),
        helped=page("from helper import *\nprint(Settings().animal)"),
    )
    helper = book.root / "helper.py"
    helper.write_text("class Settings:\n    animal = 'aardvark'")
    assert started(book.build("--jobs", "1")) == ["book/helped", "book/index"]

    edit(book.root / "book" / "index.md", "First words", "Second words")
    assert started(book.build()) == []
    assert "Second words" in (book.html / "book" / "index.html").read_text("utf-8")

    edit(helper, "aardvark", "zebra")
    assert "book/helped" in started(book.build())
    assert "zebra" in (book.html / "book" / "helped.html").read_text("utf-8")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder on the import path, with a package in it."""
    (tmp_path / "mine" / "inner").mkdir(parents=True)
    (tmp_path / "mine" / "__init__.py").touch()
    (tmp_path / "mine" / "inner" / "links.py").write_text('"""A docstring."""')
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def one_cell(code="1"):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])


def install(folder):
    (folder / "new-1.0.dist-info").mkdir()
    (folder / "new-1.0.dist-info" / "METADATA").write_text("Name: new\nVersion: 1.0\n")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda folder, _: edit(folder / "mine/inner/links.py", "A doc", "B doc"), "the library"),
        (lambda folder, _: (folder / "numpy.py").touch(), "the library"),
        (lambda folder, _: install(folder), "an installed package"),
        (lambda _, patch: patch.setenv("JAX_ENABLE_X64", "1"), "an environment variable"),
    ],
    ids=["docstring", "new module", "package", "variable"],
)
def test_outputs_are_kept_until_an_input_changes(project, monkeypatch, change, reason):
    Cache(project).save("page", one_cell(), {})
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    assert Cache(project).restore("page", one_cell()) is None
    assert Cache(project).restore("page", one_cell("2")) == "its code changed"
    change(project, monkeypatch)
    assert Cache(project).restore("page", one_cell()) == f"{reason} changed"


def test_a_page_is_not_kept_if_the_library_was_edited_while_it_ran(project):
    cache = Cache(project)
    edit(project / "mine/inner/links.py", "A doc", "B doc")
    cache.save("page", one_cell(), {})
    assert cache.restore("page", one_cell()) == "not cached"


def test_pages_run_at_once_with_one_thread_each(tiny_book, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    code = f"""import os, time, numpy, threadpoolctl
assert {{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}} == {{1}}
os.mkdir({str(tmp_path)!r} + f"/{{os.getpid()}}")
for _ in range(600):
    if len(os.listdir({str(tmp_path)!r})) == 2:
        break
    time.sleep(0.1)
else:
    raise TimeoutError"""
    assert len(started(tiny_book(index=page(code), two=page(code)).build("--jobs", "2"))) == 2


@pytest.mark.parametrize(("gibibytes", "jobs"), [(0.5, 1), (3.5, 3), (100, 8)])
def test_cores_and_memory_bound_the_pages_at_once(monkeypatch, gibibytes, jobs):
    monkeypatch.setattr(kernels.machine, "available_memory", lambda: gibibytes * 2**30)
    monkeypatch.setattr(kernels.machine, "core_count", lambda: 8)
    assert kernels.default_jobs() == jobs


def test_a_failure_names_its_page_and_keeps_the_finished_ones_until_a_refresh(tiny_book):
    book = tiny_book(index="# Start", wrong="", first=page("1"))
    for code, message in [
        ("assert 1 + 1 == 3, 'a wrong' + ' claim'", "a wrong claim"),
        ("import os; os._exit(1)", "died"),
    ]:
        book.write("wrong", page(code))
        done = book.build("--jobs", "1")
        assert done.returncode != 0
        assert message in done.stdout.partition("A page failed")[2].partition("book/wrong")[2]
    assert "1 cached, 1 to run" in done.stdout
    book.write("wrong", "# Mended")
    assert started(book.build("--refresh")) == ["book/first"]


@pytest.mark.parametrize("tag", ["skip-execution", "raises-exception"])
def test_no_tag_lets_a_false_check_into_the_cache(tag):
    notebook = one_cell("assert 1 == 2")
    notebook.cells[0].metadata.tags = [tag]
    with pytest.raises(CellExecutionError):
        asyncio.run(kernels.execute(notebook, timeout=600, jobs=1))


def test_a_failure_stops_the_other_pages_at_once(tiny_book):
    book = tiny_book(index=page("import time\ntime.sleep(600)"), wrong=page("1 / 0"))
    with book.start("--jobs", "2") as build:
        try:
            log, _ = build.communicate(timeout=120)
        finally:
            build.kill()
    assert "ZeroDivisionError" in log.partition("A page failed")[2].partition("book/wrong")[2]
    assert "died" not in log


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupted_build_leaves_no_kernel_and_the_next_goes_on(tiny_book, tmp_path, name):
    mark = tmp_path / "pid"
    code = f"""import os, pathlib, time
mark = pathlib.Path({str(mark)!r})
if not mark.exists():
    mark.write_text(str(os.getpid()))
    time.sleep(600)"""
    book = tiny_book(index="# Start", long=page(code), first=page("1"))
    with book.start("--jobs", "1") as build:
        try:
            wait_until(lambda: build.poll() is not None or (mark.exists() and mark.read_text()))
            assert build.poll() is None, build.stdout.read()
            build.send_signal(signal.Signals[name])
            log, _ = build.communicate(timeout=60)
        finally:
            build.kill()
    assert build.returncode != 0
    assert "Traceback" not in log
    wait_until(lambda: has_ended(int(mark.read_text())))
    assert name != "SIGINT" or "The pages that finished are kept" in log
    assert started(book.build()) == ["book/long"]
