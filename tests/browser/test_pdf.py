"""The printable copy, of a throwaway book."""

import re

import pytest
from pypdf import PdfReader

from booktools.site.pdf import write_pdf

FIRST = """# First

See {ref}`far` and [elsewhere](https://example.org/).

```{admonition} Derivation
:class: dropdown
Unfolded words.
```

```{code-cell} ipython3
:tags: [hide-input]
folded_code = "Shown" + " output"
print(folded_code)
```

```{code-cell} ipython3
from icl_lib import explorers
explorers.three_ratios()
```
"""
SECOND = "# Second\n\n" + "Filler.\n\n" * 60 + "(far)=\n## Far away\n\nThe target."


@pytest.fixture(scope="module")
def pdf(browser, tiny_book):
    book = tiny_book(index="# Start", first=FIRST, second=SECOND)
    done = book.build()
    assert done.returncode == 0, done.stdout
    write_pdf(browser, book.root, book.html, book.root / "book.pdf")
    return PdfReader(book.root / "book.pdf")


def sheet_with(pdf, words):
    return next(sheet for sheet in pdf.pages if words in sheet.extract_text())


def test_dropdowns_are_open_and_folded_code_is_left_out(pdf):
    text = " ".join(sheet.extract_text() for sheet in pdf.pages)
    assert "Unfolded words" in text
    assert "Shown output" in text
    assert "folded_code" not in text


def test_a_chapter_starts_with_its_title(pdf):
    assert "First" in sheet_with(pdf, "Unfolded").extract_text()


def test_an_explorer_is_printed_as_a_picture(pdf):
    assert sum(len(sheet.images) for sheet in pdf.pages) == 1


def test_sheets_are_numbered_through_the_book(pdf):
    assert len(pdf.pages) >= 5
    for number, sheet in enumerate(pdf.pages, 1):
        assert str(number) in sheet.extract_text().splitlines()
    start = sheet_with(pdf, "Filler").page_number + 1
    assert re.search(rf"Second\s*{start}\b", pdf.pages[0].extract_text())


def test_bookmarks_lead_to_chapters_and_sections(pdf):
    *chapters, (section,) = pdf.outline
    assert [chapter.title for chapter in chapters] == ["Start", "1. First", "2. Second"]
    assert section.title == "Far away"
    assert pdf.get_destination_page_number(section) == sheet_with(pdf, "The target").page_number


def test_links_stay_inside_the_pdf_or_lead_to_the_web(pdf):
    inner, outer = (link.get_object() for link in sheet_with(pdf, "Unfolded")["/Annots"])
    number = pdf.get_destination_page_number(pdf.named_destinations[inner["/Dest"]])
    assert number == sheet_with(pdf, "The target").page_number
    assert outer["/A"]["/URI"] == "https://example.org/"
    assert b"file:" not in pdf.stream.getvalue()
