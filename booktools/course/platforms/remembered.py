"""Copies of the downloads that were graded, so that leaving one out later loses nobody's work."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from booktools.course.folder import CourseError, digest
from booktools.course.platforms.archives import list_folder


def _fingerprint(download: Path) -> str:
    """A name for its copy, which changes with its content."""
    if download.is_file() and download.suffix.lower() == ".zip":
        return digest(download.read_bytes())
    if not download.is_dir():
        raise CourseError(f"{download} is not a folder or a zip; name that of the submissions.")
    files = sorted(path for path in download.rglob("*") if path.is_file() and not path.is_symlink())
    return digest(str([(f.relative_to(download).parts, digest(f.read_bytes())) for f in files]))


def _contents(folder: Path) -> dict[str, str]:
    """The digest of each file that grading would read, by its path in the folder."""
    files = list_folder(folder).items()
    return {str(path): digest(file.load()) for path, file in files if file and file.load}


class Downloads:
    """The downloads that are named now and those of earlier gradings, the oldest first.

    Args:
        named: The zips and folders on the command line.
        earlier: The `origins` of the last grading.
        folder: Where the copies are.
    """

    def __init__(self, named: Sequence[Path], earlier: dict[str, str], folder: Path) -> None:
        self._folder, self._named = folder, {_fingerprint(path): path for path in named}
        now = {name: str(path.resolve()) for name, path in self._named.items()}
        # A changed folder takes the place of its copy. A changed zip is a further download, since
        # a platform gives the same name to all.
        by_path = {path: name for name, path in now.items() if Path(path).is_dir()}
        before = {by_path.get(path, name): path for name, path in earlier.items()}
        self._replaced = {n: Path(path) for n, path in earlier.items() if n not in before}
        self._unnamed = {name: Path(path) for name, path in before.items() if name not in now}
        self.origins = before | now if self._unnamed else now  # paths, by the names of the copies
        self.paths = [self._named.get(name, folder / name / "copy") for name in self.origins]
        if not self.paths:
            raise CourseError("there is no download to grade; name a zip or a folder.")
        for path in (path for path in self.paths if not path.exists()):
            remedy = "name it again, or go on without it with --forget"
            raise CourseError(f"the copy of {self.origins[path.parent.name]} is gone; {remedy}.")

    def refuse_to_lose_files(self) -> None:
        """Stop if a folder has lost a file that was graded, unless it has moved to another."""
        if not self._replaced:
            return
        contents = {folder.resolve(): _contents(folder) for folder in self.paths}
        elsewhere = {file for files in contents.values() for file in files.items()}
        for name, origin in self._replaced.items():
            before, now = _contents(self._folder / name / "copy"), contents[origin]
            if lost := sorted(path for path, _ in before.items() - elsewhere if path not in now):
                raise CourseError(
                    f"{origin} no longer has {', '.join(lost)}, which counted in the last grading. "
                    "To keep that work too, give the folder a new name. To drop it, add --force."
                )

    def print_remembered(self) -> None:
        for name, origin in self._unnamed.items():
            print(f"Also graded, from the copy kept earlier: {origin}")
            if origin.is_dir() and _contents(origin) != _contents(self._folder / name / "copy"):
                print("That folder has changed since. If it has new work for this, name it again.")

    def keep(self) -> None:
        for name, path in self._named.items():
            if not (place := self._folder / name / "copy").exists():
                shutil.rmtree(place.parent, ignore_errors=True)  # what a killed command left
                place.parent.mkdir(parents=True)
                copy = partial(shutil.copytree, symlinks=True) if path.is_dir() else shutil.copyfile
                Path(copy(path, place.with_name("partial"))).rename(place)

    def remove_outdated_copies(self) -> None:
        for folder in self._folder.iterdir():
            if folder.name not in self.origins:
                shutil.rmtree(folder, ignore_errors=True)
