"""Pictures of a built page, wide and narrow, light and dark, in tiles of readable height."""

import io
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from booktools.site import chromium

VIEWS = ("wide-light", "wide-dark", "narrow-light", "narrow-dark")
_HEIGHT = 1500
# The window's width, and how many windows stand side by side in a tile.
_LAYOUT = {"wide": (1280, 1), "narrow": (360, 4)}
_GUTTER = 16
# The sticky header covers the top of each window, so consecutive windows overlap.
_OVERLAP = 70


def take_screenshots(html: Path, folder: Path, views: Sequence[str], *, unfold: bool) -> None:
    """Save the page `html` as ``folder/<page>-<view>-<number>.png``, and print those paths."""
    folder.mkdir(parents=True, exist_ok=True)
    with chromium.launch() as browser:
        page = browser.new_page()
        chromium.visit(page, html.as_uri())
        if unfold:
            chromium.unfold(page)
        for view in views:
            for old in folder.glob(f"{html.stem}-{view}-*.png"):
                old.unlink()
            size, theme = view.split("-")
            width, columns = _LAYOUT[size]
            page.set_viewport_size({"width": width, "height": _HEIGHT})
            chromium.set_theme(page, theme)
            windows = []
            length = page.evaluate("document.documentElement.scrollHeight")
            for top in range(0, length - _OVERLAP, _HEIGHT - _OVERLAP):
                page.evaluate("top => scrollTo({top, behavior: 'instant'})", top)
                chromium.settle(page)
                windows.append(Image.open(io.BytesIO(page.screenshot(timeout=120_000))))
            for number, start in enumerate(range(0, len(windows), columns), 1):
                row = windows[start : start + columns]
                tile = Image.new("RGB", (len(row) * (width + _GUTTER) - _GUTTER, _HEIGHT), "grey")
                for column, window in enumerate(row):
                    tile.paste(window, (column * (width + _GUTTER), 0))
                path = folder / f"{html.stem}-{view}-{number:02}.png"
                tile.save(path, compress_level=1)
                print(path)
