"""The Sphinx extension and the script, on a throwaway book with a toy explorer."""

import io
import re
import subprocess
import sys

import pytest
from PIL import Image

from booktools.site import chromium
from icl_lib.palette import COLOURS

PAGE = """# Toy

```{code-cell} ipython3
import numpy as np
from icl_lib.explorers import *

def draw(height):
    return Frame(%s, {"quokka": height})

Explorer(
    draw, title="Toy", description="A broken line.",
    controls={"height": Slider("Height", [1, 2, 3], start=1)},
    panels=[Panel(Axis("x", 0, 2), Axis("y", 0, 4))],
)
```
"""
MARKS = """[
    line("broken", [0, 0.5, 1.5, 2], height, pole=1, width=6),
    points("dot", 0.7, 2.5, error=1, colour="residual", size=12),
]"""
BLUE, VERMILION = (tuple(bytes.fromhex(COLOURS[n][1:])) for n in ("teacher", "residual"))


def colour_at(twin, x, y):
    """On the screen, at that point of the toy's axes."""
    panel = twin.locator(".icl-explorer-chart > div")
    left, top, width, height = map(float, panel.locator(".frame").get_attribute("viewBox").split())
    picture = Image.open(io.BytesIO(panel.screenshot())).convert("RGB")
    return picture.getpixel((round(left + width * x / 2), round(top + height * (1 - y / 4))))


@pytest.fixture(scope="module")
def book(tiny_book):
    book = tiny_book(index=PAGE % MARKS, plain="# Plain\n")
    result = book.build()
    assert result.returncode == 0, result.stdout
    return book


@pytest.fixture(scope="module")
def address(book):
    return (book.html / "book" / "index.html").as_uri()


@pytest.fixture
def twin(open_tab, address):
    tab = open_tab(address)
    tab.page.wait_for_selector(".icl-explorer[data-ready]")
    yield tab.page.locator(".icl-explorer")
    tab.page.close()
    assert (tab.errors, tab.third_party) == ([], [])


def test_from_a_file_the_curve_is_painted_where_it_belongs_and_breaks_at_the_pole(twin):
    twin.get_by_role("slider").fill("2")
    painted = [colour_at(twin, *at) == BLUE for at in ([0.3, 3], [1.2, 3], [1.8, 3])]
    assert painted == [True, False, True]
    assert colour_at(twin, 0.3, 1) != BLUE
    assert colour_at(twin, 0.7, 2.5) == VERMILION


def luminance(colour):
    shares = [channel / 255 for channel in colour[:3]]
    linear = [s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_the_dark_theme_recolours_the_chart(twin):
    chromium.set_theme(twin.page, "dark")
    behind = colour_at(twin, 1.83, 3.7)
    css = twin.locator("text").first.evaluate("text => getComputedStyle(text).fill")
    ink = [int(channel) for channel in re.findall(r"\d+", css)]
    for colour in (ink, colour_at(twin, 0.3, 1), colour_at(twin, 0.7, 2.5)):
        assert (luminance(colour) + 0.05) / (luminance(behind) + 0.05) > 4.5


def assert_only_the_still_shows(page):
    assert page.get_by_alt_text("A broken line.").is_visible()
    assert page.get_by_text("Height: 1; quokka: 1.").is_visible()
    assert not page.locator(".icl-explorer input").is_visible()
    page.close()


def test_without_javascript_the_starting_state_shows(open_tab, address):
    assert_only_the_still_shows(open_tab(address, java_script_enabled=False).page)


@pytest.mark.parametrize("script", ["chart.js", "explorer.js"])
def test_if_a_script_does_not_arrive_the_starting_state_shows(browser, address, script):
    page = browser.new_page()
    page.route(f"**/{script}*", lambda route: route.abort())
    chromium.visit(page, address)
    assert_only_the_still_shows(page)


def test_only_the_page_with_an_explorer_loads_the_scripts(book):
    pages = [
        (book.html / "book" / f"{name}.html").read_text("utf-8") for name in ("index", "plain")
    ]
    assert ["chart.js" in html for html in pages] == [True, False]


def test_the_data_stay_out_of_the_search_index(book):
    index = (book.html / "_static" / "data" / "search.js").read_text("utf-8")
    assert "Toy" in index
    assert "pool" not in index


def test_too_much_data_fails_the_build(tiny_book):
    noise = "[line('', *np.random.default_rng(height).uniform(5, 9, (2, 50_000)))]"
    result = tiny_book(index=PAGE % noise).build()
    assert result.returncode != 0
    assert re.search(r"take \d+ kB gzipped, and the limit is 500 kB", result.stdout)


def test_a_state_that_raises_fails_the_build(tiny_book):
    result = tiny_book(index=PAGE % "[level('', 1 / (3 - height))]").build()
    assert result.returncode != 0
    assert "ZeroDivisionError" in result.stdout
    assert "{'height': 3}" in result.stdout


def test_the_timing_command_times_each_move(book, browser):
    # In a process of its own, since this one's event loop belongs to the browser fixture.
    code = (
        "import pathlib, sys; from benchmarks.explorers import time_twins; "
        "print([(n, len(t), min(t) > 0) for n, t in time_twins(pathlib.Path(sys.argv[1]))])"
    )
    result = subprocess.run([sys.executable, "-c", code, book.html], capture_output=True, text=True)
    assert result.stdout == "[('index 1', 9, True)]\n", result.stderr
