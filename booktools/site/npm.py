"""The packages that the site takes from npm, as `package-lock.json` pins them."""

import hashlib
import shutil
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock
from sphinx.errors import SphinxError

from booktools.project import ROOT


class DownloadError(SphinxError):
    category = "The site's packages could not be fetched"


def download(command: list[str], pins: Path, folder: Path) -> None:
    """Have `command` fill `folder` anew, unless it has done so for the same `pins`."""
    marker = folder / f".installed-{hashlib.sha256(pins.read_bytes()).hexdigest()}"
    (ROOT / "_build").mkdir(exist_ok=True)
    with FileLock(ROOT / "_build" / "download.lock"):
        if not marker.exists():
            shutil.rmtree(folder, ignore_errors=True)
            done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
            if done.returncode:
                raise DownloadError(f"`{' '.join(command)}` failed in {ROOT}:\n{done.stderr}")
            marker.touch()


@cache
def modules() -> Path | None:
    """The folder of the packages, installed first if need be. Without npm, None."""
    if (npm := shutil.which("npm")) is None:
        print(
            "npm is not installed, so this site lacks Python in the page, its own type, and maths "
            "typeset in advance; install Node.js to get them."
        )
        return None
    # npm refuses a package whose digest is not the one in the lock file.
    download([npm, "ci", "--include=dev"], ROOT / "package-lock.json", ROOT / "node_modules")
    return ROOT / "node_modules"


def bundle(entry: Path, licence: Path, *options: str) -> str:
    """A script or a style sheet with all that it imports, under the licence of those packages."""
    (esbuild,) = (ROOT / "node_modules").glob("@esbuild/*/**/esbuild*")
    command = [str(esbuild), str(entry), "--bundle", "--minify", "--log-level=error", *options]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8")
    return f"/* {licence.read_text('utf-8')} */\n{done.stdout}"
