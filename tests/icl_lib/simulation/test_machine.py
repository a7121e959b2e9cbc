import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from icl_lib.simulation import machine

GIB = 2**30
UNLIMITED = 2**63 - 4096


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A host with 64 cores and 100 GiB free, and the given control groups."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GIB))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_processor_quota", machine._processor_quota.__wrapped__)
    for variable in [name for name in os.environ if name.endswith("_THREADS") or "SLURM" in name]:
        monkeypatch.delenv(variable, raising=False)

    def build(groups, files):
        for name, text in {"membership": groups, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return build


SLURM_V2 = {
    "slurm/job_7/step_0/memory.max": "max",
    "slurm/job_7/memory.max": 4 * GIB,
    "slurm/job_7/memory.stat": f"anon {GIB}\nfile {3 * GIB}",
    "slurm/job_8/memory.max": GIB,
    "slurm/memory.max": 50 * GIB,
}
SLURM_V1 = {
    "memory/slurm/job_7/step_0/memory.limit_in_bytes": UNLIMITED,
    "memory/slurm/job_7/memory.limit_in_bytes": 4 * GIB,
    "memory/slurm/job_7/memory.stat": f"rss 0\ntotal_cache {3 * GIB}\ntotal_rss {GIB}",
    "memory/memory.limit_in_bytes": UNLIMITED,
}
HIDDEN_PARENT = {
    "memory/memory.limit_in_bytes": UNLIMITED,
    "memory/memory.stat": f"hierarchical_memory_limit {2 * GIB}",
}


@pytest.mark.parametrize(
    ("groups", "files", "gib"),
    [
        ("0::/slurm/job_7/step_0", SLURM_V2, 3),
        ("5:cpu,cpuacct:/\n4:memory:/slurm/job_7/step_0\n0::/", SLURM_V1, 3),
        ("0::/", {"memory.max": 2 * GIB}, 2),
        ("4:memory:/docker/a", {"memory/memory.limit_in_bytes": 2 * GIB}, 2),
        ("4:memory:/docker/a", HIDDEN_PARENT, 2),
        ("0::/user", SLURM_V2, 100),
    ],
)
def test_the_limit_of_a_job_or_a_container_counts(groups, files, gib, host):
    host(groups, files)
    assert machine.available_memory() == gib * GIB


@pytest.mark.usefixtures("host")
def test_a_system_without_control_groups():
    assert (machine.available_memory(), machine.thread_count()) == (100 * GIB, 8)


@pytest.mark.parametrize(
    ("files", "variables", "threads"),
    [
        ({"job/cpu.max": "max 100000"}, {}, 8),
        ({"job/cpu.max": "max 100000", "cpu.max": "50000 100000"}, {}, 1),
        (
            {
                "cpu,cpuacct/job/cpu.cfs_quota_us": 300000,
                "cpu,cpuacct/job/cpu.cfs_period_us": 100000,
            },
            {},
            3,
        ),
        (
            {"cpu,cpuacct/job/cpu.cfs_quota_us": -1, "cpu,cpuacct/job/cpu.cfs_period_us": 100000},
            {},
            8,
        ),
        ({}, {"SLURM_CPUS_PER_TASK": "2", "SLURM_CPUS_ON_NODE": "6"}, 2),
        ({}, {"SLURM_CPUS_ON_NODE": "1"}, 1),
        ({}, {"SLURM_CPUS_PER_TASK": "32"}, 8),
        ({}, {"OMP_NUM_THREADS": "12,2", "SLURM_CPUS_PER_TASK": "2"}, 12),
    ],
)
def test_threads_follow_what_is_granted(files, variables, threads, host, monkeypatch):
    host("2:cpu,cpuacct:/job\n0::/job", files)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert machine.thread_count() == threads


@pytest.mark.parametrize(("platform", "d"), [(sys.platform, 12), ("emscripten", 64)])
def test_a_simulation_needs_nothing_that_a_browser_lacks(platform, d):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["cloudpickle", "filelock", "psutil", "tqdm"]))
import icl_lib
sys.platform = {platform!r}
if sys.platform == "emscripten":
    sys.modules["threadpoolctl"] = sys.modules["threading"].Thread.start = None
icl_lib.simulate("sin", d={d}, alpha=2, kappa=2, tau=2, rho=0.1, repeats=2, rng=0,
                 progress=sys.platform == "emscripten")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
