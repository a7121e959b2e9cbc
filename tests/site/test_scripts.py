"""The site's own JavaScript is linted, and its packages are pinned."""

import json
import shutil
import subprocess
from urllib.request import urlopen

import pytest
from sphinx.errors import SphinxError

from booktools.project import ROOT
from booktools.runtime import shipping
from booktools.site import npm


def test_the_scripts_pass_the_linter():
    modules = npm.modules() or pytest.skip("npm is not installed.")
    biome = shutil.which("biome", path=modules / ".bin")
    done = subprocess.run(
        [biome, "ci", "--error-on-warnings", "--colors=off"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_package_has_a_digest_and_names_no_registry():
    packages = json.loads((ROOT / "package-lock.json").read_bytes())["packages"]
    del packages[""]
    assert all("integrity" in entry and "resolved" not in entry for entry in packages.values())


def test_without_npm_the_book_builds_says_what_it_lacks_and_is_typeset(
    tiny_book, open_tab, monkeypatch, tmp_path
):
    book = tiny_book(index="# A page\n\n$a_1$\n\n```{code-box} try\n1 + 1\n```\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    done = book.build()
    assert done.returncode == 0, done.stdout
    (line,) = [line for line in done.stdout.splitlines() if "npm" in line]
    assert "lacks Python in the page" in line
    tab = open_tab((book.html / "book" / "index.html").as_uri())
    assert tab.page.locator("mjx-container").count() == 1
    tab.page.get_by_role("button", name="Edit and run").click()
    assert "built without Python" in tab.page.locator(".python-status").inner_text()
    assert (tab.errors, tab.third_party) == ([], [])


def test_a_download_that_fails_stops_the_build(monkeypatch, tmp_path):
    for name in ("npm", "python"):  # with no node, which is one way for npm to fail
        (tmp_path / name).write_text("#!/bin/sh\necho the registry is down >&2\nexit 1")
        (tmp_path / name).chmod(0o755)
    shutil.copy(ROOT / "package-lock.json", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    for module, download in [(npm, npm.modules.__wrapped__), (shipping, shipping._numpy)]:
        monkeypatch.setattr(module, "ROOT", tmp_path)
        with pytest.raises(SphinxError, match="the registry is down"):
            download()


def test_the_served_site_is_at_the_address_that_is_printed(tiny_book):
    with tiny_book(index="# Quokka").start("--serve") as build:
        try:
            address = next(line for line in build.stdout if "Ctrl-C" in line).split()[4]
            with urlopen(f"{address}book/index.html") as response:
                assert b"Quokka" in response.read()
        finally:
            build.terminate()
