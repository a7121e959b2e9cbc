"""The threads within one run.

BLAS, which multiplies NumPy's matrices, is held to one thread. Its own threads spin while they wait
for each other, which on a busy machine makes our small products tens of times slower, and their
number changes the rounding. A large run instead hands blocks of prompts to Python threads.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np

from icl_lib.simulation.machine import thread_count

# Linux's malloc hands each freed temporary array back to the system, and pays to get it again,
# until it has once freed a larger block. This block is never touched, and saves a tenth of a run.
np.empty(2**23, np.uint8)

_Result = TypeVar("_Result")
Report = Callable[[str], None]

# The threads that the current run may use (0 for all), and the function that hears how far it is.
_allowance: ContextVar[tuple[int, Report | None]] = ContextVar("allowance", default=(0, None))
_lock, _callers = threading.Lock(), 0
_settings_to_restore: list[int] = []


@cache
def _blas_libraries() -> tuple[list[Any], Any]:
    """The BLAS libraries with one setting for the process (OpenBLAS), and for each thread (MKL)."""
    import threadpoolctl  # here, since the browser lacks it

    blas = threadpoolctl.ThreadpoolController().select(user_api="blas")
    shared = blas.select(threading_layer="pthreads").lib_controllers
    others = [library.filepath for library in blas.lib_controllers if library not in shared]
    return shared, blas.select(filepath=others)


def _set_threads(libraries: list[Any], counts: list[int]) -> None:
    for library, count in zip(libraries, counts, strict=True):
        # threadpoolctl 3.8 obeys only the thread that came first, until that gives up control.
        give_up_control = getattr(library, "clear_controlling_thread", lambda force: None)
        give_up_control(force=True)
        library.set_num_threads(count)
        give_up_control(force=True)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread until the last caller leaves. It also works as a decorator."""
    global _callers
    if sys.platform == "emscripten":
        yield
        return
    shared, per_thread = _blas_libraries()
    with _lock:
        if not _callers:
            _settings_to_restore[:] = [library.num_threads for library in shared]
            _set_threads(shared, [1] * len(shared))
        _callers += 1
    try:
        with per_thread.limit(limits=1):
            yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _set_threads(shared, _settings_to_restore)


def run_within(threads: int, report: Report | None, job: Callable[[], _Result]) -> _Result:
    """Call `job`, which may use so many threads, and tells `report` how far it is."""
    token = _allowance.set((threads, report))
    try:
        with one_blas_thread():
            return job()
    finally:
        _allowance.reset(token)


def report_stage(stage: str) -> None:
    """Say how far the current run is. This raises an exception if the run is no longer wanted."""
    if report := _allowance.get()[1]:
        report(stage)


def slices(stop: int, height: int) -> list[slice]:
    return [slice(top, min(top + height, stop)) for top in range(0, stop, height)]


def map_blocks(
    function: Callable[[slice], Any],
    blocks: Sequence[slice],
    combine: Callable[[Iterator[Any]], Any],
    *,
    large: bool,
) -> Any:
    """``combine(map(function, blocks))``, on several threads if the work is `large`.

    The results are combined in order, so that the number of threads does not change the rounding.
    """
    threads, report = _allowance.get()
    workers = min(threads or thread_count(), len(blocks)) if large else 1
    if workers == 1:
        return combine(map(function, blocks))
    with ThreadPoolExecutor(workers) as pool:
        try:
            return combine(pool.map(lambda b: run_within(1, report, lambda: function(b)), blocks))
        finally:
            pool.shutdown(cancel_futures=True)
