"""The contents are read as Jupyter Book reads them, or refused by name."""

import subprocess
import sys

import pytest
import yaml
from bs4 import BeautifulSoup
from sphinx_external_toc.parsing import parse_toc_yaml

from booktools import project
from booktools.exercises.loader import placements
from booktools.fields import SourceError
from booktools.notebooks.book import Book
from booktools.notebooks.markdown import Converter

NESTED = "{file: a, sections: [{file: b.md, sections: [{file: c}]}, {url: 'https://d.example'}]}"


def write(folder, toc):
    (folder / "_toc.yml").write_text(f"{{format: jb-book, root: home, {toc}}}")
    (folder / "_config.yml").write_text("title: A book")
    return folder


@pytest.mark.parametrize(
    ("toc", "expected"),
    [
        ("", ""),
        ("chapters: [{file: a}, {file: b.ipynb}]", "a b"),
        (f"options: {{numbered: true}}, chapters: [{NESTED}, {{file: e}}]", "a1 b1 c1 e2"),
        ("defaults: {numbered: 1}, chapters: [{file: a}, {file: b}]", "a1 b2"),
        (
            f"parts: [{{chapters: [{{file: e}}]}}, {{numbered: 1, chapters: [{NESTED}]}},"
            "{numbered: 1, style: alphaupper, chapters: [{file: f}]}]",
            "e a1 b1 c1 fA",
        ),
        ("chapters: [{file: a, subtrees: [{sections: [{file: b}]}]}]", "a b"),
    ],
)
def test_each_shape_of_the_contents(tmp_path, toc, expected):
    home, *pages = project.contents(write(tmp_path, toc))
    assert " ".join(page.name + page.chapter for page in pages) == expected
    names = [name.partition(".")[0] for name in parse_toc_yaml(tmp_path / "_toc.yml")]
    assert [home.name, *(page.name for page in pages)] == names


@pytest.mark.parametrize(
    ("toc", "named"),
    [
        ("chapters: [{glob: 'book/*'}]", "glob"),
        ("chapters: [book/a]", "book/a"),
        ("chapters: [{file: 3}]", "chapters/0.*got 3"),
        ("chapters: []", "'chapters' not a non-empty list"),
        ("chapters: [{file: a, sections: b}]", "sections is 'b'; give a list"),
        ("parts: [{caption: Empty}]", "containing 'chapters' key @ '/parts/0/'"),
        ("parts: 3", "3"),
        ("options: 3, chapters: [{file: a}]", "options is 3"),
        ("parts: [{style: romanupper, chapters: [{file: a}]}]", "romanupper"),
        ("parts: [{reversed: true, chapters: [{file: a}]}]", "reversed"),
        ("parts: [{restart_numbering: true, chapters: [{file: a}]}]", "restart_numbering"),
        ("chapters: [{file: a, options: {numbered: 1}, sections: [{file: b}]}]", "numbered for b"),
        ("chapters: [{file: a}, {file: a}]", "used multiple times: 'a'"),
        ("chapters: [", "not valid YAML"),
    ],
)
def test_what_cannot_be_followed_is_named(tmp_path, toc, named):
    with pytest.raises(SourceError, match=rf"_toc\.yml .*{named}"):
        project.contents(write(tmp_path, toc))


def test_sections_are_numbered_as_on_the_site(tiny_book):
    names = ["first", "inner", "innermost", "second"]
    pages = {name: f"(ch-{name})=\n# The {name}\n\n$$x$$ (eq-{name})\n" for name in names}
    tiny = tiny_book(index="# Home\n", **pages)
    toc = yaml.safe_load((tiny.root / "_toc.yml").read_text())
    first, inner, innermost, _ = (part["chapters"] for part in toc["parts"])
    first[0]["sections"], inner[0]["sections"] = inner, innermost
    del toc["parts"][1:3]
    (tiny.root / "_toc.yml").write_text(yaml.safe_dump(toc))
    done = tiny.build()
    assert done.returncode == 0, done.stdout

    converter = Converter(Book(tiny.root))
    for name in names:
        html = BeautifulSoup((tiny.html / "book" / f"{name}.html").read_bytes(), "html.parser")
        assert converter.convert(f"{{eq}}`eq-{name}`") == html.select_one(".eqno").text.strip("#")
    assert converter.convert("{eq}`eq-inner` {ref}`ch-inner`") == "(1.2) *The inner* in Chapter 1"
    tiny.write("innermost", "# Deep\n\n```{exercise} faster-sine\n```\n")
    assert placements(tiny.root) == {"innermost": ["faster-sine"]}


def test_two_notebooks_of_one_name_are_refused(tmp_path):
    write(tmp_path, "chapters: [{file: sub/home}]")
    for folder in (tmp_path, tmp_path / "sub"):
        folder.mkdir(exist_ok=True)
        (folder / "home.md").write_text("---\nkernelspec: {name: python3}\n---\n# Home\n")
    with pytest.raises(ValueError, match=r"sub/home\.md:1: home has the same notebook"):
        _ = Book(tmp_path).notebook_pages


def test_binder_needs_no_site_toolchain():
    code = "import sys, booktools.project; assert not {'sphinx', 'jupyter_book'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=project.ROOT, check=True)
