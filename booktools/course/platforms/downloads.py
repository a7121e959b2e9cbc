"""Whose file is whose, in a download from Canvas, Moodle or Gradescope, or in a plain folder."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from booktools.course.folder import CourseError
from booktools.course.people import Person, Register, fold, tidy
from booktools.course.platforms import PLATFORMS
from booktools.course.platforms.archives import File, Listing, UnusableError, list_folder, list_zip
from booktools.course.platforms.plain import Roster

_EXTENSION = re.compile(r"(\.ipynb)?\.[A-Za-z][A-Za-z0-9]{0,4}$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Upload:
    shown: str  # its path in the download
    name: PurePosixPath  # as the student had it
    file: File
    order: tuple[int, int]  # the number of its download and the platform's; both grow with time


def _plain_name(path: PurePosixPath, file: File | None) -> str:
    """Outside a platform, a file belongs to whoever its folder, or else it, is named after."""
    top, *below = path.parts
    return top if below or file is None else tidy(_EXTENSION.sub("", top))


def _unwrapped(listing: Listing, register: Register, *, zipped: bool) -> Listing:
    """The listing without the single folder that an archive often has around everything."""
    if len({path.parts[0] for path in listing}) != 1:
        return listing
    inner = {PurePosixPath(*p.parts[1:]): file for p, file in listing.items() if p.parts[1:]}
    known = (level for p in PLATFORMS for level in (inner, listing) if p.owners(level, None))
    several = len({path.parts[0] for path in inner if path.suffix == ".ipynb"}) > 1

    def names_a_student(level: Listing) -> bool:
        names = {_plain_name(path, file) for path, file in level.items()}
        return any(person.answers_to(name) for name in names for person in register.people)

    is_wrapper = (several or names_a_student(inner)) and not names_a_student(listing)
    return next(known, inner if zipped and is_wrapper else listing)


def _sort(listing: Listing, roster: Roster | None, download: int) -> dict[Person, list[Upload]]:
    owners = ChainMap(*(platform.owners(listing, roster) for platform in PLATFORMS))
    # Zoe Young.ipynb and zoe_young.pdf are one student's. Two notebooks may be two students'.
    authors = {_plain_name(*entry) for entry in listing.items() if entry[0].suffix == ".ipynb"}
    spellings = {fold(name): name for name in sorted(authors)}
    people: dict[str, Person] = {}
    uploads: dict[Person, list[Upload]] = defaultdict(list)
    for path, file in listing.items():
        top, *below = path.parts
        is_folder, plain = bool(below) or file is None, _plain_name(path, file)
        author = plain if plain in authors else spellings.get(fold(plain), plain)
        for claimed, rest, serial in owners.get(top, [(Person(author), top, 0)]):
            person = people.setdefault(str(claimed.ids or claimed.name), claimed)
            person.late = person.late or claimed.late
            person.aliases.add(plain)  # a sheet of marks may call them by the name of their file
            name = PurePosixPath(*below) if is_folder else PurePosixPath(rest or top)
            uploads[person] += [Upload(str(path), name, file, (download, serial))] if file else []
    return uploads


def gather(
    downloads: Sequence[Path], register: Register, roster: Roster | None
) -> dict[Person, list[Upload]]:
    """Each person's files, from all the folders and zip archives."""
    uploads: dict[Person, list[Upload]] = defaultdict(list)
    for number, download in enumerate(downloads):
        zipped = download.is_file()
        try:
            listing = list_zip(download) if zipped else list_folder(download)
            found = _sort(_unwrapped(listing, register, zipped=zipped), roster, number)
        except UnusableError as cause:
            remedy = "download it again, or unpack it yourself and name the folder"
            raise CourseError(f"{download} {cause}; {remedy}.") from None
        if not found:
            raise CourseError(f"{download} is empty; name the folder of the submissions.")
        for person, own in zip(register.admit(list(found)), found.values(), strict=True):
            uploads[person] += own
    for own in uploads.values():
        if all(upload.order[1] for upload in own):  # Canvas's numbers tell the true order
            own[:] = [replace(upload, order=(0, upload.order[1])) for upload in own]
    return uploads
