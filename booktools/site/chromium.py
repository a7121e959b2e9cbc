"""Find and drive an installed Chromium, for screenshots, the PDF and the tests."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

# Playwright is imported late, so that a preview without pictures runs without it.
if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium() -> str | None:
    """The browser that the variable ``CHROMIUM`` names, or else the first on PATH."""
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else _NAMES
    return next(filter(None, map(shutil.which, names)), None)


def why_unavailable() -> str | None:
    """What is missing for `launch` and how to get it, or None if nothing is."""
    if find_spec("playwright") is None:
        return "Playwright is not installed; run `pip install -r requirements-dev.txt`."
    if find_chromium() is not None:
        return None
    if setting := os.environ.get("CHROMIUM"):
        return f"CHROMIUM is {setting!r}, which is no program; give a browser's path, or unset it."
    return (
        "No Chromium on PATH. Install one (Debian: apt-get install chromium), "
        "or set CHROMIUM to the path of Chrome, Chromium or Edge."
    )


@contextmanager
def launch() -> Iterator[Browser]:
    """A headless browser, closed on leaving. Without one, the command ends and says why."""
    if problem := why_unavailable():
        raise SystemExit(problem)
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE) as browser,
    ):
        yield browser


def visit(page: Page, url: str) -> None:
    """Open a page of the site, and wait until its maths is typeset."""
    page.goto(url, timeout=120_000)
    page.wait_for_selector("html[data-typeset]", state="attached", timeout=120_000)


def settle(page: Page) -> None:
    """Wait for the fonts and the pictures in view, and let the layout follow."""
    page.evaluate(
        """async () => {
            const frame = () => new Promise(requestAnimationFrame);
            await frame();
            const inView = ({top, bottom}) => bottom > 0 && top < innerHeight;
            const shown = [...document.images].filter(
                image => image.checkVisibility() && inView(image.getBoundingClientRect()));
            await Promise.all([document.fonts.ready, ...shown.map(image => image.decode())]);
            await frame();
            await frame();
        }"""
    )


def unfold(page: Page, *, code: bool = True) -> None:
    """Open every fold in the article; those of code cells only if `code`."""
    folds = "article details" if code else "article details:not(.hide)"
    page.evaluate("folds => book.all(folds).forEach(fold => fold.open = true)", folds)
    settle(page)


def set_theme(page: Page, theme: str) -> None:
    """Switch to the ``"light"`` or ``"dark"`` theme, as the reader's system would."""
    page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
    page.wait_for_selector(f"html[data-theme={theme}]", state="attached")
    settle(page)
