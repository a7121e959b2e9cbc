"""Finding one's way around the built site, served under a sub-path and opened from a file."""

import re

import nbformat
import pytest
from playwright.sync_api import Locator, expect

from booktools.site.server import Handler


@pytest.fixture(params=["sub-path", "file"])
def base(request, site_dir, site_url):
    return site_url if request.param == "sub-path" else f"{site_dir.as_uri()}/"


# For what cannot depend on the address, or cannot work in a file.
served_only = pytest.mark.parametrize("base", ["sub-path"], indirect=True)


def test_the_root_leads_to_the_landing_page(visit, base):
    assert visit("index.html").url == f"{base}book/index.html"


def test_maths_has_its_fonts(visit):
    fonts = visit("book/hermite.html").evaluate(
        "[...document.fonts].filter(font => font.family.includes('KaTeX')).map(font => font.status)"
    )
    assert "loaded" in fonts
    assert "error" not in fonts


def test_the_landing_page_opens_on_a_control_and_its_result(visit):
    page = visit("book/index.html", width=360)
    page.set_viewport_size({"width": 360, "height": 740})
    for part in page.locator(".icl-explorer").first.locator("select, .icl-explorer-chart").all():
        expect(part).to_be_in_viewport(ratio=1)


def search(visit, words):
    results = visit(f"search.html?q={words}").locator("#search-results li")
    results.first.wait_for()
    return results


@served_only
@pytest.mark.parametrize("words", ["ξ", "xi", "kappa", "κ"])
def test_a_symbol_is_found_first_in_the_notation(visit, words):
    first = search(visit, words).first
    assert "notation.html#" in first.locator("a").get_attribute("href")
    assert first.locator("mark math").count()


def test_an_excerpt_is_prose_and_opens_at_the_match(visit):
    results = search(visit, "projection identity")
    assert not re.search(r"\\[a-z]|\$|plt\.|Download", " ".join(results.all_inner_texts()))
    results.locator('a[href*="main-result"]').first.click()
    results.page.wait_for_selector("html[data-page='book/main-result'][data-typeset]")
    expect(results.page.locator(":target")).to_contain_text("projection identity")
    expect(results.page.locator(":target")).to_be_in_viewport()


@served_only
def test_a_match_inside_a_fold_opens_it(visit):
    page = visit("book/setup.html")
    anchor = page.locator("details:not([open]) p[id^=passage-]").last.get_attribute("id")
    expect(visit(f"book/setup.html#{anchor}").locator(f"#{anchor}")).to_be_in_viewport()


@served_only
def test_what_is_searched_for_stays_text(visit):
    page = visit("search.html?q=<i>quokka</i>")
    expect(page.locator("#search-count")).to_contain_text("No passage")
    expect(page.locator("#q")).to_have_value("<i>quokka</i>")


@served_only
def test_on_a_phone_the_contents_close_after_a_tap(visit):
    page = visit("book/api.html", width=360, has_touch=True)
    page.get_by_role("button", name="Contents").tap()
    page.locator('#contents a[href="#limiting-risk"]').tap()
    expect(page.locator("#contents")).to_be_hidden()
    expect(page.locator("#limiting-risk > h2")).to_be_in_viewport()


def test_the_chosen_theme_holds_on_the_next_page(visit):
    page = visit("book/bibliography.html")
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.get_by_role("button", name="Dark").click()
    page.locator("a[rel=prev]").click()
    expect(page.get_by_role("button", name="Light")).to_be_visible()
    assert page.evaluate(background) != light


def test_a_notebook_is_saved_and_not_shown(visit, site_dir, monkeypatch):
    monkeypatch.setitem(Handler.extensions_map, ".ipynb", "application/json")  # as some hosts say
    page, notebook = visit("book/scope.html"), site_dir / "_sources/book/scope.ipynb"
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".ipynb").click()
    assert download.value.suggested_filename == "scope.ipynb"
    assert nbformat.read(download.value.path(), 4) == nbformat.read(notebook, 4)
    assert page.url.endswith("scope.html")


# A browser ignores `download` on a local file, and opens it instead.
@served_only
def test_a_caption_offers_its_figure_on_screen_and_not_on_paper(visit, base):
    page = visit("book/training.html")
    link = page.locator("#fig-training-curve a[download]")
    with page.expect_download() as download:
        link.click()
    assert download.value.suggested_filename == "training-curve.svg"
    assert "<svg" in download.value.path().read_text("utf-8")
    page.emulate_media(media="print")
    expect(link).to_be_hidden()


PREVIEWS = {
    "a.reference[href*='.html#equation-']": ".katex",
    "a.reference[href*='#fig-']": "img",
    "a.term": "strong",
    ".bibtex-citation a": ".book-reference",
}


def by_keyboard(link):
    link.focus()
    link.page.keyboard.press("Shift+Tab")
    link.page.keyboard.press("Tab")


def test_a_reference_shows_its_target_by_hover_keyboard_and_tap(visit, base, findings):
    page = visit("book/main-result.html", width=360, has_touch=True)
    card = page.locator("#preview")
    for kind, shown in PREVIEWS.items():
        link = page.locator(f"article {kind}:visible").first
        for reach in Locator.hover, by_keyboard, Locator.tap:
            reach(link)
            case = f"{kind}, {reach.__name__}"
            expect(card.locator(shown).first, case).to_be_visible()
            expect(card, case).to_be_in_viewport(ratio=0.99)
            # The card is the same, however the page is opened and the link is reached.
            if reach is by_keyboard and base.startswith("http"):
                assert findings(page, "#preview") == [], case
            page.keyboard.press("Escape")
            expect(card, case).to_be_hidden()
            page.mouse.move(0, 0)
    assert page.url.endswith("main-result.html")
