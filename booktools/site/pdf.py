"""Print the built site as one PDF, with contents, bookmarks and links, and print its slides."""

import argparse
import io
import sys
from html import escape
from pathlib import Path
from typing import Any

from booktools.project import ROOT, configuration, page_names
from booktools.site import chromium, npm

try:
    from playwright.sync_api import Browser, Page
    from pypdf import PdfReader, PdfWriter
    from pypdf.generic import Fit
except ModuleNotFoundError as error:
    sys.exit(f"{error.name} is not installed; run `pip install -r requirements-dev.txt`.")

_TEXT_WIDTH = 642  # in CSS pixels, between the margins that pdf.css sets

# Make a page's article fit for one document with all the others. Each id starts with its page's
# position, and a link to a file that is not printed becomes plain text. Paper does not scroll, so
# what is too wide shrinks. Chromium records where a heading lies only if something links to it.
_AS_CHAPTER = """addresses => {
    const article = document.querySelector(".bd-article");
    const anchor = (url, id) => `${addresses.indexOf(url.split("#")[0])}-${id}`;
    for (const box of article.querySelectorAll("div.scroller")) {
        if (box.scrollWidth > box.clientWidth + 1)
            box.firstElementChild.style.zoom = 0.98 * box.clientWidth / box.scrollWidth;
    }
    for (const part of [article, ...article.querySelectorAll("[id]:not(svg *)")])
        part.id = anchor(location.href, part.id);
    for (const link of article.querySelectorAll("a[href]")) {
        if (link.protocol === "file:") link.href = `#${anchor(link.href, link.hash.slice(1))}`;
        if (link.hash.startsWith("#-1-")) link.removeAttribute("href");
    }
    for (const image of document.images) Object.assign(image, {src: image.src, loading: "eager"});
    const headings = [...article.querySelectorAll("section > :is(h1, h2)")].map(heading => {
        const {id} = heading.parentElement, copy = heading.cloneNode(true);
        article.append(book.element("a", {href: `#${id}`}));
        copy.querySelectorAll(".katex-html, annotation, mjx-math").forEach(part => part.remove());
        return [copy.textContent.trim(), id];
    });
    const styles = [...document.styleSheets].map(({href, ownerNode}) =>
        href ? `<link rel="stylesheet" href="${href}">` : ownerNode.outerHTML);
    return {html: article.outerHTML, headings, styles};
}"""


def _chapter(page: Page, address: str, addresses: list[str]) -> dict[str, Any]:
    chromium.visit(page, address)
    chromium.unfold(page, code=False)
    return page.evaluate(_AS_CHAPTER, addresses)


def _contents(settings: dict[str, str], titles: list[list[str]], numbers: dict[str, int]) -> str:
    rows = "".join(
        f'<a href="#{anchor}"><span>{escape(title)}</span>{numbers.get(anchor, "")}</a>'
        for title, anchor in titles
    )
    return (
        f"<h1>{escape(settings['title'])}</h1><p>By {escape(settings['author'])}</p>"
        f"<h2>Contents</h2>{rows}<p>Each explorer is shown in its starting state. The controls, "
        "and the folded code that draws the figures, are on the book's site.</p>"
    )


def _print(page: Page, contents: str) -> tuple[PdfReader, dict[str, int]]:
    """The printout, and the number of the sheet that holds each anchor."""
    page.locator(".pdf-contents").evaluate("(front, html) => front.innerHTML = html", contents)
    chromium.settle(page)
    pdf = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True, print_background=True)))
    places = pdf.named_destinations.items()
    return pdf, {name[1:]: 1 + (pdf.get_destination_page_number(at) or 0) for name, at in places}


def write_pdf(browser: Browser, root: Path, site: Path, out: Path) -> None:
    """Print the book in `root`, already built into the folder `site`, to the file `out`."""
    addresses = [(site.resolve() / f"{name}.html").as_uri() for name in page_names(root)]
    page = browser.new_page(viewport={"width": _TEXT_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    chapters = [_chapter(page, address, addresses) for address in addresses]
    styles = dict.fromkeys(style for chapter in chapters for style in chapter["styles"])
    articles = "".join(chapter["html"] for chapter in chapters)
    page.set_content(
        f'<!doctype html><html lang="en" data-theme="light">{"".join(styles)}'
        f'<main><article class="pdf-contents"></article>{articles}</main>',
        timeout=0,
    )
    page.add_style_tag(path=Path(__file__).with_name("pdf.css"))

    # Only a first printing tells the contents where each chapter starts.
    settings, titles = configuration(root), [chapter["headings"][0] for chapter in chapters]
    _, numbers = _print(page, _contents(settings, titles, {}))
    pdf, numbers = _print(page, _contents(settings, titles, numbers))
    page.close()

    book, places = PdfWriter(pdf, full=True), pdf.named_destinations
    for chapter in chapters:
        parent = None
        for words, anchor in chapter["headings"]:
            sheet, fit = numbers[anchor] - 1, Fit.xyz(top=places[f"/{anchor}"].top)
            mark = book.add_outline_item(
                title=words, page_number=sheet, parent=parent, fit=fit, is_open=False
            )
            parent = parent or mark
    book.metadata = {"/Title": settings["title"]}
    out.parent.mkdir(parents=True, exist_ok=True)
    book.write(out)


def print_slides(browser: Browser, deck: Path, folder: Path) -> list[Path]:
    """Write two PDFs of a deck, of which the second has a page of notes after each slide."""
    queries = {deck.stem: "", f"{deck.stem}-notes": "&showNotes=separate-page"}
    for name, query in queries.items():
        page = browser.new_page()
        page.goto(f"{deck.resolve().as_uri()}?print-pdf{query}")
        page.wait_for_selector(".pdf-page")
        chromium.settle(page)
        page.pdf(path=folder / f"{name}.pdf", prefer_css_page_size=True, print_background=True)
        page.close()
    return [folder / f"{name}.pdf" for name in queries]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m booktools.site.pdf", description=__doc__)
    parser.add_argument("--site", type=Path, default=ROOT / "_build" / "html", help="the site")
    parser.add_argument("--out", type=Path, help="the PDF (default: book.pdf beside the site)")
    options = parser.parse_args()
    for name in page_names():
        if not (options.site / f"{name}.html").is_file():
            parser.error(f"--site is {options.site}, which lacks {name}.html; run `make book`.")
    if options.out and options.out.exists():
        parser.error(f"--out is {options.out}, which exists; delete it, or name another file.")
    out = options.out or options.site.resolve().parent / "book.pdf"
    with chromium.launch() as browser:
        print("Printing the book...", flush=True)
        write_pdf(browser, ROOT, options.site, out)
        for deck in sorted(options.site.glob("slides/*.html")) if npm.modules() else []:
            print("Slides:", *print_slides(browser, deck, deck.parent))
    print(f"The PDF is at {out}")


if __name__ == "__main__":
    main()
