"""Find a student's notebooks among the files handed in. Nothing here writes to them."""

import base64
import json
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from urllib.parse import unquote

from booktools.course.assignments.cells import Cell, bare, cells_of, mapping_of, text_of
from booktools.course.assignments.key import METADATA, Key
from booktools.course.folder import FORMAT
from booktools.course.platforms.archives import LARGEST_FILE, File, UnusableError, list_zip
from booktools.course.platforms.downloads import Upload
from booktools.course.running.work import Response

_DATA = (".npy", ".npz", ".csv", ".json")


class _NoAnswersError(UnusableError):
    """A file that cannot be graded, and that holds nothing for a marker to read either."""


@dataclass(frozen=True)
class Submission:
    file: str = ""  # its path in the download
    refusal: str = ""  # why it cannot be graded
    cells: tuple[Cell, ...] = ()
    work: tuple[Cell, ...] = ()  # the cells that the student wrote or changed
    version: int = 0  # of the handout, as an index of `Key.versions`
    order: tuple[int, int] = (0, 0)  # as in `Upload`
    others: dict[str, File] = field(default_factory=dict)  # by path from the notebook's folder
    notes: tuple[str, ...] = ()
    has_unread_file: bool = False  # one that is too large, say
    responses: dict[str, Response] = field(default_factory=dict)  # by exercise, once it has run

    def response(self, exercise: str) -> Response:
        return self.responses.get(exercise, Response())

    @property
    def earned(self) -> float:
        return sum(response.earned for response in self.responses.values())

    @property
    def has_work(self) -> bool:
        return bool(self.work or self.others)

    @property
    def own_code(self) -> str:
        return "\n".join(cell.source for cell in self.work if cell.is_code)

    @property
    def may_have_more(self) -> bool:
        """Whether another file may hold answers. Data that the student's code names does not."""
        code = self.own_code
        inputs = [n for n in self.others if n.lower().endswith(_DATA) and n.split("/")[-1] in code]
        return self.has_unread_file or len(self.others) > len(inputs)

    @property
    def documents(self) -> list[bytes]:
        """The latest of the other files that may hold written answers."""
        latest = (name for name in self.others if not name.startswith("earlier/"))
        return [self.others[n].read() for n in latest if not n.lower().endswith((*_DATA, ".py"))]


def _copy(data: bytes, key: Key) -> tuple[int, tuple[Cell, ...]]:
    """Read a copy of the handout: the number of its version, and its cells."""
    if not data.strip():
        raise _NoAnswersError("is empty")
    try:  # not nbformat: it rejects notebooks that grade perfectly, as when ids are repeated
        notebook = mapping_of(json.loads(data))
    except (ValueError, RecursionError):
        notebook = {}
    if not isinstance(notebook.get("cells"), list):
        raise UnusableError("is corrupt" if b'"cells"' in data else "is not a notebook")
    about = mapping_of(mapping_of(notebook.get("metadata")).get(METADATA))
    if about.get("format", FORMAT) != FORMAT:
        raise UnusableError(f"has format {about['format']!r}, which these tools do not read")
    if "released" in about:
        raise UnusableError("is an instructor's key")
    readings = [cells_of(notebook, version) for version in key.versions]
    # The printed code survives where metadata does not, as when cells are pasted elsewhere.
    text = " ".join([text_of(about.get("code")), *(cell.source for cell in readings[0])])
    coded = [index for index, version in enumerate(key.versions) if version.code in text]
    if not coded and about.get("assignment") == key.name:
        raise UnusableError(f"is another version of {key.name}, with other questions or numbers")
    if not coded and about:
        raise _NoAnswersError(f"is the wrong assignment, {text_of(about.get('assignment'))}")
    if not coded and not any(cell.name for cells in readings for cell in cells):
        raise UnusableError(f"is not a copy of {key.name}")

    def likeness(index: int) -> int:
        released = {cell.released for cell in key.versions[index].cells.values()}
        return sum(cell.source in released for cell in readings[index])

    return (best := max(coded or range(len(readings)), key=likeness)), readings[best]


def _with_pictures(cell: Cell, others: dict[str, File]) -> Cell:
    """A picture that the text names, and that was handed in beside it, counts as pasted."""
    pictures = {
        name: {kind: base64.b64encode(file.read()).decode()}
        for name, file in others.items()
        if name in unquote(cell.source)
        and (kind := mimetypes.guess_type(name)[0] or "").startswith("image/")
    }
    return replace(cell, attachments=cell.attachments | pictures)


def _by_name(uploads: Sequence[Upload], home: PurePosixPath) -> dict[str, File]:
    """The files by their paths from the folder `home`. Of two with one path, the later keeps it."""
    files: dict[str, File] = {}
    for upload in sorted(uploads, key=lambda upload: upload.order):
        name, file = str(upload.name).removeprefix(f"{home}/"), upload.file
        while name in files and files[name].read() != file.read():
            files[name], file, name = file, files[name], f"earlier/{name}"
        files[name] = file
    return files


def submissions_of(uploads: Sequence[Upload], key: Key) -> list[Submission]:
    """A student's notebooks, without duplicates. If none is usable, one with a `refusal`."""
    files = [upload for upload in uploads if upload.name.name != "icl-lib.zip"]  # our library
    copies, rest, causes, notes = [], [], [], []
    latest, has_unread = dict[str, bytes](), False
    for upload in files:  # the list grows by what the student's zips hold
        data = None
        try:
            data = upload.file.read()
            if latest.get(upload.shown) == data:  # downloaded again, and no newer for that
                continue
            latest[upload.shown] = data
            if upload.name.suffix.lower() == ".zip" and upload in uploads:
                inner = list_zip(data, LARGEST_FILE).items()
                files += [Upload(f"{upload.shown}/{p}", p, f, upload.order) for p, f in inner if f]
            else:
                copies.append((upload, *_copy(data, key)))
        except UnusableError as cause:
            causes.append(f"{upload.shown} {cause}")
            has_unread |= data is None
            if data and not isinstance(cause, _NoAnswersError):
                rest.append(upload)
            if not data or {".ipynb", ".zip"} & set(map(str.lower, upload.name.suffixes)):
                notes.append(f"Not used: {causes[-1]}.")
    if not copies:
        shown, refusal = "; ".join(upload.shown for upload in uploads), "; ".join(causes)
        others = _by_name(rest, PurePosixPath())
        return [Submission(shown, refusal or "the folder is empty", others=others)]
    distinct: dict[str, Submission] = {}
    for upload, version, cells in sorted(copies, key=lambda copy: copy[0].order, reverse=True):
        others = _by_name(rest, upload.name.parent)
        cells = tuple(_with_pictures(cell, others) for cell in cells)
        work = tuple(cell for cell in cells if bare(cell.source) not in key.given)
        own = Submission(upload.shown, "", cells, work, version, upload.order, others, tuple(notes))
        distinct.setdefault(str(work), replace(own, has_unread_file=has_unread))
    return [own for own in distinct.values() if own.work] or list(distinct.values())
