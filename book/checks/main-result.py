from booktools.evidence import WRONG_THEORIES, rejects
from icl_lib.claims import assert_agrees, assert_quoted


def magnified(tau):
    """The factor by which the peak magnifies an error of order 1/d."""
    return np.maximum(tau, 1) / np.abs(tau - 1)


@rejects(*WRONG_THEORIES)
def the_runs_follow_the_product_formula():
    unlimited = {"kappa": np.inf, "tau": budgets, **simple}
    allowed = magnified(np.array(budgets)) / simple_d
    for f, run in zip(tried, first_runs, strict=True):
        # The figure's gap is of order 2/d, magnified. The corrections leave less than half of it.
        assert_agrees(run, icl.finite_size_risk(f, d=simple_d, **unlimited), gap=allowed)


for f in tried:
    product = scalar_risk(f, tau=np.array(budgets), **simple)
    assert np.allclose(product, icl.nonlinear_risk(f, kappa=np.inf, tau=budgets, **simple))
    gap = icl.finite_size_risk(f, d=simple_d, kappa=np.inf, tau=budgets, **simple) / product - 1
    assert np.all(np.diff(gap) < 0)
    assert 0 < gap[-1] < gap[2] < 0.07  # "a few per cent too high"

# The step that pretraining finds. At d = 16 it differs from the limit by a term of order 1/d.
step = 1 / (1 + 1.1 / 4)
rng = np.random.default_rng([SEED, 9])
model, _ = icl.pretrain("linear", d=16, alpha=4, kappa=np.inf, tau=100, rho=0.1, rng=rng)
assert abs(np.trace(model.A) / 16 / step - 1) < 1 / 16

# Both teachers have the promised line and scatter. ReLU's two estimates have relative standard
# errors below 2/sqrt(n), and we allow four of those.
promised = icl.hermite_coefficients(pictured["link"], 1)[1], icl.effective_noise(**pictured)
assert np.allclose(lines_found, promised, rtol=8 / np.sqrt(len(index)))

# Averages over one pool fluctuate by about 1/d, or 0.1%.
for tau in (0.1, 0.5, 2, 10):
    exact = icl.linear_risk(kappa=pool_k / pool_d, tau=tau, **split)
    assert np.isclose(sum(four_terms(spectrum, tau=tau, **split)), exact, rtol=0.01)

# The library defines `truth` as `both`, so comparing those two would prove nothing. Each must match
# the four terms with the sine's integrals done by hand, and simulations of the sine itself.
by_hand = {"signal": np.exp(-1), "noise": 0.1 + (1 - np.exp(-2)) / 2 - np.exp(-1)}
unit_risks = [sum(four_terms(spectrum, x, x, by_hand["noise"] / np.exp(-1))) for x in resources]
for curve, matches in [(truth, True), (both, True), (noise_only, False), (signal_only, False)]:
    assert np.allclose(curve, by_hand["signal"] * np.array(unit_risks), rtol=0.01) == matches
path = {"alpha": [2, 3, 4, 6], "tau": [2, 3, 4, 6]}
along = icl.sweep(
    over=path, d=40, kappa=2, repeats=12, rng=np.random.default_rng([SEED, 6]), **teacher
)


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})  # the sine has no mean
def the_sine_needs_both_changes():
    # Here and below, the corrections of order 1/d leave less than half of a gap of 2/d.
    assert_agrees(along, icl.finite_size_risk(d=40, kappa=2, **teacher, **path), gap=1 / 40)


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def figure_1_sine():
    corrected = icl.finite_size_risk(link, d=d, tau=taus, rho=rho, **shape)
    assert_agrees(bent, corrected, gap=magnified(taus) / d)
    # The limit is allowed 1/d for the threshold, and as much again for the other effects.
    at_limit = icl.nonlinear_risk(link, tau=taus, rho=rho, **shape)
    assert_agrees(bent, at_limit, gap=2 * magnified(taus) / d)


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def figure_1_adjusted_teacher_has_the_risk_of_the_sine():
    own = {"tau": taus, "rho": unit_noise, **shape}
    growth = icl.finite_size_risk("linear", d=d, **own) / icl.nonlinear_risk("linear", **own)
    at_limit = icl.nonlinear_risk(link, tau=taus, rho=rho, **shape) / signal
    assert_agrees(adjusted, growth * at_limit, gap=magnified(taus) / d)
    assert_agrees(adjusted, at_limit, gap=2 * magnified(taus) / d)


@rejects("10% too high", "10% too low")
def figure_1_plain_teacher():
    corrected = icl.finite_size_risk("linear", d=d, tau=taus, rho=rho, **shape)
    assert_agrees(plain, corrected, gap=magnified(taus) / d)
    assert_agrees(plain, limit(taus, rho), gap=2 * magnified(taus) / d)


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def both_teachers_approach_the_limit():
    at_limit = icl.nonlinear_risk(link, rho=rho, **held)
    # What the corrections of order 1/d leave is of the next order: the square of 2/d, magnified.
    allowed = (2 * magnified(held["tau"]) * inverse) ** 2
    for result, f, noise, unit in zip(
        by_size, (link, "linear"), (rho, unit_noise), (1, signal), strict=True
    ):
        sized = [icl.finite_size_risk(f, d=size, rho=noise, **held) for size in sizes["d"]]
        growth = np.array(sized) / icl.nonlinear_risk(f, rho=noise, **held)
        assert_agrees(result, growth * at_limit / unit, gap=allowed)


# The gap between the teachers is real, and shrinks in proportion to 1/d.
(sine_excess, sine_error), (linear_excess, linear_error) = excesses
apart, error = linear_excess - sine_excess, np.hypot(sine_error, linear_error)
assert apart[0] > 3 * error[0]
assert np.all(np.abs(apart - (fits[1] - fits[0])[1] * inverse / ends[1]) < 4 * error)
assert apart[-1] < apart[0]


@rejects(*WRONG_THEORIES)
def five_links_share_one_curve():
    points, corrected = [], []
    for f, run, top_up in zip(links[:-1], runs, top_ups, strict=False):
        risks = icl.finite_size_risk(f, tau=few, rho=top_up, **sphere, **shared)
        assert_agrees(run, risks, gap=magnified(few) / sphere["d"])
        points, corrected = [*points, *run.points], [*corrected, *risks]
    assert_agrees(points, corrected, gap=np.tile(magnified(few), 5) / sphere["d"])


def typical_miss(predicted):
    return np.median(np.abs(bent.mean / predicted - 1))


# The right reading misses by a few per cent, and the others and the half-recipes by far more.
readings = [(unit_noise, signal), (unit_noise, 1), (unit_total, signal), (unit_total, 1)]
right, *wrong = (
    typical_miss(limit(taus, *reading))
    for reading in [*readings, (rho_nl, 1), (rho / signal, signal)]
)
assert right < 0.06 < 0.15 < min(wrong)

# In Figure 1 the sine is a few per cent below the adjusted teacher.
difference = np.log(bent.mean / (signal * adjusted.mean))
errors = np.hypot(*(r.stderr / r.mean for r in (bent, adjusted)))
assert -2 / d - 4 * np.linalg.norm(errors) / len(taus) < difference.mean() < 0

# The collapse onto the limit, from which the cubic is furthest.
gaps = means / units / icl.linear_risk(tau=few, rho=noise_ratio, **shared) - 1
for gap, run in zip(gaps[:-1], runs, strict=False):
    noise = np.linalg.norm(run.stderr / run.mean) / len(few)
    assert np.abs(gap).mean() < 2 * magnified(few).mean() / sphere["d"] + 3 * noise
assert links[gaps.mean(axis=1).argmax()] == "cubic"

# The numbers that the text quotes.
assert np.allclose([signal, rho_nl], list(by_hand.values()))
bent_risk, straight_risk = (icl.nonlinear_risk(f, rho=0.1, **ratios) for f in ("sin", "linear"))
for value, quoted in [
    (step, "0.784"),
    (icl.link_energies("relu").signal ** 2, "0.0625"),
    (scalar_risk("relu", alpha=4, tau=5, rho=0.1), "0.555"),
    (scalar_risk("sign", alpha=4, tau=5, rho=0.1), "0.819"),
    (signal, "0.367879"),
    (rho_nl, "0.164453"),
    (unit_noise, "0.447029"),
    (unit_total, "1.447029"),
    (signal + rho_nl, "0.532"),
    (1 + rho_nl, "1.164"),
    (bent_risk, "0.696"),
    (limit(2, unit_noise, signal), "0.696"),
    (noise_only[0], "1.189"),
    (1 / signal, "2.72"),
]:
    assert_quoted(value, quoted)
assert signal + rho_nl < bent_risk < straight_risk < 1.1
assert limit(2, icl.effective_noise("cubic", 0.1)) < icl.nonlinear_risk("cubic", rho=0.1, **ratios)
assert np.allclose([noise_only[-1], signal_only[-1]], [rho_nl, rho], rtol=0.05)
assert 8 < bent.mean.max() / bent.mean.min() < 14
assert units.max() / units.min() > 30
assert np.allclose([noise_ratio, top_ups[links.index("relu")]], [1, 0])

# Just above the peak the gap is real, shared, and in good part due to the threshold.
near = (taus > 1) & (taus < 1.5)
theory = limit(taus, unit_noise, signal)
moved = limit(taus * d / (d + 1), unit_noise, signal) / theory - 1
pair = sorted((mean / theory - 1)[near].sum() for mean in (bent.mean, signal * adjusted.mean))
assert pair[0] > pair[1] / 2 - 2 * np.linalg.norm(errors[near])
assert np.mean(pair) / 3 < moved[near].sum() < np.mean(pair)

assert_quoted(scalar_risk("sin", alpha=2, tau=2, rho=0.1), "0.638")
assert_quoted(scalar_risk("linear", alpha=2, tau=2, rho=0.1), "0.910")


@rejects("10% too high", "10% too low")
def the_readers_experiment_lands_on_its_curve():
    # The corrections of order 1/d leave far less than 1/(2d).
    theory = icl.finite_size_risk(mine, d=dim, tau=list(landed), **given)
    assert_agrees(list(landed.values()), theory, gap=0.5 / dim)


# For the suggested links, markers just right of the peak lie well above the curve, and come closer
# as d grows.
for suggested in "relu", lambda g: g + np.cos(g):
    beside = {"tau": [1.5, 2], **given}
    now, later = (
        icl.finite_size_risk(suggested, d=size, **beside) / icl.nonlinear_risk(suggested, **beside)
        for size in (dim, 2 * dim)
    )
    assert np.all((now > 1.1) & (now > later) & (later > 1))


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"sin", 24, 0': "np.arctan, 12, 1",
    '"alpha": 2': '"alpha": 3',
    '"alpha": 4': '"alpha": 1.5',
    '"rho": 0.1': '"rho": 0.4',
    '["sign", "relu", "linear"]': '["tanh", lambda g: g + np.abs(g)]',
    "40, [1.5, 2, 3, 5, 8]": "12, [1.8, 4, 12]",
    '"link": "sin"': '"link": np.arctan',
    '"link": "relu"': '"link": "cubic"',
    "d = 64": "d = 14",
    'link, rho = "sin", 0.1': "link, rho = lambda g: 3 * np.maximum(g, -1), 0.3",
    "[0.2, 0.3, 0.45, 0.6, 0.7, 0.8, 0.9]": "[0.1, 0.5]",
    "[1.1, 1.2, 1.35, 1.6, 2, 3, 4]": "[1.7, 7]",
    "[16, 32, 64]": "[10, 20]",
    "[150, 50, 20]": "[4, 3]",
    '"tau": 0.5': '"tau": 3',
    "1600, 800": "50, 100",
    '"sign", "relu", "cubic"': "lambda g: g + g**2",
    "[0.2, 0.4, 0.65, 1.5, 2.2, 4]": "[0.3, 2, 6]",
    '"d": 48': '"d": 12',
}
