from contextlib import contextmanager

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from booktools.site import chromium
from tests.conftest import Tab

expect.set_options(timeout=60_000)


@pytest.fixture
def base(site_url):
    return site_url


@pytest.fixture
def visit(open_tab, base):
    """Open a page of the site, and afterwards check that nothing went wrong in it."""
    tabs = []

    def visit(path, **options):
        tabs.append(open_tab(base + path, **options))
        return tabs[-1].page

    visit.tabs = tabs
    yield visit
    for tab in tabs:
        tab.close()


# In a window that another has opened, `new Worker` gives the worker of the opener.
BORROW_THE_WORKER = """if (window.opener) window.Worker = function (...given) {
    const worker = (opener.worker ??= new opener.Worker(...given));
    worker.terminate = () => {
        opener.Worker.prototype.terminate.call(worker);
        opener.worker = null;
    };
    return worker;
}"""


@pytest.fixture(scope="module")
def with_python(browser, site_url):
    """`with with_python(path) as page` opens a page on a phone, with nothing stored.

    Python takes longer to start than most code takes to run, so these pages share one Python,
    which a first tab keeps alive. To test how Python starts, use `visit`.
    """
    context = browser.new_context(viewport={"width": 360, "height": 900})
    context.add_init_script(BORROW_THE_WORKER)
    keeper = Tab(context.new_page())
    chromium.visit(keeper.page, f"{site_url}book/bibliography.html")

    @contextmanager
    def open_(path):
        with keeper.page.expect_popup() as opened:
            keeper.page.evaluate("localStorage.clear(); void open()")
        tab = Tab(opened.value)
        chromium.visit(tab.page, site_url + path)
        try:
            yield tab.page
        finally:
            if tab.page.locator("[name=stop]:visible").count():  # Later tests need Python free.
                tab.page.evaluate("book.python.stop()")
            tab.close()

    yield open_
    keeper.close()
    context.close()


# Colours take axe most of its time. Text with the same ancestors, classes and style has the same
# colours, so it is given one element of each kind.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
MARK_ONE_OF_EACH_KIND = """within => {
    const kind = box => box
        ? `${kind(box.parentElement)} ${box.tagName}.${box.className}${box.style.cssText}` : "";
    const seen = new Set();
    for (const box of document.querySelectorAll(`${within} :not(.katex *, svg *)`)) {
        const hasText = [...box.childNodes].some(node => node.data?.trim());
        const isFirst = hasText && box.checkVisibility() && !seen.has(kind(box));
        if (isFirst) seen.add(kind(box));
        box.toggleAttribute("data-sample", isFirst);
    }
}"""
# Each glyph of a formula and each word of code is an element, and axe would measure them all. This
# puts plain text in their place, in boxes of the same size, and gives a function that undoes it.
# Samples of colour, links, and formulas that may name a control stay as they are.
FLATTEN = """() => {
    const boxes = book.all(".katex-html > *, .katex-mathml, .highlight pre")
        .filter(box => !box.closest("a, button, summary, label, legend"))
        .filter(box => !box.querySelector("a, [data-sample]"))
        .map(box => [box, box.getBoundingClientRect(), box.style.cssText, [...box.childNodes]]);
    for (const [box, {width, height}] of boxes) {
        const isCode = box.matches("pre");
        if (!isCode) Object.assign(box.style, {width: `${width}px`, height: `${height}px`});
        box.replaceChildren(isCode ? box.textContent : "x");
    }
    return () => boxes.forEach(([box, _, style, children]) => {
        box.style.cssText = style;
        box.replaceChildren(...children);
    });
}"""


@pytest.fixture(scope="session")
def findings():
    """`findings(page)` lists what axe holds serious, in either theme."""

    def run(page, within, options):
        context = {"include": [within], "exclude": [".katex"]}
        options = {"resultTypes": ["violations"], "preload": False} | options
        script = "async given => (await axe.run(...given)).violations"
        return [
            f"{violation['id']}: {node['html'][:120]}: {node['failureSummary']}"
            for violation in page.evaluate(script, [context, options])
            for node in violation["nodes"]
            if node["impact"] in ("serious", "critical")
        ]

    def find(page, within="html"):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        page.evaluate(MARK_ONE_OF_EACH_KIND, within)
        undo = page.evaluate_handle(FLATTEN)
        # The rule `region` is slow too, and what it finds is never serious.
        left_out = {rule: {"enabled": False} for rule in [*COLOUR_RULES, "region"]}
        found = run(page, within, {"rules": left_out})
        for theme in "dark", "light":
            chromium.set_theme(page, theme)
            found += run(page, f"{within} [data-sample]", {"runOnly": COLOUR_RULES})
        undo.evaluate("undo => undo()")
        return found

    return find
