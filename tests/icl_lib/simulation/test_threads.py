"""The library uses the cores, gives the same results on any number, and leaves no trace."""

import io
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import ThreadpoolController

import icl_lib as icl
from icl_lib.simulation import machine, running, threads
from icl_lib.simulation.experiment import Experiment
from icl_lib.simulation.solver import _systems

SETTING = {"d": 32, "alpha": 2, "kappa": 2, "tau": 2, "rho": 0.1, "rng": 0}
BLAS = ThreadpoolController().select(user_api="blas")


def blas_threads():
    return {library["num_threads"] for library in BLAS.info()}


@pytest.fixture(autouse=True)
def cores(monkeypatch):
    """Two cores, and a caller who has set BLAS to three threads. `cores(n)` changes the first."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        monkeypatch.delenv(f"{library}_NUM_THREADS", raising=False)

    def set_cores(count):
        monkeypatch.setattr(machine, "core_count", lambda: count)

    set_cores(2)
    with BLAS.limit(limits=3):
        yield set_cores
        assert blas_threads() == {3}


@pytest.fixture
def forbid_threads(monkeypatch):
    monkeypatch.setattr("threading.Thread.start", lambda _: pytest.fail("a thread started"))


@pytest.mark.parametrize("tau", [0.5, 1.04, 3])
def test_results_do_not_depend_on_the_cores(tau, cores, monkeypatch):
    monkeypatch.setattr(_systems, "_BLOCK", 256)
    monkeypatch.setattr(_systems, "_LARGE", 0)
    results = []
    for count in (1, 2, 6):  # With six, each of the two runs has three threads of its own.
        cores(count)
        results.append(icl.simulate("sin", **SETTING | {"tau": tau}, repeats=2).values)
    assert_array_equal(results[1:], [results[0]] * 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda: icl.simulate("sin", **SETTING, repeats=2),
        lambda: icl.sweep("sin", over={"ridge": [0, 1]}, **SETTING, repeats=1),
    ],
)
def test_repeats_and_points_run_side_by_side(call, monkeypatch):
    both = threading.Barrier(2, timeout=30)
    monkeypatch.setattr(Experiment, "run", lambda *_: (both.wait(), max(blas_threads())))
    result = call()
    for point in getattr(result, "points", [result]):
        assert point.in_distribution.mean == 1


@pytest.mark.usefixtures("forbid_threads")
@pytest.mark.parametrize("variable", ["OMP", "OPENBLAS", "MKL"])
def test_a_limit_of_one_thread_is_obeyed(variable, monkeypatch):
    monkeypatch.setenv(f"{variable}_NUM_THREADS", "1")
    assert icl.simulate("sin", **SETTING | {"alpha": 20}, repeats=2).mean > 0


@pytest.mark.usefixtures("forbid_threads")
def test_runs_take_turns_if_two_might_not_fit(monkeypatch):
    monkeypatch.setattr(Experiment, "run", lambda *_: (1.0, 1.0))
    monkeypatch.setattr(machine, "available_memory", lambda: 300 * 2**20)
    # Near the threshold a run factorises a matrix of 140 MB.
    assert icl.simulate("sin", **SETTING | {"d": 64, "tau": 1.02}, repeats=2).mean == 1


def test_a_fit_alone_holds_blas_to_one_thread(monkeypatch):
    seen, predict = set(), _systems.predict
    monkeypatch.setattr(_systems, "predict", lambda *a: seen.update(blas_threads()) or predict(*a))
    _, tasks = icl.pretrain("sin", **SETTING)
    icl.fit(icl.sample_summaries("sin", tasks, n=100, ell=4, rho=0, rng=0))
    assert seen == {1}


def test_the_limit_holds_until_the_last_of_overlapping_callers_leaves():
    entered, first_left = threading.Event(), threading.Event()

    def second():
        with threads.one_blas_thread():
            entered.set()
            first_left.wait(30)
            return blas_threads()

    with ThreadPoolExecutor(1) as pool:
        with threads.one_blas_thread():
            seen = pool.submit(second)
            entered.wait(30)
        first_left.set()
    assert seen.result() == {1}


@pytest.mark.parametrize("error", [KeyboardInterrupt, icl.ConvergenceError])
def test_an_interrupt_or_an_error_stops_the_runs_under_way(error, monkeypatch):
    both, ran_to_the_end = threading.Barrier(2, timeout=30), []

    def run(self, root, repeat):
        both.wait()
        if repeat and error is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
        elif repeat:
            raise error
        for _ in range(3000):
            time.sleep(0.01)
            threads.report_stage("solving")
        ran_to_the_end.append(repeat)

    monkeypatch.setattr(Experiment, "run", run)
    before = set(threading.enumerate())
    # A test runner started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(error):
        icl.simulate("sin", **SETTING, repeats=2)
    signal.signal(signal.SIGINT, previous)
    # The pool does not wait for a thread whose start was interrupted. That run stops all the same.
    for thread in set(threading.enumerate()) - before:
        thread.join(timeout=10)
        assert not thread.is_alive()
    assert not ran_to_the_end


@pytest.mark.parametrize("notebook", [False, True])
def test_one_long_run_shows_its_stages(notebook, monkeypatch):
    """In a notebook they go to stdout, since stderr looks like an error there."""
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    if not notebook:
        monkeypatch.delitem(sys.modules, "ipykernel")
    monkeypatch.setattr(sys, "stdout" if notebook else "stderr", shown := io.StringIO())
    new_bar = running._new_bar
    monkeypatch.setattr(running, "_new_bar", lambda **k: new_bar(mininterval=0, disable=False, **k))
    monkeypatch.setattr(running, "_QUIET_SECONDS", 1000)
    icl.simulate("sin", **SETTING, repeats=1)
    monkeypatch.setattr(running, "_QUIET_SECONDS", -1)
    icl.simulate("sin", **SETTING, repeats=1, progress=False)
    assert not shown.getvalue()
    icl.simulate("sin", **SETTING, repeats=1)
    for stage in ("drawing prompts, 50%", "solving, iteration 3", "1/1"):
        assert stage in shown.getvalue()
