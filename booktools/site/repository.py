"""Where the book's source lives: `repository.url` in `_config.yml`, or else the git remote."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from booktools.fields import SourceError
from booktools.project import configuration

_SCP_ADDRESS = re.compile(r"(?:[^/]+@)?(?P<host>[\w.-]{2,}):(?!//)(?P<path>.+)")


@dataclass(frozen=True)
class Repository:
    """A repository's web address, free of credentials and of ``.git``, and its branch."""

    url: str
    branch: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def path(self) -> str:
        """Such as ``owner/name``."""
        return urlsplit(self.url).path.strip("/")


def web_address(remote: str) -> str | None:
    """The page of a git remote in any of git's forms, or None if it has none, as for a folder."""
    remote = remote.strip()
    if "://" not in remote and (scp := _SCP_ADDRESS.fullmatch(remote)):
        remote = f"ssh://{scp['host']}/{scp['path']}"
    try:
        parts = urlsplit(remote)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    path = parts.path.strip("/").removesuffix(".git")
    # A host without a dot is an alias from ~/.ssh/config, or this machine.
    if "." not in host or not path:
        return None
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{host}{f':{port}' if port else ''}/{path}"
    if parts.scheme in ("ssh", "git", "git+ssh"):
        return f"https://{'github.com' if host == 'ssh.github.com' else host}/{path}"
    return None


def _remote(root: Path) -> str:
    # A book unpacked inside some other checkout must not take that checkout's address.
    if not ((root / ".git").exists() and shutil.which("git")):
        return ""
    listed = subprocess.run(["git", "remote", "-v"], cwd=root, capture_output=True, text=True)
    remotes = dict(re.findall(r"(\S+)\t(.+) \(fetch\)", listed.stdout))
    return remotes.get("origin") or next(iter(remotes.values()), "")


def find_repository(root: str | Path) -> Repository | None:
    """The repository of the book whose `_config.yml` is in `root`, or None if it has no address."""
    root = Path(root)
    settings = configuration(root).get("repository") or {}
    setting = str(settings.get("url") or "")
    url = web_address(setting or _remote(root))
    if setting and url is None:
        raise SourceError(
            f"repository.url in _config.yml is {setting!r}; give a web address such as "
            "https://HOST/OWNER/NAME, or leave it empty to use the git remote."
        )
    return Repository(url, str(settings.get("branch") or "main")) if url else None
