"""The files in a folder or a zip archive. Nothing is unpacked to disk."""

import io
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from booktools.course.people import tidy

LARGEST_FILE, LARGEST_ARCHIVE, MOST_FILES = 100 * 2**20, 2 * 2**30, 20_000
_CLUTTER = {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}


class UnusableError(Exception):
    """A file cannot be used. The message completes a sentence that begins with its name."""


@dataclass(frozen=True)
class File:
    size: int
    load: Callable[[], bytes] | None  # None for a symbolic link

    def read(self) -> bytes:
        if self.load is None:
            raise UnusableError("is a symbolic link, which is not followed")
        if self.size > LARGEST_FILE:
            raise UnusableError(f"is larger than {LARGEST_FILE >> 20} MB")
        try:
            return self.load()
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise UnusableError(f"cannot be read ({getattr(error, 'strerror', error)})") from None


Listing = dict[PurePosixPath, File | None]
"""By path from the top. A folder has None."""


def _without_clutter(listing: dict[str, File | None]) -> Listing:
    return {
        path: file
        for name, file in sorted(listing.items())
        if (path := PurePosixPath(*map(tidy, name.split("/")))).parts
        and not any(part.startswith(".") or part in _CLUTTER for part in path.parts)
    }


def list_folder(folder: Path) -> Listing:
    listing: dict[str, File | None] = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            listing[name] = File(0, None)
        else:
            listing[name] = File(path.stat().st_size, path.read_bytes) if path.is_file() else None
    return _without_clutter(listing)


def list_zip(source: Path | bytes, largest: int = LARGEST_ARCHIVE) -> Listing:
    """The limits apply to the declared sizes, beyond which `zipfile` reads nothing."""
    try:
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        archive = zipfile.ZipFile(stream, metadata_encoding="utf-8")
    except zipfile.BadZipFile:
        raise UnusableError("is not a whole zip archive") from None
    except UnicodeDecodeError:
        raise UnusableError("has file names that are not in UTF-8") from None
    members, listing = archive.infolist(), {}
    if len(members) > MOST_FILES or sum(member.file_size for member in members) > largest:
        raise UnusableError(f"holds over {MOST_FILES:,} files or {largest >> 20:,} MB")
    for member in members:
        path = PureWindowsPath(member.filename)  # it takes either kind of slash
        if path.anchor or ".." in path.parts:
            raise UnusableError(f"has the path {member.filename!r}, which leads outside it")
        file = File(member.file_size, partial(archive.read, member))
        listing[path.as_posix()] = None if member.filename.endswith(("/", "\\")) else file
    return _without_clutter(listing)


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # with no date
    return stream.getvalue()
