import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import icl_lib as icl
from icl_lib.simulation import machine
from icl_lib.simulation.solver import _systems

D, P = 12, 12 * 13
METHODS = ("cg", "cholesky", "svd")


def draw(rng, n, *, link="sin", d=D, k=24, ell=24, rho=0.1, precision="double"):
    tasks = icl.sample_tasks(k, d=d, rng=rng)
    return icl.sample_summaries(link, tasks, n=n, ell=ell, rho=rho, rng=rng, precision=precision)


def least_squares(data, ridge=0.0):
    n, d = data.queries.shape
    features = np.einsum("ni,nj->nij", data.queries, data.contexts, dtype=float).reshape(n, -1)
    stacked = np.vstack([features, np.sqrt(n * ridge / d) * np.eye(d * (d + 1))])
    return np.linalg.lstsq(stacked, np.pad(data.targets, (0, d * (d + 1))))[0].reshape(d, d + 1)


def assert_close(gamma, reference):
    assert np.linalg.norm(gamma - reference) <= 1e-8 * np.linalg.norm(reference)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("form", "n", "ridge"),
    [
        *(("dual", n, 0) for n in (1, 40, P - 10)),
        *(("primal", n, 0) for n in (P + 10, 700)),
        *((form, n, 0.05) for form in ("primal", "dual") for n in (40, P, 400)),
    ],
)
def test_each_route_against_lstsq(form, method, n, ridge, rng):
    data = draw(rng, n)
    predictor = icl.fit(data, ridge=ridge, route=f"{form}-{method}")
    assert predictor.route == f"{form}-{method}"
    assert_close(predictor.gamma, least_squares(data, ridge))


@pytest.mark.parametrize("ridge", [0, 1e-10, 1e-3, 1e15])
@pytest.mark.parametrize("n", [3, P // 2, P - 1, P, P + 1, 2 * P, 5000])
@pytest.mark.parametrize(
    "setting",
    [
        {},
        {"precision": "auto"},
        {"link": "linear", "k": 3, "ell": 1200, "rho": 0},
        {"link": "cubic"},
    ],
    ids=["sine", "single-precision", "few-tasks-long-context", "heavy-tailed"],
)
def test_the_automatic_route_across_the_threshold(setting, n, ridge, rng):
    data = draw(rng, n, **setting)
    if ridge > 1:  # lstsq would round this tiny solution away; its first-order term is exact
        reference = (data.queries.T * data.targets.astype(float)) @ data.contexts * D / (n * ridge)
    else:
        reference = least_squares(data, ridge)
    assert_close(icl.fit(data, ridge=ridge).gamma, reference)


@pytest.mark.parametrize("route", ["primal-cg", "dual-cg"])
def test_iterations_over_several_blocks(route, monkeypatch, rng):
    monkeypatch.setattr(_systems, "_BLOCK", 1000)
    data = draw(rng, 4500, d=4)
    assert_close(icl.fit(data, ridge=0.1, route=route).gamma, least_squares(data, 0.1))


@pytest.mark.parametrize("copies", [2, 5])
@pytest.mark.parametrize("consistent", [True, False])
def test_repeated_prompts_still_give_the_minimum_norm(copies, consistent, rng):
    once = draw(rng, 60)
    queries, contexts = np.tile(once.queries, (copies, 1)), np.tile(once.contexts, (copies, 1))
    targets = np.tile(once.targets, copies) if consistent else rng.standard_normal(60 * copies)
    data = icl.Summaries(queries, contexts, targets)
    assert_close(icl.fit(data).gamma, least_squares(data))


@pytest.mark.parametrize("kind", ["one query", "resampled", "coin flips"])
def test_repeats_that_leave_one_best_fit_need_no_svd(kind, rng):
    data = draw(rng, 20 * P)
    queries, contexts, targets = data.queries, data.contexts, data.targets
    if kind == "one query":
        queries[1] = queries[0]
    elif kind == "resampled":
        rows = rng.integers(len(targets), size=len(targets))
        queries, contexts, targets = queries[rows], contexts[rows], targets[rows]
    else:
        queries = np.sign(queries)
    data = icl.Summaries(queries, contexts, targets)
    for route in ("auto", "primal-cg", "primal-cholesky"):
        predictor = icl.fit(data, route=route)
        assert predictor.route != "primal-svd"
        assert_close(predictor.gamma, least_squares(data))


@pytest.mark.parametrize("distinct", [P - 1, P - 30])
def test_repeats_that_leave_even_one_direction_free_give_the_minimum_norm(distinct, rng):
    once, rows = draw(rng, distinct), np.arange(20 * P) % distinct
    data = icl.Summaries(once.queries[rows], once.contexts[rows], once.targets[rows])
    assert_close(icl.fit(data).gamma, least_squares(once))


def test_repeats_with_an_unused_coordinate_and_a_tiny_ridge(rng):
    data = draw(rng, 3 * P)
    data.queries[1], data.queries[:, -1] = data.queries[0], 0
    assert_close(icl.fit(data, ridge=1e-8).gamma, least_squares(data, 1e-8))


@pytest.mark.parametrize(("form", "n"), [("primal", 900), ("dual", 560)])
def test_a_factorisation_of_several_panels(form, n, rng):
    data = draw(rng, n, d=24, k=48)
    predictor = icl.fit(data, route=f"{form}-cholesky")
    assert predictor.iterations <= 3  # A factor that is slightly wrong would need more corrections.
    assert_close(predictor.gamma, least_squares(data))


@pytest.mark.parametrize("n", [100, 200, 600])
def test_prompts_with_no_features(n, rng):
    data = draw(rng, n, link="relu", ell=1, rho=0)
    assert not data.s.all()
    assert_close(icl.fit(data).gamma, least_squares(data))


@pytest.mark.parametrize("n", [50, 400])
def test_contexts_in_a_subspace(n, rng):
    full = draw(rng, n)
    data = icl.Summaries(full.queries, full.contexts[:, :3] @ rng.random((3, D + 1)), full.targets)
    assert_close(icl.fit(data).gamma, least_squares(data))


@pytest.mark.parametrize("n", [50, 400])
def test_a_silent_teacher(n, rng):
    assert not icl.fit(draw(rng, n, link=lambda g: 0 * g, rho=0)).gamma.any()


@pytest.mark.parametrize("n", [P // 2, P, 3 * P])
@pytest.mark.parametrize("scale", [1e-12, 0.3, 1e12])
def test_rotating_and_scaling_the_data_does_the_same_to_the_fit(n, scale, rng, rotation):
    data, left, right = draw(rng, n), rotation(D), rotation(D + 1)
    moved = icl.Summaries(data.queries @ left.T, scale * data.contexts @ right.T, data.targets)
    assert_close(icl.fit(moved).gamma, left @ icl.fit(data).gamma @ right.T / scale)


@pytest.mark.parametrize(
    ("tau", "route"), [(0.5, "dual-cg"), (1, "dual-cholesky"), (3, "primal-cg")]
)
def test_the_route_is_chosen_by_cost_and_the_features_are_never_stored(tau, route, rng):
    d = 48
    n = int(tau * d**2)
    data = draw(rng, n, d=d, k=96, ell=96)
    tracemalloc.start()
    predictor = icl.fit(data, tolerance=1e-4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predictor.route == route
    assert peak < (1.5 * 8 * n**2 if tau == 1 else 8 * n * d**2 / 10)


def test_an_unconverged_fit_is_an_error(rng):
    with pytest.raises(icl.ConvergenceError, match=r"did not converge.*max_iterations=3"):
        icl.fit(draw(rng, 2 * P), route="primal-cg", max_iterations=3)


def test_too_few_iterations_lead_to_a_factorisation(rng):
    data = draw(rng, 5000)
    predictor = icl.fit(data, max_iterations=1)
    assert predictor.route == "primal-cholesky"
    assert_close(predictor.gamma, least_squares(data))


def test_a_factorisation_that_cannot_fit_is_refused(monkeypatch, rng):
    data = draw(rng, 64 * 65, d=64)
    monkeypatch.setattr(machine, "available_memory", lambda: 2**26)
    with pytest.raises(ValueError, match=r"n=4160.*would need 0\.2 GiB"):
        icl.fit(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ridge": -1}, "ridge=-1"),
        ({"route": "qr"}, "route='qr'.*'auto'"),
        ({"route": "primal-cg"}, "singular.*route='auto'"),
        ({"tolerance": 2}, "tolerance=2.*below 1"),
    ],
)
def test_bad_options(options, message, rng):
    with pytest.raises(ValueError, match=message):
        icl.fit(draw(rng, 10), **options)


def test_bad_data(rng):
    with pytest.raises(TypeError, match=r"summaries=.*Prompts\.summarise"):
        icl.fit(icl.sample_prompts("sin", [1, 2], n=3, ell=2, rho=0, rng=rng))
    with pytest.raises(ValueError, match=r"contexts has shape \(4, 2\).*\(4, 3\)"):
        icl.Summaries(np.ones((4, 2)), np.ones((4, 2)), np.ones(4))
    with pytest.raises(ValueError, match=r"targets=.*NaN"):
        icl.Summaries(np.ones((1, 2)), np.ones((1, 3)), [np.nan])


def test_a_planted_solution_is_recovered(rng):
    data, planted = draw(rng, 2 * P), icl.Predictor(rng.standard_normal((D, D + 1)))
    exact = icl.Summaries(data.queries, data.contexts, planted.predict_summaries(data))
    assert_allclose(icl.fit(exact).gamma, planted.gamma, atol=1e-8)


@pytest.mark.parametrize("extra", [1, 15])
def test_just_past_the_threshold_the_costly_matrix_is_not_formed(extra, monkeypatch, rng):
    monkeypatch.setattr(_systems.Primal, "unshifted_matrix", lambda _: pytest.fail("formed"))
    data = draw(rng, P + extra)
    assert_close(icl.fit(data).gamma, least_squares(data))


@pytest.mark.parametrize("unit", [1e-9, 1e-6, 1e-5, 1e5, 1e7])
def test_just_past_the_threshold_the_units_of_the_labels_do_not_matter(unit, rng):
    """They spoil the cheap matrix, so the solver must notice, and form the other."""
    data, units = draw(rng, P + 5), np.r_[[unit] * D, unit**2]
    scaled = icl.fit(icl.Summaries(data.queries, data.contexts * units, data.targets * unit))
    assert scaled.route == "primal-cholesky"
    assert_close(scaled.gamma * units / unit, least_squares(data))
