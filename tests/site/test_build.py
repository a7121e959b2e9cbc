"""The build, run on throwaway books that have the real settings."""

import re
import subprocess

import nbformat
import pytest


def page(code):
    return f"# A page\n\n```{{code-cell}} ipython3\n{code}\n```\n"


def read(book, name):
    return (book.html / "book" / f"{name}.html").read_text("utf-8")


def test_a_warning_from_a_cell_fails_the_build_even_when_cached(tiny_book):
    book = tiny_book(index=page("import warnings\nwarnings.warn('careful')"))
    for done in (book.build(), book.build()):
        assert done.returncode != 0
        assert "stderr was found" in done.stdout
    assert "1 cached, 0 to run" in done.stdout


def test_a_page_that_needs_an_absent_package_is_left_out_and_says_so(tiny_book):
    book = tiny_book(index="# Start\n\n{ref}`ch-far`", far="(ch-far)=\n" + page("import absent"))
    path = book.root / "book" / "far.md"
    path.write_text(path.read_text("utf-8").replace("---", "---\nneeds: [absent]", 1), "utf-8")
    done = book.build()
    assert done.returncode == 0, done.stdout
    assert "for lack of `absent`" in done.stdout
    assert "was built without" in read(book, "far")


def test_a_model_that_cannot_be_fetched_stops_the_build_only_under_ci(tiny_book, monkeypatch):
    book = tiny_book(index="# Start\n\n{ref}`ch-far`", far="(ch-far)=\n" + page("1 / 0"))
    path = book.root / "book" / "far.md"
    model = "model: {name: some/model, revision: main, files: [config.json], size: 3 MB}"
    path.write_text(path.read_text("utf-8").replace("---", f"---\n{model}", 1), "utf-8")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("ICL_MODEL_FOLDER", raising=False)
    monkeypatch.setenv("CI", "true")
    done = book.build()
    assert done.returncode != 0
    assert "CI=true requires some/model" in done.stdout
    monkeypatch.delenv("CI")
    done = book.build()
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("Downloading some/model (3 MB)") == 1
    assert "for lack of the model `some/model`" in done.stdout


def test_a_broken_reference_fails_the_build(tiny_book):
    done = tiny_book(index="# A page\n\nSee {ref}`nowhere`.").build()
    assert done.returncode != 0
    assert "nowhere" in done.stdout


def test_a_folder_of_other_work_is_not_overwritten(tiny_book, tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html" / "thesis.html").write_text("years of work")
    assert "not a build of this book" in tiny_book(index="# A page").build("--out", tmp_path).stdout
    assert (tmp_path / "html" / "thesis.html").exists()


CHAPTER = """# Second

$$ a = b $$ (eq-second)

```{code-cell} ipython3
---
mystnb:
  image: {alt: A rising line}
  figure: {name: fig-second, caption: It rises.}
---
import matplotlib.pyplot as plt
plt.plot([0, 1])
plt.show()
```

```{code-cell} ipython3
from tqdm import tqdm
from icl_lib import plots
plots.Table(["$a_1$"], [[0.5] for _ in tqdm(range(2))])
```
"""
STRAYS = [".venv/lib/stray.ipynb", "book/.hidden/stray.ipynb", "book/stray.ipynb", "stray.ipynb"]


@pytest.fixture(scope="module")
def built(tiny_book):
    """A book of two parts, built among notebooks and notes that are not its pages."""
    index = "# Start\n\n{numref}`fig-second` and {eq}`eq-second`."
    book = tiny_book(index=index, first="# First", second=CHAPTER)
    trap = nbformat.v4.new_notebook(
        cells=[
            nbformat.v4.new_markdown_cell("# Xylophone"),
            nbformat.v4.new_code_cell(f"open({str(book.root / 'executed')!r}, 'w').close()"),
        ],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    for name in [*STRAYS, "README.md", "docs/manual.md", "book/drafts/note.md"]:
        path = book.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(nbformat.writes(trap) if name in STRAYS else "# Xylophone", "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPLBACKEND", "Agg")  # The figure must appear all the same.
        done = book.build()
    assert done.returncode == 0, done.stdout
    book.log = done.stdout
    return book


def test_a_notebook_in_the_virtual_environment_is_never_executed(built):
    assert not (built.root / "executed").exists()


def test_nothing_but_the_pages_reaches_the_site(built):
    files = [path for path in built.html.rglob("*") if path.is_file()]
    assert [path for path in files if b"xylophon" in path.read_bytes().lower()] == []


def test_numbers_run_on_through_the_parts(built):
    assert "Figure 2.1" in read(built, "index")
    assert "(2.1)" in read(built, "index")


def test_a_computed_table_is_a_table_with_maths(built):
    assert re.search(r'<th class="head"><p><span class="math".*a_1', read(built, "second"))


def test_without_an_address_the_buttons_are_left_out_and_the_build_says_why(built):
    assert "buttons are left out: repository.url" in built.log
    assert not re.search('href="https?:', read(built, "second"))


@pytest.mark.parametrize("host", ["github.com", "git.example.org"])
def test_the_repository_button_follows_the_remote_without_its_credentials(tiny_book, host):
    book = tiny_book(index="# A page")
    remote = f"https://someone:hunter2@{host}/owner/name.git"
    subprocess.run(["git", "init", "-q"], cwd=book.root, check=True)
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=book.root, check=True)
    done = book.build()
    assert done.returncode == 0, done.stdout
    assert f'href="https://{host}/owner/name"' in read(book, "index")
    assert "hunter2" not in read(book, "index") + done.stdout
