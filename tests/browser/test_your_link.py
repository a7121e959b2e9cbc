"""The page "Bring your own link"."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from booktools.runtime.guest.workbench import RUNS

PAGE = "book/your-link.html"


@pytest.fixture
def page(with_python, request):
    with with_python(PAGE + getattr(request, "param", "")) as page:
        yield page


def floor(page):
    return page.locator(".icl-explorer-readout dd").nth(2)


def draw(page, formula):
    page.get_by_label("Your link, f(g)").fill(formula)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("start", ["book/index.html", "book/main-result.html"])
def test_it_is_reached_from(visit, start):
    assert visit(start).locator("article a[href^='your-link.html']").count()


def test_a_formula_is_drawn_shared_and_pretrained(page, findings):
    draw(page, "tahn(g)")
    expect(page.locator("form .python-status")).to_contain_text("“tahn” is not a function")
    page.get_by_role("button", name="Pretrain").click()
    expect(page.locator(".runs")).to_contain_text("“tahn” is not a function")
    draw(page, "relu(g)")
    expect(page.locator(".reading .katex-html")).to_contain_text("relu")
    expect(floor(page)).to_have_text("0.35")
    page.get_by_label("Label noise").press("ArrowRight")
    expect(floor(page)).to_have_text("0.55")
    page.wait_for_url("**rho=0.3**")
    assert parse_qs(urlsplit(page.url).query)["f"] == ["relu(g)"]

    paths = page.locator(".icl-explorer-chart > div").last.locator(".frame path[fill]")
    page.evaluate(
        """() => {
            window.markers = new Set();
            const form = document.querySelector("form.icl-explorer");
            form.addEventListener("drawn", () => markers.add(book.all(".frame path", form).length));
        }"""
    )
    page.get_by_role("button", name="Pretrain").click()
    expect(page.locator(".runs")).to_have_text(f"{RUNS} runs done.", timeout=300_000)
    assert paths.count() == 10
    assert page.evaluate("markers.size") >= 10  # one by one
    assert findings(page, ".workbench") == []

    # Runs belong to the settings that made them.
    page.get_by_label("Context length").press("ArrowLeft")
    expect(paths).to_have_count(0)


@pytest.mark.parametrize("page", ["?d=64"], indirect=True)
def test_runs_can_be_stopped_and_the_page_goes_on(page):
    page.get_by_role("button", name="Pretrain").click()
    expect(page.locator(".runs")).to_contain_text(f"of {RUNS}")
    page.locator("form [name=stop]").click()
    expect(page.locator(".runs")).to_have_text("Stopped.")
    draw(page, "g")
    expect(floor(page)).to_have_text("0.1")


@pytest.mark.parametrize("page", ["?f=g"], indirect=True)
def test_a_curve_is_shaped_by_pointer_and_by_keyboard(page, findings):
    page.get_by_role("button", name="Shape it by hand").click()
    formula, handle = page.locator("#formula"), page.get_by_role("slider", name="Height at g = 0")
    handle.press("ArrowUp")
    expect(formula).to_have_value("curve(-3, -2, -1, 0.1, 1, 2, 3)")
    handle.drag_to(page.get_by_role("slider", name="Height at g = 2"))
    assert float(handle.get_attribute("aria-valuenow")) == pytest.approx(2, abs=0.06)
    expect(page.locator("form.stale")).to_have_count(0)
    assert float(floor(page).inner_text()) > 0.5
    assert findings(page, ".workbench") == []


def test_what_comes_in_the_address_is_text_and_waits_for_the_reader(visit):
    page = visit(f"{PAGE}?f=<b>g</b>&rho=1&d=<b>9</b>")
    expect(page.locator("#formula")).to_have_value("<b>g</b>")
    status = page.locator("form .python-status")
    expect(status).to_contain_text("d=<b>9</b>; use one of 16, 24")
    expect(status).to_contain_text("has not been run")
    page.get_by_label("Context length").press("ArrowRight")
    page.wait_for_url("**alpha=10**")
    assert not [url for url in visit.tabs[0].requests if "worker" in url]
    draw(page, "g")
    expect(floor(page)).to_have_text("1")
