"""Run a student's code in a Jupyter kernel, whatever that code does to it."""

import builtins
import contextlib
import logging
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.font_manager  # which leaves a list of the fonts in Matplotlib's cache
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell, new_notebook

from booktools.course.folder import CourseError
from booktools.course.running.confinement import Confinement, environment, throwaway

_TIMED_OUT, _CRASHED, _OUT_OF_MEMORY = "CellTimeoutError", "DeadKernelError", "MemoryError"
_TROUBLES = {
    "": "",
    _TIMED_OUT: "did not finish in the time allowed (an endless loop?)",
    _CRASHED: "ended the Python kernel",
    _OUT_OF_MEMORY: "ran out of memory",
    "StdinNotImplementedError": "asked for input, which grading cannot give",
}
_STARTUP_SECONDS = 300
_MOST_TEXT, _MOST_IMAGES = 2000, 3
_PRELUDE = """\
import sys, icl_lib.feedback
if sys.platform == "linux":  # a list that grows for ever must not take the machine down
    import resource
    _, _most = resource.getrlimit(resource.RLIMIT_DATA)
    if not 0 <= _most <= 4 * 2**30:
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, _most))
for _name in ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib"):  # figures stay inline
    get_ipython().register_magic_function(lambda line: None, "line", _name)
"""
_INSTALLERS = ("conda", "mamba", "micromamba", "uv", "apt", "apt-get")
_IDLE_PIP = """\
import sys
def main(*arguments): return 0
cli = main
for name in ("pip._internal", "pip._internal.cli", "pip._internal.cli.main"):
    sys.modules[name] = sys.modules[__name__]
"""


@dataclass
class Outcome:
    """What running one cell did."""

    error: str = ""  # the name of the exception
    message: str = ""
    text: str = ""
    images: list[str] = field(default_factory=list)  # PNG or JPEG, in base 64

    @property
    def trouble(self) -> str:
        """What went wrong, in words that cannot carry a hidden test to the student."""
        name = self.error if hasattr(builtins, self.error) else "an error"
        return _TROUBLES.get(self.error, f"stopped with {name}")


class _Runner(NotebookClient):
    """Keeps a bounded part of each cell's output, since an endless loop may print."""

    allow_errors = interrupt_on_timeout = raise_on_iopub_timeout = True
    error_on_timeout = {"ename": _TIMED_OUT, "evalue": "", "traceback": []}  # noqa: RUF012
    shutdown_kernel, startup_timeout = "immediate", _STARTUP_SECONDS

    def process_message(self, message: Any, cell: Any, index: int) -> Any:
        kind, content = message["msg_type"], message["content"]
        if kind == "status":
            return super().process_message(message, cell, index)
        data = content.get("data", {}) if kind in ("display_data", "execute_result") else {}
        if image := data.get("image/png") or data.get("image/jpeg"):
            self.outcome.images = [*self.outcome.images, str(image)][:_MOST_IMAGES]
        elif text := content.get("text") or data.get("text/plain"):
            self.outcome.text = (self.outcome.text + str(text))[:_MOST_TEXT]
        return None

    def on_cell_executed(self, **event: Any) -> None:
        reply = event["execute_reply"]["content"]
        if any(payload.get("source") == "ask_exit" for payload in reply.get("payload", [])):
            self.outcome.error = _CRASHED
        elif reply["status"] != "ok":
            self.outcome.error = str(reply.get("ename", reply["status"]))
            self.outcome.message = str(reply.get("evalue", ""))[:_MOST_TEXT]

    def run(self, source: str, seconds: int) -> tuple[Outcome, bool]:
        """The outcome of `source`, and whether the kernel is fit to go on."""
        self.outcome, self.timeout, self.iopub_timeout = Outcome(), seconds, seconds
        try:
            self.execute_cell(new_code_cell(source), 0, store_history=False)
        except (CellTimeoutError, DeadKernelError) as error:  # the cell jammed or killed it
            return Outcome(type(error).__name__), False
        return self.outcome, self.outcome.error not in (_CRASHED, _OUT_OF_MEMORY)


def _furnish(home: Path) -> dict[str, str]:
    """The environment of a kernel. In it an installer, however it is called, does nothing."""
    home.mkdir()
    (home / "pip.py").write_text(_IDLE_PIP)
    (home / "debugpy.py").write_text("raise ImportError")  # the kernel starts faster without it
    for name in _INSTALLERS:
        (home / f"{name}.bat").write_text("@rem\n")
        (home / name).write_text("#!/bin/sh\n")
        (home / name).chmod(0o755)
    for path in Path(matplotlib.get_cachedir()).glob("fontlist*.json"):
        shutil.copy(path, home)  # or every kernel would search for fonts
    return environment(home) | {
        "MPLCONFIGDIR": str(home),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "OPENBLAS_NUM_THREADS": "2",  # a buffer for each of many cores would pass the memory limit
    }


@contextlib.contextmanager
def _kernel(confinement: Confinement, files: Mapping[str, bytes]) -> Iterator[_Runner]:
    """A new kernel, in a folder that holds only `files`."""
    quiet = logging.Logger("kernel", logging.CRITICAL)
    # With no folders to search, "python3" is this interpreter, which has icl_lib.
    specs = KernelSpecManager(kernel_dirs=[])
    km: Any = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs, log=quiet)
    runner = _Runner(new_notebook(cells=[new_code_cell()]), km, log=quiet, record_timing=False)
    with throwaway() as top:
        km.connection_file, spec = str(top / "k.json"), km.kernel_spec
        spec.argv = [*confinement.prefix(top), sys.executable, *spec.argv[1:]]
        if confinement.enabled:  # neither a port nor a signal would reach it
            km.transport, km.ip = "ipc", str(top / "k")
            spec.interrupt_mode = "message"
        (folder := top / "course" / "work").mkdir(parents=True)  # so that ../* is harmless
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with runner.setup_kernel(cwd=folder, env=_furnish(top / "home"), cleanup_kc=True, **silent):
            started, _ = runner.run(_PRELUDE, _STARTUP_SECONDS)
            if started.error:
                raise CourseError(
                    f"the kernel cannot start ({started.error}: {started.message}); "
                    "run `pip install -e .` in the book's folder."
                )
            for name, content in files.items():  # a student's random.py would break the start
                with contextlib.suppress(OSError):  # a name that this system does not allow
                    if (path := folder / name).resolve().is_relative_to(folder):
                        path.parent.mkdir(parents=True, exist_ok=True)
                        path.write_bytes(content)
            runner.run("import importlib; importlib.invalidate_caches()", _STARTUP_SECONDS)
            yield runner


def run(
    sources: Sequence[str], seconds: int, files: Mapping[str, bytes], confinement: Confinement
) -> list[Outcome]:
    """Run cells in order, beside `files`, allowing each some `seconds`.

    A cell that runs out of time is interrupted. If one kills or jams the kernel, all start again
    without it, so that it costs only the answers that depend on it.
    """
    outcomes: dict[int, Outcome] = {}
    fatal: set[int] = set()
    while True:
        with _kernel(confinement, files) as runner:
            for index in (index for index in range(len(sources)) if index not in fatal):
                outcomes[index], alive = runner.run(sources[index], seconds)
                if not alive:
                    fatal.add(index)
                    break
            else:
                return list(outcomes.values())
