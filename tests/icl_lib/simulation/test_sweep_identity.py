"""Earlier runs are reused for the same link, settings and seed, and for nothing else."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import icl_lib as icl
from icl_lib.simulation.experiment import Experiment
from icl_lib.simulation.sweeps._fingerprints import key_among, link_fingerprint

CALL = {"link": "tanh", "over": {"tau": [0.5, 2]}, "d": 12, "alpha": 2, "kappa": 2, "rho": 0.1}
CALL |= {"repeats": 2, "rng": 7, "progress": False}
SPECTRUM = icl.power_law_covariance(12, 0.2)


def jitter(values):
    """What another machine might give: a last bit up or down, according to the value alone."""
    values = np.asarray(values, float)
    return values * (1 + 2.0**-52 * (values.view(np.int64) % 3 - 1))


def keys(*links):
    known = {}
    return [key_among(known, link_fingerprint(icl.as_link(link))) for link in links]


def table(g):
    return np.arange(100.0)[np.floor(g + 50).astype(int)]  # an IndexError far out


@pytest.mark.parametrize(
    "pair",
    [
        (lambda g: g > 0.05, lambda g: g > 0.15),
        (lambda g: g > 0.05, lambda g: g > 0.0501),
        (lambda g: g > 0.05, lambda g: g > 0.05 + 1e-7),
        (lambda g: g + (g > 3), lambda g: g + (g > 3.00001)),
        (lambda g: g + (g < -50), lambda g: g + (g < -50.01)),
        (lambda g: np.clip(g, -40, 40), lambda g: np.clip(g, -41, 40)),
        (lambda g: np.clip(g, -1e6, 1e6), lambda g: g),
        (np.tanh, lambda g: np.tanh(g) * (1 + 1e-8)),
        (np.tanh, lambda g: -np.tanh(g)),
        (lambda g: 1e-30 * np.tanh(g), lambda g: 2e-30 * np.tanh(g)),
        (lambda g: 1e6 + np.tanh(g), lambda g: 1e6 + np.sin(g)),
        (np.tanh, lambda g: np.tanh(g) + (abs(g - 1.2345) < 0.001)),
        (np.tanh, lambda g: np.tanh(g) + 0.01 * (abs(g + 20.3) < 0.005)),
        (np.sign, lambda g: np.tanh(1e5 * g)),
        (np.exp, lambda g: np.exp(np.minimum(g, 100))),
        (table, lambda g: table(g) + (g > 45)),
    ],
)
def test_links_that_differ_are_told_apart(pair):
    first, second = keys(*pair)
    assert first != second


@pytest.mark.parametrize(
    "pair",
    [
        ("tanh", math.tanh),
        ("tanh", icl.as_link(lambda g: np.tanh(g), "renamed")),
        ("tanh", lambda g: jitter(np.tanh(g))),
        ("sin", lambda g: jitter(np.sin(g))),
        ("relu", lambda g: (g + abs(g)) / 2),
        ("cubic", lambda g: g**3),
        (np.exp, lambda g: jitter(np.exp(g))),
        (lambda g: 1 - np.tanh(g), lambda g: 1 - jitter(np.tanh(g))),
        (lambda g: np.tanh(g) > 0.3, lambda g: jitter(np.tanh(g)) > 0.3),
        (lambda g: g > 0, lambda g: g >= 0),
        (np.floor, math.floor),
    ],
)
def test_one_link_has_one_key_even_where_nothing_is_known(pair):
    assert keys(pair[0]) == keys(pair[1]) == keys(*pair)[1:]


def test_a_jump_is_placed_wherever_it_is(rng):
    places = rng.uniform(-8, 8, 20)
    links = [lambda g, a=a: np.sin(g) + (g > a) for a in [*places, *(places + 1e-6)]]
    assert len(set(keys(*links))) == 40


SAME = [
    ({}, {"ridge": 0, "c_train": 1, "c_test": 1.0, "alpha_test": 2, "task_norm": "gaussian"}),
    ({}, {"alpha": 2.0, "d": np.int32(12), "kappa": np.float32(2), "ridge": -0.0}),
    ({}, {"over": {"tau": np.array([0.5, 2])}, "rng": np.int64(7), "link": np.tanh}),
    ({}, {"c_train": np.ones(12), "c_test": np.eye(12)}),
    ({"rho": 0.3}, {"rho": 0.1 * 3}),
    ({"c_train": SPECTRUM}, {"c_train": jitter(SPECTRUM).tolist(), "c_test": SPECTRUM}),
]
OTHER = [
    ({}, {"rng": 8}, "rng"),
    ({}, {"rho": 0.1000001}, "rho"),
    ({}, {"ridge": 1e-9}, "ridge"),
    ({}, {"alpha_test": 3}, "alpha_test"),
    ({}, {"task_norm": "sphere"}, "task_norm"),
    ({}, {"c_test": SPECTRUM}, "c_test"),
    ({"c_train": SPECTRUM}, {"c_train": SPECTRUM[::-1]}, "c_train"),
    ({"c_train": np.eye(12) + 0.01}, {"c_train": 1.02 * np.eye(12) - 0.01}, "c_train"),
    ({"link": lambda g: g > 0.05}, {"link": lambda g: g > 0.15}, "link"),
]


@pytest.mark.parametrize(("before", "after"), SAME)
def test_another_spelling_is_the_same_sweep(before, after, tmp_path, monkeypatch):
    held, kept = icl.sweep(**CALL | before), icl.sweep(**CALL | before, file=tmp_path / "runs")
    monkeypatch.delattr(Experiment, "pretrain")
    assert_array_equal(icl.sweep(**CALL | after, resume=held).mean, held.mean)
    assert_array_equal(icl.sweep(**CALL | after, file=tmp_path / "runs").mean, kept.mean)


@pytest.mark.parametrize(("before", "after", "cause"), OTHER)
def test_another_sweep_gets_no_old_runs(before, after, cause, tmp_path):
    with pytest.raises(ValueError, match=f"resume comes from another sweep.*{cause}"):
        icl.sweep(**CALL | after, resume=icl.sweep(**CALL | before))
    icl.sweep(**CALL | before, file=tmp_path / "runs")
    shared, alone = (icl.sweep(**CALL | after, file=tmp_path / name) for name in ("runs", "new"))
    assert_array_equal(shared.mean, alone.mean)
    assert len(icl.read_sweep(tmp_path / "runs")) == 4


@pytest.mark.parametrize("wrap", [lambda function: function, icl.as_link])
def test_a_variable_that_changed_makes_another_link(wrap, tmp_path):
    gain = 1
    link = wrap(lambda g: gain * np.tanh(g))
    call = CALL | {"link": link, "file": tmp_path / "runs"}
    first = icl.sweep(**call)
    gain = 2
    with pytest.raises(ValueError, match="differs in link"):
        icl.sweep(**call, resume=first)
    alone = icl.sweep(**CALL | {"link": lambda g: 2 * np.tanh(g)}, file=tmp_path / "new")
    assert_array_equal(icl.sweep(**call).mean, alone.mean)


@pytest.mark.parametrize("same_object", [False, True])
@pytest.mark.parametrize("through", ["resume", "file"])
def test_a_generator_goes_on_as_if_never_interrupted(through, same_object, tmp_path, monkeypatch):
    def call(rng, name, **more):
        file = tmp_path / name if through == "file" else None
        return icl.sweep(**CALL | {"rng": rng}, file=file, **more)

    reference, rng = np.random.default_rng(7), np.random.default_rng(7)
    whole, run = call(reference, "whole"), Experiment.run

    def failing_run(self, root, repeat):
        if self.n > 200 and repeat:
            raise icl.ConvergenceError("stalled")
        return run(self, root, repeat)

    with monkeypatch.context() as patch:
        patch.setattr(Experiment, "run", failing_run)
        with pytest.raises(icl.ConvergenceError, match="1 of 2 points finished") as caught:
            call(rng, "runs")
    rng = rng if same_object else np.random.default_rng(7)
    resumed = call(rng, "runs", resume=caught.value.partial if through == "resume" else None)
    assert_array_equal(resumed.mean, whole.mean)
    assert rng.random() == reference.random()


def test_sweeps_that_share_a_generator_give_the_same_with_a_file(tmp_path, monkeypatch):
    def both(rng, **more):
        calls = (CALL | {"over": {"tau": [tau]}, "rng": rng} for tau in (2, 4))
        return [icl.sweep(**call, **more).mean.item() for call in calls]

    without, rng = both(np.random.default_rng(0)), np.random.default_rng(0)
    assert both(rng, file=tmp_path / "runs") == without
    monkeypatch.delattr(Experiment, "run")
    assert both(rng, file=tmp_path / "runs") == without  # as when a cell is run again


def test_a_refused_call_leaves_the_generator_for_the_corrected_one():
    first, rng = icl.sweep(**CALL), np.random.default_rng(CALL["rng"])
    with pytest.raises(ValueError, match="differs in rho"):
        icl.sweep(**CALL | {"rng": rng, "rho": 1}, resume=first)
    assert icl.sweep(**CALL | {"rng": rng}, resume=first).mean.tolist() == first.mean.tolist()


def test_a_file_given_late_takes_the_runs_and_more_can_be_asked_for(tmp_path, monkeypatch):
    first = icl.sweep(**CALL)
    icl.sweep(**CALL | {"over": {"tau": [0.5, 2, 3]}}, resume=first, file=tmp_path / "runs")
    read = icl.read_sweep(tmp_path / "runs")
    assert read.records()[:2] == first.records()
    monkeypatch.delattr(Experiment, "run")
    assert icl.sweep(**CALL, resume=read).records() == first.records()


def test_a_file_and_a_resume_do_not_mix_up_links_that_share_a_key(tmp_path):
    near = CALL | {"link": lambda g: np.tanh(g) * (1 + 1e-10)}
    assert keys("tanh") == keys(near["link"])
    icl.sweep(**CALL, file=tmp_path / "runs")
    with pytest.raises(ValueError, match="very near one in the file"):
        icl.sweep(**CALL, file=tmp_path / "runs", resume=icl.sweep(**near))
