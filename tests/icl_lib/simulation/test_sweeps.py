import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import icl_lib as icl
from icl_lib.simulation.experiment import Experiment
from icl_lib.simulation.sweeps._ledger import Ledger

FIXED = {"d": 12, "alpha": 2, "kappa": 2, "rho": 0.1, "repeats": 3, "rng": 7, "progress": False}
TAUS = {"tau": [0.5, 1, 2, 3]}


def values(result):
    return np.array([point.values for point in result.points])


@pytest.fixture(scope="module")
def serial():
    return icl.sweep("sin", over=TAUS, **FIXED)


def test_a_sweep_reports_each_point(serial):
    assert_array_equal(serial["tau"], TAUS["tau"])
    assert_array_equal([serial.n, serial.ell, serial.k], [[72, 144, 288, 432], [24] * 4, [24] * 4])
    assert_allclose(serial.mean, values(serial).mean(axis=1))
    assert_allclose(serial.stderr, values(serial).std(axis=1, ddof=1) / np.sqrt(3))


def test_a_point_does_not_depend_on_the_others_or_on_a_file(serial, tmp_path):
    some = icl.sweep("sin", over={"tau": [3, 7, 0.5]}, **FIXED)
    assert_array_equal(values(some)[[0, 2]], values(serial)[[3, 0]])
    assert icl.sweep("sin", grid=TAUS, file=tmp_path / "a", **FIXED).records() == serial.records()


def test_the_theory_is_taken_point_by_point():
    ratios = {"alpha": 2, "kappa": 2, "tau": 2, "rho": 0.1}
    scales = icl.sweep("linear", over={"c_train": [0.5, 1, 2]}, tau=2, **FIXED)
    assert_allclose(scales.theory(), [icl.linear_risk(c_train=c, **ratios) for c in (0.5, 1, 2)])
    spectrum, links = icl.power_law_covariance(12, 0.2), ["sin", lambda g: g > 0]
    more = {"c_train": spectrum, "c_test": spectrum[::-1], "ridge": 0.1}
    runs = icl.sweep(grid={"link": links, "alpha_test": [1, 5]}, tau=2, **more, **FIXED)
    expected = [icl.nonlinear_risk(f, alpha_test=[1, 5], **more, **ratios) for f in links]
    assert_allclose(runs.theory().reshape(runs.shape), expected)


def test_the_theory_is_never_that_of_another_link(serial, tmp_path):
    icl.sweep("sin", over=TAUS, file=tmp_path / "named", **FIXED)
    assert_array_equal(icl.read_sweep(tmp_path / "named").theory(), serial.theory())
    gain = 1
    misnamed = icl.as_link(lambda g: gain * np.tanh(g), "sin")
    own = icl.sweep(misnamed, over={"tau": [2]}, file=tmp_path / "own", **FIXED)
    gain = 2
    for runs in (own, icl.read_sweep(tmp_path / "own"), pickle.loads(pickle.dumps(own))):
        with pytest.raises(ValueError, match="link='sin' is not kept in a file, or has changed"):
            runs.theory()


def test_a_sweep_over_links_can_be_pickled_and_resumed():
    over = {"link": ["sin", lambda g: g**2]}
    runs = icl.sweep(over=over, tau=2, **FIXED)
    copy = pickle.loads(pickle.dumps(runs))
    assert list(copy["link"]) == ["sin", "<lambda>"]
    assert runs["link"] == over["link"]
    assert_array_equal(icl.sweep(over=over, tau=2, resume=copy, **FIXED).mean, runs.mean)


def test_a_grid_runs_every_combination_at_each_step_of_over():
    over, grid = {"d": [12, 14], "repeats": [2, 1]}, {"alpha": [1, 2, 3], "tau": [0.5, 2]}
    result = icl.sweep("sin", over=over, grid=grid, kappa=2, rho=0.1, rng=0)
    assert (result.shape, len(result)) == ((2, 3, 2), 12)
    d, alpha, tau = np.meshgrid(over["d"], *grid.values(), indexing="ij")
    assert_array_equal(result["alpha"].reshape(result.shape), alpha)
    assert_array_equal(result.ell.reshape(result.shape), alpha * d)
    assert_array_equal(result.n.reshape(result.shape), tau * d**2)
    assert [point.repeats for point in result] == [2] * 6 + [1] * 6


def test_length_iteration_and_indexing(serial):
    assert (len(serial), serial.shape) == (4, (4,))
    assert [(p.tau, p.mean) for p in serial] == list(zip(TAUS["tau"], serial.mean, strict=True))
    assert serial[-1] is serial[np.int64(3)] is serial[2:][1]
    assert_array_equal(serial[1].values, serial.points[1].values)
    assert serial[1].in_distribution == serial.points[1].in_distribution
    with pytest.raises(IndexError, match="no point 4 in a sweep of 4"):
        serial[4]


def test_records_are_tidy(rotation):
    spectrum, q = icl.power_law_covariance(12, 0.2), rotation(12)
    grid = {
        "link": ["sin", lambda g: g > 0, lambda g: g > 1],
        "c_train": [np.float32(2), spectrum, spectrum[::-1], q * spectrum @ q.T],
    }
    result = icl.sweep(grid=grid, tau=np.int64(2), **FIXED | {"kappa": np.inf})
    for record in result.records() + result.records("run"):
        assert {type(cell) for cell in record.values()} <= {int, float, str}
    points, runs = pd.DataFrame(result.records()), pd.DataFrame(result.records(per="run"))
    pd.testing.assert_frame_equal(pd.DataFrame(result), points)
    assert points.pivot(index="link", columns="c_train", values="mean").shape == (3, 4)
    first = points.loc[0, ["link", "c_train", "c_test", "alpha_test", "kappa", "seed", "repeats"]]
    assert list(first) == ["sin", 2, 2, 2, np.inf, 7, 3]
    assert_array_equal(runs["risk"], values(result).ravel())
    means = runs.groupby("point")[["risk", "in_distribution"]].mean()
    assert_allclose(means, points[["mean", "in_distribution_mean"]])


def test_a_small_effective_rank_warns_at_the_caller():
    with pytest.warns(icl.TheoryWarning) as caught:
        icl.sweep("sin", over={"tau": [2]}, c_train=icl.low_rank_covariance(12, 3), **FIXED)
    assert caught[0].filename == __file__


def test_any_arguments_vary_together():
    over = {
        "link": ["sin", np.tanh],
        "d": [12, 16],
        "c_train": [1.0, icl.low_rank_covariance(16, 12)],
        "task_norm": ["gaussian", "sphere"],
        "repeats": [1, 2],
    }
    result = icl.sweep(over=over, alpha=1, kappa=1, tau=2, rho=0, rng=0)
    assert [(point.d, len(point.values)) for point in result.points] == [(12, 1), (16, 2)]
    assert result["link"] == over["link"]


@pytest.mark.parametrize("workers", [1, 3])
def test_threads_change_nothing(workers, serial):
    with ThreadPoolExecutor(workers) as pool:
        assert_array_equal(
            values(icl.sweep("sin", over=TAUS, executor=pool, **FIXED)), values(serial)
        )


def test_a_dask_cluster_changes_nothing(serial):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        result = icl.sweep(lambda g: np.sin(g), over=TAUS, executor=client.get_executor(), **FIXED)
    assert_array_equal(values(result), values(serial))


@pytest.mark.parametrize("workers", [0, 1])
def test_ctrl_c_stops_at_once_and_keeps_the_finished_points(workers, serial, monkeypatch):
    run, started, release = Experiment.run, [], threading.Event()
    keep, counted = Ledger.keep, threading.Semaphore(0)

    def interrupted_run(self, root, repeat):
        started.append(repeat)
        if len(started) == 8:
            for _ in range(7):
                counted.acquire(timeout=60)
            signal.raise_signal(signal.SIGINT)
            release.wait(60)
        return run(self, root, repeat)

    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(Experiment, "run", interrupted_run)
        patch.setattr(Ledger, "keep", lambda *args: keep(*args) or counted.release())
        # A test runner started in the background inherits an ignored SIGINT.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt) as caught:
            icl.sweep("sin", over=TAUS, executor=pool if workers else None, **FIXED)
        signal.signal(signal.SIGINT, previous)
        release.set()
    partial = caught.value.partial
    assert len(started) == 8
    assert "2 of 4 points finished" in caught.value.__notes__[0]
    assert_array_equal(partial["tau"], [0.5, 1])
    assert_array_equal(values(partial), values(serial)[:2])

    started.clear()
    monkeypatch.setattr(Experiment, "run", interrupted_run)
    resumed = icl.sweep("sin", over=TAUS, resume=partial, **FIXED)
    assert len(started) == 12 - 7
    assert_array_equal(values(resumed), values(serial))


def test_a_failing_run_keeps_the_finished_points(monkeypatch):
    run = Experiment.run

    def failing_run(self, root, repeat):
        if self.n > 200:
            raise icl.ConvergenceError("stalled")
        return run(self, root, repeat)

    monkeypatch.setattr(Experiment, "run", failing_run)
    with ThreadPoolExecutor(1) as pool, pytest.raises(icl.ConvergenceError) as caught:
        icl.sweep("sin", over=TAUS, executor=pool, **FIXED)
    assert caught.value.partial.indices == (0, 1)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"over": {"tau": [1, 2, -3]}}, ValueError, "tau=-3"),
        ({"over": {"tau": 2}}, TypeError, "pass a list"),
        ({"over": {"tau": []}}, ValueError, "positive length"),
        ({"over": "tau"}, TypeError, "over='tau'"),
        ({"over": {"taus": [1]}}, ValueError, "'taus' is not known.*'tau'"),
        ({"over": {"ridge": [1]}}, TypeError, "tau not given"),
        ({"over": {"tau": [1, 2], "ridge": [1]}}, ValueError, "lengths"),
        ({"tau": 2}, TypeError, "tau is both"),
        ({"over": None}, TypeError, "nothing varies"),
        ({"grid": {"tau": [1]}}, TypeError, "tau is both in `over` and in `grid`"),
        ({"grid": {"ridge": 1}}, TypeError, r"grid\['ridge'\]=1 is one value"),
        ({"grid": {"ridge": []}}, ValueError, "positive length"),
        ({"c_train": np.ones(5)}, ValueError, "c_train has shape.*length 12"),
        ({"c_train": None}, TypeError, "c_train=None"),
        ({"file": 3}, TypeError, "file=3 is not a path"),
        ({"executor": 4}, TypeError, "executor=4"),
    ],
)
def test_bad_input_is_found_before_anything_runs(change, error, message, monkeypatch):
    monkeypatch.delattr(Experiment, "run")
    with pytest.raises(error, match=message):
        icl.sweep("sin", **FIXED | {"over": TAUS} | change)
