"""Rules for the source of every page."""

import re
import subprocess
import sys

import pytest
from myst_nb.core.read import read_myst_markdown_notebook
from myst_parser.config.main import read_topmatter

from booktools.project import ROOT, page_names

LONG_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d{3,}(?!\d)")
# Addresses and arXiv numbers look like decimals.
NOT_NUMBERS = re.compile(r"https?://\S+|arXiv:\s*\d{4}\.\d{4,5}|doi:\S+")


def cells(text, kind):
    return [cell for cell in read_myst_markdown_notebook(text).cells if cell.cell_type == kind]


def unchecked_decimals(text):
    """The decimals of three or more places in prose, captions and alt text that no code holds."""
    code = cells(text, "code")
    prose = [cell.source for cell in cells(text, "markdown")] + [
        str(cell.metadata.get("mystnb", "")) for cell in code
    ]
    checked = set(LONG_DECIMAL.findall("\n".join(cell.source for cell in code)))
    return sorted(set(LONG_DECIMAL.findall(NOT_NUMBERS.sub("", "\n".join(prose)))) - checked)


@pytest.fixture(params=page_names(), ids=lambda name: name.removeprefix("book/"))
def text(request):
    """A page, with the file of its checks in place of the line that loads it."""
    page = (ROOT / f"{request.param}.md").read_text("utf-8")
    return re.sub(
        r"^:load: (.+)\n",
        lambda m: "\n" + (ROOT / "book" / m[1]).read_text("utf-8"),
        page,
        flags=re.M,
    )


def test_each_figure_has_a_name_a_caption_and_alt_text(text):
    for cell in cells(text, "code"):
        if "plt.show()" in cell.source:
            options = cell.metadata.get("mystnb", {})
            figure = options.get("figure", {})
            assert figure.get("name", "").startswith("fig-"), cell.source
            assert figure.get("caption", "").strip(), figure["name"]
            assert options.get("image", {}).get("alt", "").strip(), figure["name"]


def test_a_reference_to_a_chapter_gives_its_number(text):
    chapters = [name.removeprefix("book/") for name in page_names()]  # the landing page is 0
    for number, name in re.findall(r"\{ref\}`Chapter\s(\d+)\s<ch-([\w-]+)>`", text):
        assert chapters[int(number)] == name


def test_each_long_decimal_in_prose_is_also_in_code(text):
    assert unchecked_decimals(text) == []


def test_the_rule_on_decimals_catches_what_it_should():
    text = (
        "Good: 0.125, 2.5, arXiv:2610.10761. Bad: $0.126$ and 0.777.\n\n"
        "```{code-cell}\n---\nmystnb: {figure: {caption: At 0.999}}\n---\nx = 0.125, 0.7771\n```\n"
    )
    assert unchecked_decimals(text) == ["0.126", "0.777", "0.999"]


def test_a_page_imports_no_tool_whose_edits_the_cache_would_miss(text):
    code = "\n".join(cell.source for cell in cells(text, "code"))
    assert set(re.findall(r"\b(?:booktools|benchmarks)\b[.\w]*", code)) <= {"booktools.evidence"}


def test_the_code_cells_pass_the_linter(text):
    code = "\n".join(cell.source for cell in cells(text, "code"))
    # A page imports things where it needs them, shows a value by naming it and is not a test. Its
    # matrices have capitals, as in the text.
    ignored = "E402,I001,B018,W292,PT,N803,N806"
    command = ["ruff", "check", f"--ignore={ignored}", "--stdin-filename=page.py"]
    done = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=ROOT,
        input=code,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_page_loads_the_revision_that_the_build_downloads_for_it():
    text = (ROOT / "book" / "language-model.md").read_text("utf-8")
    revision = read_topmatter(text)["model"]["revision"]
    assert f'"135M": "{revision}"' in text
