"""Every page of the built site, in Chromium, with everything unfolded."""

import re
from pathlib import Path

import pytest

from booktools.project import page_names
from booktools.site import chromium

PHONE, DESKTOP = 360, 1280


@pytest.fixture(scope="module", params=page_names(), ids=lambda name: Path(name).name)
def tab(request, open_tab, site_url):
    tab = open_tab(f"{site_url}{request.param}.html", width=PHONE)
    chromium.unfold(tab.page)
    yield tab
    tab.page.close()


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    chromium.settle(page)


def test_maths_is_typeset(tab):
    assert tab.page.locator("article .math:not(:has(.katex))").all_text_contents() == []


def test_no_markup_shows_as_text(tab):
    stray = tab.page.evaluate(
        r"""() => {
            const article = document.querySelector(".bd-article").cloneNode(true);
            article.querySelectorAll("pre, code, script, style, .math, .sig")
                .forEach(part => part.remove());
            const markup = /.{0,30}(\$|`|\\[a-z]{2,}|\*\*[^*\n]+\*\*).{0,30}/g;
            return article.textContent.match(markup) ?? [];
        }"""
    )
    assert stray == []


def test_images_load_and_are_described(tab):
    faulty = tab.page.evaluate(
        """async () => {
            const images = [...document.querySelectorAll(".bd-article img")];
            images.forEach(image => image.loading = "eager");
            await Promise.allSettled(images.map(image => image.decode()));
            return images.filter(image => !image.naturalWidth || !image.alt.includes(" "))
                .map(image => image.src.slice(0, 100));
        }"""
    )
    assert faulty == []


def test_nothing_overflows_a_phone(tab):
    resize(tab.page, PHONE)
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= PHONE
    # A box that clips would hide an overflow from the page.
    protruding = tab.page.evaluate(
        """width => {
            const article = document.querySelector(".bd-article");
            const scrolls = box => box !== article && (
                getComputedStyle(box).overflowX === "auto" && box.tabIndex === 0
                || scrolls(box.parentElement));
            return [...article.querySelectorAll(":not(.katex-mathml *, svg, svg *)")]
                .filter(box => box.getBoundingClientRect().right > width + 0.5)
                .filter(box => box.checkVisibility({visibilityProperty: true}))
                .filter(box => !scrolls(box.parentElement))
                .map(box => `${box.tagName}: ${box.parentElement.textContent.slice(0, 80)}`);
        }""",
        PHONE,
    )
    assert protruding == []


def test_visible_code_neither_scrolls_nor_wraps_on_a_phone(tab):
    resize(tab.page, PHONE)
    too_wide = tab.page.evaluate(
        """() => [...document.querySelectorAll("section > .cell > .cell_input pre")].filter(box => {
            box.style.whiteSpace = "pre";
            const spills = box.scrollWidth > box.clientWidth;
            box.style.whiteSpace = "";
            return spills;
        }).map(box => box.textContent.slice(0, 80))"""
    )
    assert too_wide == []


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_no_equation_runs_under_its_number(tab, width):
    resize(tab.page, width)
    overlapping = tab.page.evaluate(
        """() => [...document.querySelectorAll(".eqno")].filter(number => {
            const equation = number.parentElement.querySelector(".scroller");
            const [a, b] = [number, equation].map(box => box.getBoundingClientRect());
            const apart = a.left >= b.right - 0.5 || a.top >= b.bottom - 0.5;
            return !apart || getComputedStyle(equation).overflowX !== "auto";
        }).map(number => number.textContent)"""
    )
    assert overlapping == []


def test_no_serious_accessibility_finding(tab, findings):
    # At this width most boxes scroll, and must then take the keyboard's focus.
    resize(tab.page, PHONE)
    assert findings(tab.page) == []


def test_faults_that_are_planted_are_found(visit, findings):
    page = visit("book/fast-algorithms.html", width=PHONE)
    chromium.unfold(page)
    page.locator("article p").last.evaluate("p => p.style.color = '#dddddd'")
    # This is faint only in the dark theme.
    page.locator("article pre .kn").last.evaluate("word => word.style.color = '#333333'")
    page.locator("article .katex-display").first.evaluate(
        "formula => formula.style.cssText = 'width: 10px; overflow: auto'"
    )
    found = " ".join(findings(page))
    for fault in "#dddddd", "#333333", "scrollable-region-focusable":
        assert fault in found


def test_tab_stops_only_where_there_is_something_to_do(tab):
    resize(tab.page, DESKTOP)
    idle = tab.page.evaluate(
        """() => book.all("article [tabindex='0']")
            .filter(box => box.scrollWidth <= box.clientWidth).map(box => box.outerHTML)"""
    )
    assert idle == []


def test_python_and_the_editor_are_not_fetched_unasked(tab):
    assert [url for url in tab.requests if re.search("worker|editor", url)] == []


def test_no_console_error_and_no_third_party_request(tab):
    assert tab.errors == []
    assert tab.third_party == []
