from dataclasses import replace

from booktools.evidence import WRONG_THEORIES, rejects
from icl_lib.claims import assert_agrees, assert_quoted

for f in links:
    p, p_error = exponent(f)
    assert abs(p - 1) < 0.1 + 4 * p_error  # terms in 1/d² tilt the exponent by up to about 0.1
    assert p - 0.5 > 3 * p_error
    assert miss(f, curved)[1] < 0.04
assert worst == "cubic"
assert naive < -3 * naive_error


# None of these four links has a constant mode to drop.
@rejects(*(theory for theory in WRONG_THEORIES if theory != "constant mode dropped"))
def the_extrapolations_land_on_the_theory():
    points = []
    for f in links:
        (intercept, *_), (bar, *_) = curved[f]
        risk = np.exp(intercept)
        # The count of values gives the bar the degrees of freedom of the three largest sizes.
        known = {"mean": risk, "stderr": risk * bar, "values": np.empty(repeats[-3:].sum() - 2)}
        points.append(replace(runs[f].points[-1], **known))
    assert_agrees(points, [icl.nonlinear_risk(f, **setting) for f in links])


def agrees_once_corrected(result, f, d, **ratios):
    """A first-order correction leaves about its own square. The runs have no say in this bound."""
    estimate = estimate_anyway(f, d=d, **ratios)
    first_order = estimate / icl.nonlinear_risk(f, **ratios) - 1
    # The gap's constant is 2 or more, even where its parts happen to cancel.
    assert_agrees(result, estimate, gap=(np.abs(first_order) + 2 / d) ** 2)


drops = {f: -np.diff(ladder[f].mean(axis=1)) for f in pair}
gap = ladder["cubic"].mean(axis=1)
assert drops["cubic"][1] > gap[0] / 2  # task norms
assert drops["cubic"][3] > gap[2] / 2  # the finite context
gap = ladder["sin"].mean(axis=1)
assert drops["sin"].argmax() == 0  # the threshold
assert 0.25 < drops["sin"][0] / gap[0] < 0.75
assert abs(drops["sin"][1]) < 4 * np.hypot(*sem(ladder["sin"][1:3], axis=1))  # task norms
assert 4 * sem(ladder["sin"][-1]) < gap[-1] < 0.06  # what none of the four explains


@rejects(*WRONG_THEORIES)
def the_corrections_carry_over_to_relu():
    agrees_once_corrected(tests["relu"], "relu", test_d, tau=taus, **other)


# The text claims no more than about 10% for the cubic.
@rejects("residual added at the end", "signal not scaled", "a1 for its square")
def the_corrections_carry_over_to_the_cubic():
    # Its correction is so large that the square would allow anything. So we hold the text to its
    # word: above the peak, what is left is under a third of the correction.
    above = taus > 1
    ratios = {"tau": taus[above], **other}
    estimate = estimate_anyway("cubic", d=test_d, **ratios)
    correction = 1 - icl.nonlinear_risk("cubic", **ratios) / estimate
    assert_agrees(tests["cubic"].points[-above.sum() :], estimate, gap=correction / 3)


with warnings.catch_warnings(record=True, action="always") as doubts:
    for f in ("relu", "cubic"):
        icl.finite_size_risk(f, d=test_d, tau=0.5, **other)
        assert len(doubts) == (f == "cubic")

for before, after in distances.values():
    assert after < before / 3

assert 0.01 < ratio["sin"][4] - 1 < 0.06
assert 0.27 < ratio["cubic"][4] - 1 < 0.42
assert 8 < constants["cubic"][0] / constants["sin"][0] < 9
assert ratio["cubic"][0] - 1 > 10 * (ratio["sin"][0] - 1)
assert icl.label_moments("cubic", rho=0).y4.round() == 10395
for f in links:
    assert 25 < shares[f][:2].sum() < 75
    assert abs(left[f][0]) < 10 + 4 * left[f][1]
    # The fitted slope also holds some of the terms in 1/d².
    (_, slope), (_, slope_error) = straight[f]
    assert abs(slope - constants[f][0]) < 0.1 * slope + 4 * slope_error
for f in ["quadratic", "cubic"]:
    assert shares[f].argmax() == order.index("leverage")
    assert shares[f][:2].sum() < 50
    assert constants[f][1] < constants[f][0] / 2
grid = np.array([0.25, 0.5, 0.9, 1.1, 1.25, 1.5, 2, 4, 10])
for f, (constant, _) in constants.items():  # the rule is rough, so it may be short by a tenth
    exact = gap_constant(f, **(setting | {"tau": grid}))
    assert (np.abs(exact) < 1.1 * constant * (1 + 0.5 / np.abs(grid - 1))).all(), f
for f, constant, needed in [("sin", "2", "65"), (step, "11.7", "3.5e2"), ("cubic", "2e1", "5.5e2")]:
    assert_quoted(constants[f][0], constant)
    assert_quoted(1.5 * constants[f][0] / 0.05, needed)
by_kurtosis = [constant for constant, _ in constants.values()]
assert by_kurtosis == sorted(by_kurtosis)
assert_quoted(25 / icl.link_energies(step).total, "44")
assert gap_constant("sin", **(setting | {"tau": 0.9})) < 0

# The step is bounded, and misses the limit by far more than the sine's constant would allow.
stepped = icl.simulate(step, d=65, repeats=12, rng=np.random.default_rng([SEED, 6]), **setting)
step_limit = icl.nonlinear_risk(step, **setting)
assert_quoted(icl.finite_size_risk(step, d=65, **setting) / step_limit - 1, "0.2")
agrees_once_corrected(stepped, step, 65, **setting)
assert stepped.mean - 4 * stepped.stderr > 1.05 * step_limit

rng = np.random.default_rng([SEED, 5])


def size_variance(f, d, alpha, n=100_000):
    tasks = icl.sample_tasks(n, d=d, rng=rng)
    data = icl.sample_summaries(f, tasks, n=n, ell=alpha * d, rho=0.1, rng=rng, precision="auto")
    size = np.sum(data.queries**2, axis=1) * np.sum(data.u**2, axis=1)
    return np.var(size / size.mean())


assert_quoted(64 * (bounded := size_variance("sin", 64, 2, n=20_000)), "4")
assert size_variance("cubic", 64, 2) > 10 * bounded
assert size_variance("cubic", 32, 4) > 1


@rejects("10% too high", "10% too low")
def the_readers_experiment_lands_on_its_curve():
    # The corrections of order 1/d leave far less than 1/(2d).
    theory = [icl.finite_size_risk(mine, d=size, **given) for size in landed]
    assert_agrees(list(landed.values()), theory, gap=0.5 / np.array(dims))


# The gaps of the links that the text suggests, against ReLU's, and where the library warns.
for size in dims:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", icl.TheoryWarning)
        relu_gap, sign_gap, quadratic_gap = (
            icl.finite_size_risk(f, d=size, **given) / icl.nonlinear_risk(f, **given) - 1
            for f in ("relu", "sign", "quadratic")
        )
    assert_quoted(sign_gap / relu_gap, "0.5")
    assert quadratic_gap > 2 * relu_gap
    assert bool(caught) == (size in dims[:2])


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"relu", [16, 20, 28, 40], 0': "np.arctan, [16, 20], 1",
    '["sin", "sign", "quadratic", "cubic"]': '[np.arctan, "relu", lambda g: g * np.abs(g)]',
    '"alpha": 2, "kappa": 2, "tau": 2': '"alpha": 3, "kappa": 1, "tau": 2.5',
    '["rho"] = 0.1': '["rho"] = 0.3',
    "[16, 24, 32, 48, 64, 128]": "[10, 12, 16, 20]",
    "[160, 90, 60, 25, 14, 5]": "[6, 5, 4, 3]",
    '["sin", "cubic"], 24, 120': "[lambda g: np.clip(g, -1, 1)], 10, 4",
    '["relu", "cubic"], 32': '["sign"], 12',
    "[0.25, 0.5, 0.7, 1.5, 3, 8]": "[0.1, 2, 15]",
    "repeats=25": "repeats=3",
}
