"""What this machine can give a run: memory, cores and threads.

A container or a Slurm job is held to the limits of its control group, however large its host is.
psutil reports only the host.
"""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_ALWAYS_FITS = 2**26
_BROWSER_MEMORY = 2**31  # half of what WebAssembly can address
_MOST_THREADS = 8


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of the process's group and of its ancestors, in cgroup v1 and v2.

    A container sees its own group as the root, and then the deeper folders do not exist.
    """
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            yield from (_GROUPS / controllers / part for part in (group, *group.parents))


def _memory_left(group: Path) -> float:
    """A group's limit, less what its processes hold. Cached files give way, and do not count."""
    limit = (_read(group / "memory.max") or _read(group / "memory.limit_in_bytes")).strip()
    if not limit.isdigit():
        return math.inf
    words = _read(group / "memory.stat").split()
    stat = dict(zip(words[::2], words[1::2], strict=True))
    allowed = min(int(limit), int(stat.get("hierarchical_memory_limit", limit)))
    return max(allowed - int(stat.get("anon", stat.get("total_rss", 0))), 0)


def available_memory() -> float:
    """Bytes that a run may use: the least of what is free and what is allowed."""
    if sys.platform == "emscripten":
        return _BROWSER_MEMORY
    import psutil  # here, so that a small run does without it

    allowed = map(_memory_left, _control_groups("memory"))
    return min([psutil.virtual_memory().available, *allowed])


def fits_in_memory(size: float) -> bool:
    return size < _ALWAYS_FITS or size <= available_memory()


def require_memory(size: float, what: str, remedy: str) -> None:
    if not fits_in_memory(size):
        raise ValueError(
            f"{what} would need {size / 2**30:,.1f} GiB of memory, and "
            f"{available_memory() / 2**30:,.1f} GiB is available; {remedy}."
        )


@cache
def _processor_quota() -> float:
    """The cores' worth of time that the control groups allow, as `docker --cpus` sets it."""
    cores = math.inf
    for group in _control_groups("cpu"):
        files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        words = " ".join(_read(group / name) for name in files).split()
        if len(words) == 2 and words[0].isdigit():
            cores = min(cores, math.ceil(int(words[0]) / int(words[1])))
    return cores


def _count_in(variable: str) -> int:
    text = os.environ.get(variable, "").split(",")[0].strip()  # OpenMP allows a list
    return int(text) if text.isdecimal() else 0


def core_count() -> int:
    """The cores that this process may use: the least of what it sees and what it is allowed."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    granted = _count_in("SLURM_CPUS_PER_TASK") or _count_in("SLURM_CPUS_ON_NODE")
    return int(min(cores or 1, granted or math.inf, _processor_quota()))


def thread_count() -> int:
    """The threads that the library may keep busy. It obeys the variables that limit BLAS."""
    if sys.platform == "emscripten":
        return 1
    limits = (_count_in(f"{library}_NUM_THREADS") for library in ("OMP", "OPENBLAS", "MKL"))
    return min(filter(None, limits), default=0) or min(core_count(), _MOST_THREADS)
