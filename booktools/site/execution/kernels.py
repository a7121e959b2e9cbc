"""Runs a page in a kernel of its own."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from booktools.site.execution.cache import import_path
from icl_lib.explorers.framework.explorer import TWIN_VARIABLE
from icl_lib.simulation import machine

# Figures are vectors, to be sharp on any screen and on paper.
_OPTIONS = ["--HistoryManager.enabled=False", "--InlineBackend.figure_formats=svg"]
_MEMORY_PER_PAGE = 2**30
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def default_jobs() -> int:
    """How many pages the cores and the memory can take at once."""
    return max(min(machine.core_count(), int(machine.available_memory() // _MEMORY_PER_PAGE)), 1)


def _environment(scratch: Path, jobs: int) -> dict[str, str]:
    return {
        # Otherwise glibc returns each large temporary array to the system, and faults it in again.
        "MALLOC_MMAP_THRESHOLD_": str(2**25),
        "MALLOC_TRIM_THRESHOLD_": str(2**27),
        **os.environ,
        **dict.fromkeys(_THREAD_VARIABLES if jobs > 1 else (), "1"),
        "PYTHONPATH": os.pathsep.join(map(str, import_path())),
        "IPYTHONDIR": str(scratch / "ipython"),  # so that no personal start-up file runs
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",  # any other would show nothing
        TWIN_VARIABLE: "1",
        # Output to stderr fails the build, and progress bars and JAX's notice of a GPU go there.
        "TQDM_DISABLE": "1",
        "JAX_PLATFORMS": "cpu",
    }


def _cost(process: Any) -> dict[str, float]:
    cost = {"cpu_seconds": sum(psutil.Process(process.pid).cpu_times()[:4])}
    if (status := Path(f"/proc/{process.pid}/status")).exists():  # Only Linux keeps the peak.
        cost["peak_bytes"] = 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    return cost


async def execute(notebook: NotebookNode, *, timeout: int, jobs: int) -> dict[str, float]:
    """Fill in the outputs, and return the CPU time and the memory that they took."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary).resolve()
        work = scratch / "work"
        work.mkdir()
        kernel = AsyncKernelManager(
            # This Python, whose packages the cache checks, whatever else is registered.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(scratch / "connection.json"),
            # Another program can take a TCP port between its being chosen and the kernel's start.
            transport="ipc" if os.name == "posix" else "tcp",
            # Each kernel warns unless its connection is encrypted.
            transport_encryption="auto" if zmq.has("curve") else "disabled",
        )
        client = NotebookClient(
            notebook,
            kernel,
            timeout=timeout,
            record_timing=False,
            # The cache ignores a cell's tags, so none may skip a cell or excuse its error.
            skip_cells_with_tag="",
            force_raise_errors=True,
            # By default a busy machine would lose outputs, with only a warning.
            iopub_timeout=600,
            raise_on_iopub_timeout=True,
            startup_timeout=600,
        )
        try:
            environment = _environment(scratch, jobs)
            await kernel.start_kernel(cwd=str(work), env=environment, extra_arguments=_OPTIONS)
            connection: Any = await client.async_start_new_kernel_client()
            about = await connection.kernel_info(reply=True)
            notebook.metadata["language_info"] = about["content"]["language_info"]
            # Cell by cell, since nbclient's own loop would take over Ctrl-C.
            for index, cell in enumerate(notebook.cells):
                await client.async_execute_cell(cell, index)
            client.set_widgets_metadata()
            return _cost(kernel.provisioner)
        finally:
            if client.kc:
                client.kc.stop_channels()
            if kernel.provisioner and kernel.has_kernel:
                # The whole process group goes, workers included. Shutting down alone would first
                # interrupt the kernel, which then prints a traceback.
                await kernel.provisioner.kill()
                await kernel.shutdown_kernel(now=True)
