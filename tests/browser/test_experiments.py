"""Every experiment of the book and every box of the labs, run where it stands."""

import re

import pytest
from playwright.sync_api import expect

from booktools.project import ROOT, page_names
from booktools.runtime.guest.code import run
from tests.browser.test_answers import write

WITH_CODE = [
    name.removeprefix("book/")
    for name in page_names()
    if re.search(r"tags: .*\bexperiment\b|\{code-box\}", (ROOT / f"{name}.md").read_text("utf-8"))
]
NOTE_SCENES = """() => {
    const draw = book.Chart.prototype.draw;
    book.Chart.prototype.draw = function (scene) {
        this.root.scene = scene;
        draw.call(this, scene);
    };
}"""


def heights(scenes):
    return [y for scene in scenes for mark in scene["marks"] for y in mark["y"] if y is not None]


def numbers(text):
    return [float(number) for number in re.findall(r"\d+\.?\d*", text)]


@pytest.fixture
def page(with_python, name):
    with with_python(f"book/{name}.html") as page:
        yield page


@pytest.mark.parametrize("name", WITH_CODE)
def test_an_experiment_gives_in_the_page_what_it_gives_natively(page, name):
    page.evaluate(NOTE_SCENES)
    boxes = page.locator(".code-box:not(.book-exercise *)").all()
    assert boxes
    for box in boxes:
        box.evaluate("box => box.closest('details')?.setAttribute('open', '')")
        code = box.locator("script").evaluate("data => JSON.parse(data.textContent).code")
        box.locator("[name=edit]").click()
        box.locator("[name=run]").click()
        news = []
        assert run(code, news.append)["error"] is None
        expect(box.locator("[name=stop]")).to_be_hidden(timeout=120_000)
        assert box.locator(".wrong").all_text_contents() == []
        native = {each["chart"]: each["scene"] for each in news if "chart" in each}
        drawn = box.locator(".drawn").evaluate_all("charts => charts.map((chart) => chart.scene)")
        # The same seed gives the same draws. The solvers stop at a tolerance, and text is rounded.
        assert heights(drawn) == pytest.approx(heights(native.values()), rel=1e-2, abs=1e-6)
        printed = "".join(box.locator(".printed").all_text_contents())
        expected = "".join(each.get("printed", "") for each in news)
        assert numbers(printed) == pytest.approx(numbers(expected), rel=1e-2, abs=2e-3)
        assert not re.search(r"\bnan\b", printed)
        assert numbers(printed) if name.startswith("lab-") else drawn or printed
    expect(page.locator(".tag_experiment .cell_output img:visible")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("name", ["your-link"])
def test_output_shows_while_the_code_runs_and_stays_when_it_is_stopped(page):
    code = "from icl_lib.explorers import Chart\nprint('so far')\nChart('x', 'y').points('a', 1, 2)"
    write(page.locator("article"), f"{code}\nwhile True: pass")
    box = page.locator(".code-box")
    box.locator("[name=run]").click()
    expect(box.locator(".drawn li")).to_have_text("a")
    box.locator("[name=stop]").click()
    expect(box.locator(".printed")).to_have_text("so far")
