"""Read and write tables, as CSV or as workbooks, so that they survive a spreadsheet."""

import contextlib
import csv
import io
import json
import math
import re
import string
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from booktools.course.folder import CourseError

# What a spreadsheet would take for a formula, or would rewrite as a number, a date or a Boolean.
# A short whole number comes back as it was.
_NOT_TEXT = re.compile(r"(?is)[=+\-@'\t\r].*|(?![1-9]\d{0,10}$)\d[\d eE.,:/%+-]*|true|false")
_LARGEST = 20 * 2**20

Entry = str | float | None
Row = dict[str, str]
"""The entries of a line, by the `heading` of their columns."""
Table = tuple[list[str], list[tuple[int, Row]]]
"""The titles of the columns, and each row after the number of its line."""


def guarded(entry: Entry) -> Entry:
    """Text gets an apostrophe in front if a spreadsheet would not leave it alone."""
    at_risk = isinstance(entry, str) and _NOT_TEXT.fullmatch(entry)
    return f"'{entry}" if at_risk else entry


def _unguarded(text: str) -> str:
    """Undo `guarded`, whether or not the spreadsheet kept the apostrophe."""
    text = unicodedata.normalize("NFC", text).strip()
    return text[1:] if text.startswith("'") and _NOT_TEXT.fullmatch(text[1:]) else text


def out_of(points: float | None, possible: float) -> str:
    return f"{'-' if points is None else f'{round(points, 2):g}'} of {round(possible, 2):g}"


def encode(rows: Iterable[Iterable[Entry]]) -> bytes:
    """Rows as CSV, with the byte-order mark that Excel needs in order to read accents."""
    writer = csv.writer(stream := io.StringIO())
    for row in rows:
        writer.writerow(f"{entry:.10g}" if isinstance(entry, float) else entry for entry in row)
    return stream.getvalue().encode("utf-8-sig", errors="replace")


def workbook(rows: Iterable[Sequence[Entry]], widths: Sequence[int]) -> bytes:
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    for row in rows:
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("", e) if isinstance(e, str) else e for e in row])
    for letter, width in zip(string.ascii_uppercase, widths, strict=False):
        sheet.column_dimensions[letter].width = width
    for cell in (cell for cells in sheet.rows for cell in cells if isinstance(cell.value, str)):
        cell.data_type, cell.number_format = "s", "@"  # it stays text, even if it begins with =
    sheet.freeze_panes = "A2"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def heading(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", text).strip().lower())


def is_header(entries: Sequence[str], choices: Sequence[Sequence[str]]) -> bool:
    """Whether the entries name all the columns of one of the `choices`."""
    names = set(map(heading, entries))
    return any(names.issuperset(columns) for columns in choices)


def in_unicode(path: Path, encoding: str | None) -> bytes:
    """A workbook as it is, and text as UTF-8. `encoding` is for text that is not Unicode."""
    if path.stat().st_size > _LARGEST:
        raise CourseError(f"{path} is larger than {_LARGEST >> 20} MB; is it the right file?")
    data = path.read_bytes()
    if path.suffix.lower() == ".xlsx":
        return data
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf")):
        raise CourseError(f"{path} is a workbook; save it as CSV or xlsx, under that extension.")
    for name in filter(None, [json.detect_encoding(data), encoding]):  # UTF-8, 16 or 32 first
        with contextlib.suppress(UnicodeError):
            return data.decode(name).encode()
    raise CourseError(
        f"{path} is not {f'in {encoding}, nor ' if encoding else ''}Unicode text. It was saved in "
        'an old code page, and does not say which. Save it as xlsx or as "CSV UTF-8", or name the '
        "encoding: --encoding cp1252 for Western Europe and the Americas, cp1250 for Central "
        "Europe, cp1251 for Cyrillic, cp1254 for Turkish, cp1258 for Vietnamese."
    )


def _lines(
    path: Path, text: str, choices: Sequence[Sequence[str]]
) -> Iterator[tuple[int, list[str]]]:
    """Split at the separator that gives the header the most columns."""

    def columns(separator: str) -> int:
        lines = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
        with contextlib.suppress(csv.Error):
            return next((len(entries) for entries in lines if is_header(entries, choices)), 0)
        return 0

    stream, separator = io.StringIO(text, newline=None), max(",;\t|", key=columns)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for entries in reader if columns(separator) else ():
            yield reader.line_num, entries
    except csv.Error:
        remedy = "a quotation mark is not closed; close it."
        raise CourseError(f"{path}, line {reader.line_num}: {remedy}") from None


def _as_shown(cell: Any) -> str:
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{100 * cell.value:g}%"  # a workbook stores 100% as 1
    return "" if cell.value is None else str(cell.value)


def _worksheets(path: Path, data: bytes) -> Iterator[Iterator[tuple[int, list[str]]]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, ValueError):
        raise CourseError(f"{path} is not a whole workbook; save it again as xlsx.") from None
    for sheet in book.worksheets:
        yield enumerate((list(map(_as_shown, cells)) for cells in sheet.rows), 1)


def tables(
    path: Path,
    choices: Sequence[Sequence[str]],
    encoding: str | None,
    *,
    remedy: str,
    is_row: Callable[[list[str], list[str]], bool] = lambda entries, header: False,
) -> list[Table]:
    """Each table in the file whose header has one of the `choices` of columns.

    Lines with no header above them are taken for titles, unless `is_row` says otherwise. It is
    given the line and the header of its tab, which is empty if the tab has none.
    """
    data, found = in_unicode(path, encoding), list[Table]()
    is_workbook = path.suffix.lower() == ".xlsx"
    wanted = "; or ".join(", ".join(columns) for columns in choices)
    for lines in _worksheets(path, data) if is_workbook else [_lines(path, data.decode(), choices)]:
        filled = [(n, e) for n, e in lines if "".join(e).strip()]
        start, titles = next(((n, e) for n, e in filled if is_header(e, choices)), (math.inf, []))
        header = list(map(heading, titles))
        # Sorting a sheet can move its header down.
        body = [(n, e) for n, e in filled if n > start or is_row(e, header)]
        if titles:
            body = [(n, e) for n, e in body if list(map(heading, e)) != header]
            found.append((titles, [(n, _row(path, n, header, e)) for n, e in body]))
        elif body:
            raise CourseError(f"a tab of {path} has marks, and no row naming {wanted}. {remedy}.")
    if not found:
        raise CourseError(f"{path} has no row naming the columns {wanted}. {remedy}.")
    return found


def read(
    path: Path, required: Sequence[str], encoding: str | None = None, **options: Any
) -> list[tuple[int, Row]]:
    """The rows of all the `tables` that have the `required` columns."""
    found = tables(path, [required], encoding, remedy="Restore its header", **options)
    for header in (list(map(heading, titles)) for titles, _ in found):
        for name in (name for name in header if name and header.count(name) > 1):
            raise CourseError(f"{path} has two columns called {name}; rename one.")
    return [row for _, rows in found for row in rows]


def _row(path: Path, line: int, header: list[str], entries: list[str]) -> Row:
    if any(map(str.strip, entries[len(header) :])):
        raise CourseError(
            f"{path}, line {line}: there are more entries than columns; put a comment in "
            "quotation marks if it has a comma, and write 1.5 with a point."
        )
    row: Row = {}
    for position, (name, entry) in enumerate(zip_longest(header, entries[: len(header)]), 1):
        if (entry := _unguarded(entry or "")) or name:
            row.setdefault(name or f"column_{position}", entry)
    return row
