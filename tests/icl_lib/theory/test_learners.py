"""The ladder of learners, against other derivations. The chapter runs the algorithms themselves."""

import re

import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss
from scipy import optimize, special, stats

import icl_lib as icl
from icl_lib.theory import learners

pytestmark = pytest.mark.filterwarnings("error")
RUNGS = [("attention", False), ("ridge", False), ("ridge", True), ("bayes", False)]


def risk(link, learner, alpha, rho=0.1, readout=False):
    return icl.learner_risk(link, learner=learner, alpha=alpha, rho=rho, readout=readout)


def overlap(link, alpha, rho=0.1):
    return icl.learner_correlation(link, learner="bayes", alpha=alpha, rho=rho) ** 2


@pytest.mark.parametrize(
    ("link", "alpha", "attention", "ridge", "readout", "bayes", "q"),
    [
        ("linear", 1, 0.623810, 0.370156, 0.623810, 0.370156, 0.729844),
        ("tanh", 1, 0.337996, 0.289107, 0.336235, 0.280384, 0.571157),
        ("tanh", 4, 0.219854, 0.164369, 0.209557, 0.134794, 0.923329),
        ("sin", 4, 0.262182, 0.210490, 0.237238, 0.134561, 0.937679),
        ("relu", 4, 0.443750, 0.424500, 0.252353, 0.1422, 0.907086),
        ("abs", 0.5, 1.1, 1.1, 0.463380, 0.463380, 0),
        ("abs", 2, 1.1, 1.1, 0.463380, 0.2150, 0.84981),
    ],
)
def test_reference_values(link, alpha, attention, ridge, readout, bayes, q):
    assert risk(link, "attention", alpha) == pytest.approx(attention, abs=1e-6)
    assert risk(link, "ridge", alpha) == pytest.approx(ridge, abs=1e-6)
    assert risk(link, "attention", alpha, readout=True) == pytest.approx(readout, abs=1e-5)
    assert risk(link, "bayes", alpha) == pytest.approx(bayes, abs=1e-4)
    assert overlap(link, alpha) == pytest.approx(q, abs=1e-4)


def test_attention_is_the_books_formula_with_unlimited_pretraining():
    alphas = np.array([0.3, 2, 50])
    limit = icl.nonlinear_risk("relu", alpha=alphas, kappa=np.inf, tau=1e10, rho=0.1)
    np.testing.assert_allclose(risk("relu", "attention", alphas), limit, rtol=1e-8)


@pytest.mark.parametrize(("rho", "longest"), [(0.01, 1e6), (0.1, 100), (5, 1e3)])
def test_for_a_linear_link_bayes_is_ridge(rho, longest):
    alphas = np.geomspace(1e-3, longest, 40)
    np.testing.assert_allclose(
        risk("linear", "bayes", alphas, rho), risk("linear", "ridge", alphas, rho), rtol=1e-3
    )


@pytest.mark.parametrize("alpha", [0.5, 3, 30])
def test_a_link_with_a_jump_against_the_closed_form_for_signs(alpha):
    """With this little noise a label gives the sign, whose likelihood is a normal integral."""
    nodes, weights = hermegauss(120)
    weights = weights / weights.sum()

    def excess(q):
        t = np.sqrt(q) * nodes  # One Gaussian factor has been moved into the weights.
        share = 2 * np.sqrt(1 - q) * np.exp(-(t**2) / 2 - special.log_ndtr(t)) / (2 * np.pi)
        return alpha * weights @ share - q

    q = optimize.brentq(excess, 1e-6, 1 - 1e-9)
    expected = 0.01 + 1 - 2 / np.pi * np.arcsin(q)
    assert risk("sign", "bayes", alpha, 0.01) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("link", [np.abs, lambda g: g**2 - 1])
def test_an_even_link_is_learnt_from_its_threshold_on(link):
    g, y = np.linspace(-7, 7, 2801), np.linspace(-4, 50, 1500)[:, None]
    joint = stats.norm.pdf(g) * stats.norm.pdf(y - link(g), scale=0.1**0.5)
    critical = joint.sum() / np.sum((joint @ (g**2 - 1)) ** 2 / (joint.sum(axis=1) + 1e-300))
    below, above = overlap(link, critical * np.array([0.995, 1.005]))
    assert below == 0 < above < 0.02


def test_bayes_learns_sin_3g_where_message_passing_is_stuck():
    link, alphas = icl.as_link(lambda g: np.sin(3 * g)), [2, 3, 5, 10, 20]
    best = [0.600, 0.165, 0.129, 0.112, 0.105]  # from an independent quadrature
    np.testing.assert_allclose(risk(link, "bayes", alphas), best, atol=5e-4)
    np.testing.assert_allclose(risk(link, "message passing", alphas), 0.600, atol=5e-4)
    assert risk(link, "bayes", 3) == pytest.approx(0.165, abs=5e-4)  # from a shorter table
    assert risk(link, "message passing", 50) == pytest.approx(risk(link, "bayes", 50))


@pytest.mark.parametrize("learner", ["bayes", "message passing"])
@pytest.mark.parametrize("link", [lambda g: np.sin(3 * g), lambda g: np.cos(3 * g)])
def test_an_alpha_has_the_same_risk_alone_as_beside_a_larger_one(link, learner):
    link, alphas = icl.as_link(link), [3, 10, 20]
    alone = [risk(link, learner, alpha) for alpha in alphas]
    np.testing.assert_allclose(alone, risk(link, learner, [*alphas, 100])[:-1], rtol=1e-9)


def test_a_large_offset_does_not_hide_a_jump():
    link = icl.as_link(lambda g: 100 + 1.0 * (g > 0))
    # Two signs with correlation q agree on average by (2 / pi) arcsin(q).
    expected = 0.001 + np.arccos(overlap(link, 100, 0.001)) / (2 * np.pi)
    assert risk(link, "bayes", 100, 0.001) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("offset", "slope"), [(1e6, 0), (0, 100)])
def test_nor_does_any_large_smooth_part_hide_it_from_a_readout(offset, slope):
    link = icl.as_link(lambda g: offset + slope * g + np.sign(g))
    alphas = (1 + offset**2) * np.array([1e4, 1e6, 1e9])
    q = icl.learner_correlation(link, learner="attention", alpha=alphas, rho=0) ** 2
    expected = (slope**2 + 2 * slope * (2 / np.pi) ** 0.5) * (1 - q) + 2 / np.pi * np.arccos(q)
    np.testing.assert_allclose(risk(link, "attention", alphas, 0, True), expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("link", "alpha", "rho"), [("linear", 1000, 8e-5), (np.exp, 2, 1e-6), ("tanh", 0.5, 0)]
)
def test_a_refusal_comes_before_any_work_and_its_advice_is_accepted(link, alpha, rho, monkeypatch):
    monkeypatch.setattr(learners, "revealed_share", None)
    with pytest.raises(ValueError, match="too small") as refusal:
        risk(link, "bayes", alpha, rho)
    advice = float(re.search(r"pass (\S+) or more", str(refusal.value))[1])
    monkeypatch.setattr(learners, "revealed_share", lambda _, rho, v: v / (v + rho))
    # With the share of a linear link in place of the slow quadrature, the answer is known.
    exact = risk("linear", "ridge", alpha, advice)
    assert advice + 1 - overlap(link, alpha, advice) == pytest.approx(exact, rel=1e-3)


@pytest.mark.parametrize("link", ["relu", "sign", lambda g: 3 - np.tanh(2 * g)])
def test_each_rung_is_below_the_last_and_falls_with_the_context(link):
    link, alphas = icl.as_link(link), np.geomspace(0.01, 300, 20)
    risks = np.array([risk(link, name, alphas, readout=bent) for name, bent in RUNGS])
    assert np.all(risks[1:] < risks[:-1] * (1 + 1e-3))
    assert np.all(np.diff(risks) < 0)
    assert risks[1].min() > icl.effective_noise(link, 0.1)
    assert 0.1 < risks[-1, -1] < 0.11


@pytest.mark.parametrize(("learner", "readout"), RUNGS)
def test_it_broadcasts_and_gives_a_float_for_scalars(learner, readout):
    table = risk("tanh", learner, [[1], [4]], [0.1, 0.3, 0.1], readout)
    single = risk("tanh", learner, 4, 0.3, readout)
    assert table.shape == (2, 3)
    assert type(single) is float
    assert table[1, 1] == pytest.approx(single)


def test_without_noise_ridge_recovers_a_linear_task_from_d_examples():
    np.testing.assert_allclose(risk("linear", "ridge", [0.25, 1, 2], 0), [0.75, 0, 0], atol=1e-7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learner": "bays"}, "learner='bays'.*'bayes'"),
        ({"alpha": -1}, "alpha=-1"),
        ({"rho": 0}, "rho=0 is too small.*or more"),
        ({"readout": 3}, "readout=3.*True or False"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        icl.learner_risk("tanh", **{"learner": "bayes", "alpha": 1, "rho": 0.1} | change)
