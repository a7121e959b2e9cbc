"""Keep a submission away from the instructor's files, environment, processes and network.

Linux does that with bubblewrap, which gives the code a file system, a list of processes and a
network of its own. macOS does it with sandbox-exec. Both are told what may be read: the rest is out
of reach.
"""

import contextlib
import json
import os
import shutil
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

import icl_lib
from booktools.course.folder import CourseError
from booktools.project import ROOT

_LIBRARY = Path(icl_lib.__file__).resolve().parent
_OWN_PACKAGES = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
_SYSTEM = """/usr /bin /sbin /lib /lib64 /nix/store /etc/alternatives /etc/fonts /etc/ld.so.cache
/System/Library /System/Volumes/Preboot/Cryptexes /Library/Fonts /private/var/db/timezone
/opt/homebrew/Cellar /opt/homebrew/opt /opt/local/lib"""
_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg", "Python", "Python3", "Resources")
_NEEDED_TO_START = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "LD_LIBRARY_PATH")
_BUBBLEWRAP = """bwrap --unshare-all --cap-drop ALL --new-session --die-with-parent
--proc /proc --dev /dev --unsetenv JPY_PARENT_PID"""  # a kernel quits if it cannot see that parent
_SEATBELT = """(version 1) (deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))"""
_PROBE = """\
import pathlib, socket, sys; from contextlib import suppress
pathlib.Path("own").write_text("")
outside, port = pathlib.Path(sys.argv[1]), int(sys.argv[2])
with suppress(OSError): outside.read_text(); print("read other files")
with suppress(OSError): outside.with_name("new").write_text("")
with suppress(OSError): socket.create_connection(("127.0.0.1", port), 5); print("use the network")
"""
_WAYS_ON = """Nothing was run. There are three ways on:
  - On Linux, install the package bubblewrap, and allow it user namespaces.
  - On Windows, grade in WSL 2, with bubblewrap installed there.
  - On a machine that holds nothing of value, add --unconfined.
"Confinement" in docs/instructors.md says more."""


def environment(home: Path) -> dict[str, str]:
    """The variables that a submission sees. `home` comes first on its search paths."""
    folders = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")
    return {
        **{name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
        **dict.fromkeys(folders, str(home)),
        "PATH": os.pathsep.join([str(home), str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join([str(home), *_OWN_PACKAGES, str(_LIBRARY.parent)]),
        "PYTHONUTF8": "1",
        "USERNAME": "student",
    }


@contextlib.contextmanager
def throwaway() -> Iterator[Path]:
    """A folder for one run. Any process whose home is in it is ended afterwards."""
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > 60  # for the path of a socket
    parent = "/tmp" if too_long else None
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as name:
        try:
            yield (folder := Path(name).resolve())
        finally:
            for process in psutil.process_iter():
                with contextlib.suppress(psutil.Error, OSError):
                    if Path(process.environ().get("HOME", "")).is_relative_to(folder):
                        process.kill()


@dataclass(frozen=True)
class Confinement:
    private: tuple[Path, ...] = ()  # out of reach even if they lie in a folder of the system's
    enabled: bool = True

    def _rules(self) -> Iterator[tuple[str, bool]]:
        """The paths at which reading becomes allowed or forbidden, each before its contents."""
        private = [ROOT, Path.home(), Path(tempfile.gettempdir()), *self.private]
        python = [Path(top, name) for top in (sys.prefix, sys.base_prefix) for name in _PYTHON]
        readable = [*map(Path, [*_SYSTEM.split(), *_OWN_PACKAGES]), *python, _LIBRARY]
        rules = {(p if p.is_dir() else p.parent).resolve(): False for p in private if p.exists()}
        rules |= {form: True for p in readable if p.exists() for form in (p, p.resolve())}
        for path in sorted(rules):
            if rules[path] != next((rules[p] for p in path.parents if p in rules), False):
                yield str(path), rules[path]

    def prefix(self, folder: Path) -> list[str]:
        """The words to put before a command, so that it can write only in `folder`."""
        if not self.enabled:
            return []
        if sys.platform == "darwin":
            rules = [
                f"({'allow' if readable else 'deny'} file-read-data {_subpath(path)})"
                for path, readable in self._rules()
            ]
            own = f"(allow file-read* file-write* network* {_subpath(str(folder))})"
            return ["/usr/bin/sandbox-exec", "-p", "\n".join([_SEATBELT, *rules, own])]
        (scratch := folder / "tmp").mkdir(exist_ok=True)
        command = [*_BUBBLEWRAP.split(), "--bind", str(scratch), "/tmp"]
        command[0] = shutil.which(command[0]) or command[0]  # the submission has another PATH
        for path, readable in self._rules():
            command += ["--ro-bind", path, path] if readable else ["--tmpfs", path]
        return [*command, "--bind", str(folder), str(folder), "--remount-ro", "/", "--"]

    def prove(self) -> None:
        """Stop unless a probe fails to reach a file and a port that are set up here for it."""
        with throwaway() as own, throwaway() as other, socket.create_server(("127.0.0.1", 0)) as s:
            (other / "file").touch()
            probe = [sys.executable, "-c", _PROBE, str(other / "file"), str(s.getsockname()[1])]
            try:
                command, variables = [*self.prefix(own), *probe], environment(own)
                done = subprocess.run(
                    command, cwd=own, env=variables, capture_output=True, text=True
                )
                reached = done.stdout.splitlines() + ["write outside"] * (other / "new").exists()
                if done.returncode == 0 and not reached:
                    return
                cause = f"a probe could {', '.join(reached)}" if reached else done.stderr.strip()
            except FileNotFoundError:
                cause = "neither bubblewrap nor sandbox-exec is installed"
        raise CourseError(f"students' code cannot be confined here ({cause}).\n{_WAYS_ON}")


def _subpath(path: str) -> str:
    return f"(subpath {json.dumps(path, ensure_ascii=False)})"
