from booktools.evidence import WRONG_THEORIES, rejects
from icl_lib.claims import assert_agrees, assert_quoted

# The finite-size gap is positive. Without a ridge it is about 2/d for tanh and 4/d for ReLU, by
# `finite_size_risk`, which covers neither a ridge nor a shift. Each band is a little wider.
TANH_GAP, RELU_GAP = 3, 5
# Most of the gap is in the fitting variance, and the best ridge, or more, removes most of that.
TAMED_GAP = 2


def assert_just_above(result, limit, gap):
    """The simulations lie between the limit and (1 + gap) times the limit."""
    assert_agrees(result, np.multiply(limit, 1 + gap / 2), gap=gap / (2 + gap))


@rejects(*WRONG_THEORIES)
def the_equivalence_survives_each_change():
    for d, results in trials.items():
        limits = [icl.nonlinear_risk(**base, **change) for change in changes(d).values()]
        assert_just_above(results, limits, RELU_GAP / d)


# A gap of order 1/d would shrink to 24/64 of its size, and a bias not at all.
assert gaps[64].mean() < 0.7 * gaps[24].mean()
for result, change in zip(trials[64], changes(64).values(), strict=True):
    assert icl.nonlinear_risk(**raised, **change) > 1.3 * result.mean


@rejects("residual added at the end", "constant mode dropped", "10% too high", "10% too low")
def the_risk_follows_the_ridge():
    for name, f in unit_links.items():
        limit = icl.nonlinear_risk(f, ridge=ridges, kappa=np.inf, **ratios)
        constants = np.where(ridges < stars[name], RELU_GAP, TAMED_GAP)
        assert_just_above(over_ridge[name], limit, constants / 40)


assert np.allclose(searched_ridge(residuals, np.inf), formula, rtol=1e-4)
for name, f in unit_links.items():
    assert np.isclose(icl.link_energies(f).signal, 1)
    near = icl.nonlinear_risk(f, ridge=stars[name] * 2.0 ** np.r_[-1:2], kappa=np.inf, **ratios)
    assert near[1] == near.min() > near.max() / 1.04
# The best ridge rises with the residual, and as the pool shrinks.
by_pool = np.array([formula, searched[2], searched[0.5]])
assert all((np.diff(by_pool, axis=axis) > 0).all() for axis in (0, 1))


@rejects(*WRONG_THEORIES)
def a_ridge_blunts_or_removes_the_peak():
    for result, ridge, gap in [(blunted, small_ridge, RELU_GAP), (removed, best_ridges, TAMED_GAP)]:
        limit = icl.nonlinear_risk(tau=taus, ridge=ridge, **peaked)
        assert_just_above(result, limit, gap / 40)


assert (np.diff(envelope) < 0).all()
assert envelope.max() < zero_risk
assert (ridgeless[span < 2.5] > zero_risk).all()
peak = np.abs(taus - 1).argmin()
assert blunted.mean[peak] > blunted.mean[0]
assert removed.mean[-1] < removed.mean[peak] < removed.mean[0]


def shift_limits(teacher, exponents):
    c_train = tilted(train_exponent)
    return [icl.nonlinear_risk(c_train=c_train, c_test=tilted(p), **teacher) for p in exponents]


# Tanh has no mean, and too little residual to show reliably where that is added.
@rejects("signal not scaled", "a1 for its square", "10% too high", "10% too low")
def tanh_on_shifted_tasks():
    assert_just_above(shifts, shift_limits(trained, exponents), TANH_GAP / shift_d)


@rejects("signal not scaled", "a1 for its square", "10% too high", "10% too low")
def tanh_on_other_context_lengths():
    limit = icl.nonlinear_risk(alpha_test=test_alphas, **trained)
    assert_just_above(lengths, limit, TANH_GAP / shift_d)


# The same two experiments with ReLU, which tells all the theories apart.
bent = trained | {"link": "relu"}
extra = {"d": shift_d, "repeats": 8, "rng": np.random.default_rng([SEED, 6]), **bent}
some_exponents, some_alphas = [-0.45, 0.35, 0.9], [0.5, 1, 8]
over = {"c_test": [tilted(p) for p in some_exponents]}
bent_shifts = icl.sweep(over=over, c_train=tilted(train_exponent), **extra)
bent_lengths = icl.sweep(over={"alpha_test": some_alphas}, **extra)


@rejects(*WRONG_THEORIES)
def relu_on_shifted_tasks():
    assert_just_above(bent_shifts, shift_limits(bent, some_exponents), RELU_GAP / shift_d)


@rejects(*WRONG_THEORIES)
def relu_on_other_context_lengths():
    limit = icl.nonlinear_risk(alpha_test=some_alphas, **bent)
    assert_just_above(bent_lengths, limit, RELU_GAP / shift_d)


assert (np.diff(shift_curve) < 0).all()
assert shifts.mean[-1] < shifts.mean[2] < shifts.mean[0]
assert kept[-1] > retrained[-1] > floor
assert kept[0] > retrained[0]

# Below the peak, the directions that pretraining saw can cost more than those that it did not.
starved = {"link": "relu", "alpha": 10, "kappa": 2, "tau": 0.2, "rho": 0.1, "c_train": half}
assert_quoted(icl.nonlinear_risk(c_test=half, **starved), "0.689")
assert_quoted(icl.nonlinear_risk(c_test=half[::-1], **starved), "0.676")


@rejects("signal not scaled", "a1 for its square", "10% too high", "10% too low")
def diversity_helps_or_hurts():
    for name, (c_test, _) in tests.items():
        limit = icl.nonlinear_risk(kappa=kappas, c_train=half, c_test=c_test, **confined)
        # A pool of k tasks adds a gap of order 1/k.
        assert_just_above(pools[name], limit, TANH_GAP / pool_d + 1 / pools[name].k)


assert (np.diff(curves["same half"]) < 0).all()
assert (np.diff(curves["other half"]) > 0).all()
hurt = pools["other half"]  # compare the three largest pools with the smallest
rise = hurt.mean[-3:].mean() - hurt.mean[0]
assert rise > 3 * np.hypot(hurt.stderr[0], np.linalg.norm(hurt.stderr[-3:]) / 3)
assert hurt.k[0] == 12
assert (curves["other half"] > label_energy).all()

# With the same signal, more residual makes the charge a smaller share of the risk.
orthogonal = confined | {"tau": np.inf, "kappa": kappas, "c_train": half, "c_test": half[::-1]}
charges = [
    icl.nonlinear_risk(**orthogonal | {"link": f}) / (confined["rho"] + 1 + own_residuals[name])
    for name, f in unit_links.items()
]
assert (np.diff(charges, axis=0) < 0).all()


@rejects("10% too high", "10% too low")
def the_readers_experiment_lands_on_its_curve():
    # The ridge removes the peak, which would magnify the gap of order 1/d.
    theory = icl.nonlinear_risk(mine, ridge=list(landed), **given)
    assert_agrees(list(landed.values()), theory, gap=1 / dim)


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"relu", 24, 0': "np.arctan, 12, 1",
    '"link": "relu"': '"link": lambda g: 3 * np.maximum(g, -1)',
    '"link": "tanh"': '"link": np.arctan',
    '"rho": 0.1': '"rho": 0.4',
    '"alpha": 2': '"alpha": 3',
    "{24: 30, 64: 12}": "{20: 2, 24: 2, 28: 2}",
    '"ReLU": rescaled("relu")': '"mine": rescaled(lambda g: g + 2 * g**2)',
    "np.geomspace(0.1, 30, 6)": "np.array([0.01, 1, 5])",
    "[0.5, 2]": "[1]",
    '"d": 40, "repeats": 10': '"d": 12, "repeats": 2',
    "[0.15, 0.3, 0.6, 1, 1.6, 3, 8]": "[0.5, 1.2, 20]",
    "small_ridge = 0.02": "small_ridge = 0.3",
    "48, 0.7": "20, 0.4",
    "[-0.9, -0.45, 0, 0.35, 0.7, 0.9]": "[-0.5, 0.2]",
    "[0.5, 1, 2, 8, 32]": "[0.25, 5]",
    "[1 / 4, 1 / 2, 1, 2, 8]": "[0.5, 20]",
    "pool_d = 48": "pool_d = 24",
    "(half[::-1], 32)": "(half[::-1], 3)",
}
