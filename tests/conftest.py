"""Fixtures for tests that need the built site, a browser or a throwaway book."""

import gc
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from booktools.site.server import Handler
from icl_lib.simulation.machine import core_count

ROOT = Path(__file__).resolve().parents[1]
SUB_PATH = "/courses/the-book"
SLOW_FIXTURES = {"browser", "tiny_book"}
SLOW_TESTS = (
    "tests/browser/",
    "tests/course/",
    "tests/explorers/test_old_widgets.py",
    "tests/notebooks/test_students.py",
    "tests/exercises/test_catalogue.py::test_the_solution_earns_all",
    "tests/icl_lib/simulation/test_sweep_executors.py::test_links_from_a_notebook",
    "tests/icl_lib/simulation/test_sweeps.py::test_a_dask_cluster",
    "tests/notebooks/test_book.py",
    "tests/promises/test_stored_files.py",
    "tests/site/test_packaging.py",
    "tests/site/test_preview.py",
)
LONGEST_FILES = {
    "test_answers.py",
    "test_binder.py",
    "test_experiments.py",
    "test_pages.py",
    "test_students.py",
}
FRONT_MATTER = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {display_name: Python 3, language: python, name: python3}
---
"""


def pytest_addoption(parser):
    parser.addoption(
        "--site", default=ROOT / "_build" / "html", help="the built site that `built` tests read"
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """A test often waits for a browser or a kernel, and a spare worker uses that time."""
    return core_count() + 1


def pytest_configure(config):
    gc.set_threshold(50_000)  # By default the collector searches the parsed pages over and over.
    config.addinivalue_line("markers", "slow: left out of `make check`")
    config.addinivalue_line("markers", "built: reads the built site, so runs after the build")
    if getattr(config.option, "numprocesses", None):
        # The workers inherit this. They fill the cores, and more threads would only queue.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "site_dir" in item.fixturenames:
            item.add_marker(pytest.mark.built)
        if SLOW_FIXTURES & set(item.fixturenames) or item.nodeid.startswith(SLOW_TESTS):
            item.add_marker(pytest.mark.slow)
    # Files are handed to the workers in this order. Ending on quick ones leaves no core idle.
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path.name not in LONGEST_FILES, item.path not in slow_files))


def _fail_if_skipped_under_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped under CI=true. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_under_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_under_ci((yield))


@pytest.fixture(scope="session")
def site_dir(request):
    folder = Path(request.config.getoption("--site")).resolve()
    if not (folder / "index.html").exists():
        pytest.skip(f"There is no site in {folder}. Run `make book` first.")
    return folder


class _SubPathHandler(Handler):
    def send_head(self):
        if not self.path.startswith(f"{SUB_PATH}/"):
            return self.send_error(404)
        self.path = self.path.removeprefix(SUB_PATH)
        return super().send_head()


@pytest.fixture(scope="session")
def serve():
    """`serve(folder)` serves it on loopback under a sub-path, and gives its URL, ending in /."""
    servers = []

    def start(folder):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_SubPathHandler, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}{SUB_PATH}/"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def site_url(serve, site_dir):
    return serve(site_dir)


# Not for the whole session: Playwright holds the event loop that running a notebook needs.
@pytest.fixture(scope="module")
def browser():
    from booktools.site import chromium

    if problem := chromium.why_unavailable():
        pytest.skip(problem)
    with chromium.launch() as instance:
        yield instance


@dataclass
class Tab:
    """A Playwright page, and everything that has gone wrong in it."""

    page: object
    errors: list = field(default_factory=list)
    third_party: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def __post_init__(self):
        self.page.set_default_timeout(120_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_message)
        self.page.on("request", lambda request: self.requests.append(request.url))
        # Such requests are recorded and stopped, so that no test reaches another host.
        self.page.route(re.compile(r"^(?!http://127\.0\.0\.1:|file:|blob:)"), self._stop)

    def _note_message(self, message):
        if message.type == "error":
            self.errors.append(f"{message.text} ({message.location['url']})")

    def _stop(self, route):
        self.third_party.append(route.request.url)
        route.abort()

    def close(self):
        """Close the page, and check that nothing went wrong in it."""
        self.page.close()
        assert self.errors == []
        assert self.third_party == []


@pytest.fixture(scope="module")
def open_tab(browser):
    """`open_tab(url, width=1280, theme="light", **context_options)` gives a typeset `Tab`."""
    from booktools.site import chromium

    def open_(url, *, width=1280, theme="light", **options):
        size = {"width": width, "height": 900}
        tab = Tab(browser.new_page(viewport=size, color_scheme=theme, **options))
        if options.get("java_script_enabled", True):
            chromium.visit(tab.page, url)
        else:
            tab.page.goto(url)
        return tab

    return open_


def _heed_interrupts():
    """A suite that is started in the background ignores SIGINT, and its children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class TinyBook:
    """A throwaway book with the real `_config.yml`. The first page is its root."""

    def __init__(self, root, pages):
        self.root, self.html = root, root / "_build" / "html"
        (root / "book").mkdir(parents=True)
        shutil.copy(ROOT / "_config.yml", root)
        shutil.copy(ROOT / "book" / "references.bib", root / "book")
        for name, text in pages.items():
            self.write(name, text)
        first, *others = (f"book/{name}" for name in pages)
        parts = [{"caption": "Part", "numbered": 1, "chapters": [{"file": n}]} for n in others]
        contents = {"format": "jb-book", "root": first} | ({"parts": parts} if parts else {})
        (root / "_toc.yml").write_text(yaml.safe_dump(contents), "utf-8")

    def write(self, name, text):
        front_matter = FRONT_MATTER if "{code-cell}" in text else ""
        (self.root / "book" / f"{name}.md").write_text(front_matter + text, "utf-8")

    def build(self, *arguments):
        """Run the build. Modules in the book's root take precedence over the checkout's."""
        with self.start(*arguments) as build:
            log, _ = build.communicate()
        return subprocess.CompletedProcess(build.args, build.returncode, log)

    def start(self, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "booktools.site", "--root", self.root, *arguments],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (self.root, ROOT)))},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=None if sys.platform == "win32" else _heed_interrupts,
        )


@pytest.fixture(scope="session")
def tiny_book(tmp_path_factory):
    """`tiny_book(index="# Title", other="...")` gives a `TinyBook` of those pages, not built."""
    return lambda **pages: TinyBook(tmp_path_factory.mktemp("book"), pages)
