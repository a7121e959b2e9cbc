"""Each explorer of part one shows the thing that it is there to teach."""

import numpy as np
import pytest

import icl_lib as icl
from icl_lib import explorers
from icl_lib.claims import assert_agrees

RELU, CUBIC = icl.as_link("relu"), icl.as_link("cubic")


def mark(frame, start):
    (found,) = (m for m in frame.marks if m.style.label.startswith(start))
    return found


def test_relu_levels_off_at_its_floor():
    frame = explorers.link_floor().frame()
    assert frame.readout == pytest.approx(
        {"slope a₁": 0.5, "residual energy": 0.25, "error floor": 0.35}
    )
    risk = mark(frame, "risk").y
    assert (np.diff(risk) < 0).all()
    assert 0.35 < risk[-1] < 0.355


@pytest.mark.parametrize("link", [RELU, CUBIC])
def test_linear_votes_add_up_to_the_layer_and_softmax_votes_to_an_average(link):
    vote = explorers.attention_vote()
    linear = vote.frame(link=link, softmax=False, query=1.5)
    examples, unit = mark(linear, "examples"), np.eye(2)
    layer = icl.attention_prediction(
        examples.x[:, None],
        examples.y,
        [1.5],
        key_matrix=np.diag([1.0, 0]),
        query_matrix=unit,
        value_matrix=unit,
    )
    assert mark(linear, "vote").y.sum() == pytest.approx(layer)
    curve = mark(linear, "prediction")
    assert curve.y == pytest.approx(layer / 1.5 * curve.x)

    softmax = vote.frame(link=link, softmax=True, query=1.5)
    weights = np.exp(1.5 * examples.x)
    assert mark(softmax, "weight").y == pytest.approx(weights / weights.sum())
    assert mark(softmax, "sum").y == pytest.approx(np.average(examples.y, weights=weights))


def test_more_prompts_repeat_the_same_tasks():
    few, many = (explorers.three_ratios().frame(d=8, kappa=1.5, tau=tau) for tau in (1, 2))
    tiles = [mark(frame, "one whole prompt") for frame in (few, many)]
    assert [len(set(zip(t.x, t.y, strict=True))) for t in tiles] == [64, 128]
    assert set(tiles[0].x) == set(tiles[1].x) == set(range(1, 13))
    assert len(mark(many, "labelled example").x) == 16


def test_the_cubic_has_the_projection_3g_and_no_taylor_term():
    frame = explorers.hermite_sums().frame(link=CUBIC, degree=1)
    hermite = mark(frame, "Hermite sum")
    assert hermite.y == pytest.approx(3 * hermite.x)
    assert not mark(frame, "Taylor").y.any()
    assert list(frame.readout.values()) == pytest.approx([6, 15, 9, 6])
    assert mark(frame, "signal").y == pytest.approx([9 / 15])


def test_a_link_is_seen_to_have_a_taylor_series_without_being_listed(monkeypatch):
    def error(link):
        return explorers.hermite_sums(link).frame(degree=0).readout["Taylor's error (MSE)"]

    monkeypatch.setitem(icl.links.NAMED_LINKS, "cos", (np.cos, "cos g"))
    assert error("cos") == pytest.approx(icl.link_energies(lambda g: np.cos(g) - 1).total)
    assert {error(name) for name in ("relu", "sign", "abs")} == {"no series"}
    assert error(np.arctan) == "not computed"


def test_the_taylor_polynomial_of_tanh_and_its_error():
    def series(g):
        return g - g**3 / 3 + 2 * g**5 / 15

    frame = explorers.hermite_sums("tanh").frame(degree=5)
    taylor = mark(frame, "Taylor")
    assert taylor.y == pytest.approx(series(taylor.x))
    error = icl.link_energies(lambda g: np.tanh(g) - series(g)).total
    assert frame.readout["Taylor's error (MSE)"] == pytest.approx(error)


@pytest.mark.parametrize(("spectrum", "rank"), [("isotropic", 1024), ("rank 4", 4)])
def test_norms_concentrate_only_as_the_effective_rank_grows(spectrum, rank):
    explorer = explorers.task_norms()
    menu = explorer.controls["spectrum"]
    frame = explorer.frame(spectrum=menu.values[menu.texts.index(spectrum)], d=1024)
    assert frame.readout["effective rank"] == pytest.approx(rank)
    # Four standard errors of the deviation of 3,000 chi-squares, whose kurtosis is 3 + 12 / rank.
    tolerance = 4 * np.sqrt((2 + 12 / rank) / (4 * 3000))
    assert mark(frame, "measured").y[0] == pytest.approx(np.sqrt(2 / rank), rel=tolerance)


@pytest.mark.parametrize("alpha", [4, 256])
def test_u_scatters_about_a1_w_as_predicted(alpha):
    cloud = mark(explorers.context_correlation("tanh").frame(alpha=alpha), "the 64")
    # Four standard deviations of a mean of 64 squared Gaussians.
    expected = pytest.approx((0.1 + 0.394294) / alpha, rel=4 * np.sqrt(2 / 64))
    assert np.mean((cloud.y - 0.605706 * cloud.x) ** 2) == expected


def test_only_the_right_teacher_lies_on_the_curve_and_all_break_at_the_pole():
    frame = explorers.risk_curve().frame()
    teacher, right, wrong = (mark(frame, start) for start in ("nonlinear", "right", "wrong"))
    assert right.y == pytest.approx(teacher.y)
    for curve, at_two in ((teacher, 0.696285), (wrong, 1.189435)):
        assert curve.x[np.isinf(curve.y)].tolist() == [1]
        # Linear interpolation between neighbouring points is good to 1%.
        assert np.interp(2, curve.x, curve.y) == pytest.approx(at_two, rel=0.01)


def test_the_right_teacher_is_right_by_simulation_and_the_wrong_one_wrong(rng):
    """Both curves come from one formula, so their coinciding would prove nothing."""
    frame = explorers.risk_curve().frame(link=RELU)
    right, wrong = mark(frame, "right"), mark(frame, "wrong")
    chosen = (right.x < 0.45) | (right.x > 3)
    settings = {"d": 48, "alpha": 2, "kappa": 2, "rho": 0.1, "task_norm": "sphere"}
    runs = icl.sweep(RELU, over={"tau": right.x[chosen]}, repeats=4, rng=rng, **settings)
    assert_agrees(runs, right.y[chosen], gap=2 / 48)  # the gap is of order 1/d, away from the peak
    for heights in (wrong.y, 1.1 * right.y, 0.9 * right.y):
        with pytest.raises(AssertionError):
            assert_agrees(runs, heights[chosen], gap=2 / 48)


def test_without_a_linear_part_alpha_and_kappa_drop_out():
    explorer = explorers.vanishing_signal()
    for alpha, kappa in ((0.5, 10), (10, 0.5)):
        frame = explorer.frame(kept=0, alpha=alpha, kappa=kappa)
        assert mark(frame, "risk").y == pytest.approx(mark(frame, "formula").y)
    link = mark(frame, "link")
    assert link.y == pytest.approx(np.abs(link.x) / 2)
    assert np.isfinite(mark(explorer.frame(kept=0, ridge=0.001), "risk").y).all()


@pytest.mark.parametrize("rank", [0.25, 0.5, 1])
def test_the_limit_reaches_the_floor_at_the_rank(rank):
    frame = explorers.diversity_transition().frame(rank=rank)
    limit = mark(frame, "fresh tasks, α")
    assert frame.readout["threshold"] == rank
    # At the corner itself the excess falls like 1/sqrt(alpha), and alpha is a million.
    assert limit.y[limit.x >= rank] == pytest.approx(0.127415, abs=2e-3)
    assert (limit.y[limit.x < 0.9 * rank] > 0.15).all()


@pytest.mark.parametrize(
    ("name", "changes", "curves"),
    [
        ("risk_curve", {"alpha": 5, "rho": 1}, {"simulated": "nonlinear teacher"}),
        ("vanishing_signal", {"kept": 0, "ridge": 0.1}, {"simulated": "risk"}),
        (
            "diversity_transition",
            {"alpha": 6, "rank": 0.75},
            {"fresh": "fresh tasks", "pretraining": "pretraining tasks"},
        ),
    ],
)
def test_the_simulation_follows_the_curve_of_the_current_setting(name, changes, curves):
    explorer = getattr(explorers, name)()
    theory = {m.style.label: m for m in explorer.frame(**changes).marks}
    dots = list(explorer.simulate(**explorer.settings(**changes), rng=np.random.default_rng(0)))
    for start, label in curves.items():
        curve, own = theory[label], [d for d in dots if d.style.label.startswith(start)]
        assert {dot.style.panel for dot in own} == {curve.style.panel}
        # Linear interpolation between neighbouring points is good to 2%.
        heights = np.interp([dot.x[0] for dot in own], curve.x, curve.y)
        assert [dot.limit for dot in own] == pytest.approx(heights, rel=0.02)
        gaps = [abs(dot.y[0] / np.interp(dot.x[0], curve.x, curve.y) - 1) for dot in own]
        # A finite-size gap of up to 5% at d = 40, plus four times the 3% by which this median
        # varies between seeds at worst. The starting setting's curve is over 40% away.
        assert np.median(gaps) < 0.05 + 4 * 0.03
