from booktools.evidence import as_points, rejects
from icl_lib.claims import DisagreementError, assert_agrees, assert_quoted


def assert_refutes(runs, theory, gap):
    try:
        assert_agrees(runs, theory, gap=gap)
    except DisagreementError:
        return
    raise AssertionError("the runs also fit a wrong theory")


def by_the_text(tau, ridge):
    """The equations of the first section, as they are printed."""
    energies = icl.link_energies(link)
    signal, q = energies.signal * spectrum, (rho + energies.total) / ratios["alpha"]
    size = np.outer(spectrum, spectrum * (signal + q))

    def equation(xi):
        return 1 - np.mean(size / (size + xi)) / tau - ridge / xi

    xi = brentq(equation, 1e-12, 1e3, xtol=1e-14) if ridge or tau < 1 else 0
    shrink = size / (size + xi)
    step = np.diag(shrink) * signal / (signal + q)
    bias = rho + energies.residual + np.mean(signal * (1 - step) ** 2 + q * step**2)
    return bias / (1 - np.mean(shrink**2) / tau)


def limit(f=link, **settings):
    return icl.nonlinear_risk(f, **{"tau": taus, **ratios, **settings})


for ridge in ridges:
    printed = [by_the_text(tau, ridge) for tau in taus]
    assert np.allclose(printed, limit(c_input=spectrum, ridge=ridge))
assert_quoted(limit(tau=2), "0.550")
assert_quoted(limit(tau=2, c_input=spectrum), "0.491")
opposed = spectrum[::-1]
assert limit(tau=2, c_input=spectrum, c_train=opposed / 0.36) > limit(tau=2, c_train=opposed)
assert limit(tau=0.6, c_input=spectrum) > limit(tau=0.6)

# A gap of order 1/d, which the peak magnifies. A ridge removes the peak.
magnified = np.maximum(taus, 1) / np.abs(np.subtract(taus, 1))
gaps = [(1 if ridge else 1.5 * magnified) / len(spectrum) for ridge in ridges]


@rejects("10% too high", "10% too low")
def the_runs_follow_the_formula_for_correlated_inputs():
    for ridge, runs, gap in zip(ridges, correlated, gaps, strict=True):
        assert_agrees(runs, limit(c_input=spectrum, ridge=ridge), gap=gap)


for ridge, runs, gap in zip(ridges, correlated, gaps, strict=True):
    assert_refutes(runs, limit(c_train=spectrum, ridge=ridge), gap)  # whitening alone
    assert_refutes(runs, limit(ridge=ridge), gap)  # no correlation

# The residual of tanh is small. That of ReLU sets the wrong theories far apart.
penalised = {"c_input": spectrum, "ridge": 0.03}
rng = np.random.default_rng([SEED, 12])
kinked = icl.sweep(
    "relu", over={"tau": taus}, d=len(spectrum), repeats=6, rng=rng, **penalised, **ratios
)


@rejects(
    "residual added at the end", "signal not scaled", "a1 for its square", "constant mode dropped"
)
def the_link_still_enters_through_two_numbers():
    assert_agrees(kinked, limit("relu", **penalised), gap=2 / len(spectrum))


# The explorer's second peak, and a setting in which correlation hurts at every tau.
faint = limit(tau=[0.15, 0.25, 0.4], c_input=np.repeat([1.99, 0.01], 20))
assert faint.argmax() == 1
hurt, plain, _ = explorers.input_spectrum(link).frame(tasks=1.8, ridge=0.1).marks
assert np.all(hurt.y > plain.y)

assert_quoted(white[0], "0.293")
assert raw[0] < white[0]
assert 1 < icl.effective_rank(report.spectrum) < 1.3
assert 9 < report.whitened_length_spread / np.sqrt(2 / side**2) < 11.5  # "ten times as much"
assert 0.7 < np.sort(squared_lengths)[-len(patches) // 10 :].sum() / len(patches) < 0.8
assert np.diff(stats.chi2(side**2, scale=side**-2).cdf([0.5, 1.7])) > 0.95
assert round(len(my_table) / my_table.shape[1]) == 14
# The runs scatter with a long upper tail, so we ask that every one be well above the formula.
assert all(min(runs) > 1.2 * predicted for predicted, runs in (raw, white))
assert 1.6 < misses["patches"].mean[1] < 2.8  # "about two", with a standard error near 0.1


@rejects("10% too high", "10% too low")
def rows_of_equal_length_obey_the_formula():
    columns = np.transpose([stages[-1][1] for stages in trials.values()])
    assert_agrees(as_points(columns), icl.nonlinear_risk(link, kappa=np.inf, **real), gap=0.02)


# Random directions with the patches' own lengths are nearly as bad, so the lengths are the cause.
rng = np.random.default_rng([SEED, 13])
stand_ins = rng.normal(size=patches.shape)
stand_ins *= np.sqrt(squared_lengths / np.vecdot(stand_ins, stand_ins))[:, None]
assert np.mean(trial(stand_ins, 14)[1]) > 1.5 * white[0]

assert_quoted(icl.effective_noise(word_link, words["rho"]), "0.437")
assert_quoted(vocabulary_risk(np.inf), "0.573")
assert_quoted(vocabulary_risk(1), "0.05")
word_points = as_points(np.transpose(word_runs))
# The gap is downwards, and up to 2/d: a short task sees a straighter part of sin 2g.
half = 1 / word_d
assert_agrees(word_points, [(1 - half) * vocabulary_risk(nu) for nu in sizes], gap=half)
assert_refutes(word_points, (1 - half) * vocabulary_risk(np.inf), gap=half)
assert_refutes(word_points, [(1 - half) * vocabulary_risk(nu**2) for nu in sizes], gap=half)


def by_leverage(teacher, tau):
    """The printed formulas for a random link: that for every tau, and that for large tau."""
    signal, noise = np.transpose(
        [(icl.link_energies(f).signal, icl.effective_noise(f, rho)) for f in teacher.links]
    )
    q = (signal + noise) / mixed["alpha"]
    loudness = signal + q
    zeta = brentq(lambda z: np.mean(loudness / (loudness + z)) - 1 / tau, 0, 1e9)
    weight = zeta / (loudness + zeta)
    pull = weight * loudness
    step = np.mean(weight * signal) / pull.mean()
    e = noise + signal * (1 - step) ** 2 + q * step**2
    scatter = np.mean(weight * pull * e) / (tau * pull.mean() ** 2 - np.mean(pull**2))
    return e.mean() + np.array([loudness.mean() * scatter, np.average(e, weights=loudness) / tau])


# Unequal loudness roughly doubles a gap of 1.5/d, and the peak magnifies it.
gap = 3 / mixed_d * np.divide(budgets, np.subtract(budgets, 1))
for teacher, runs in zip(teachers, mixed_runs, strict=True):
    theory = icl.nonlinear_risk(teacher, tau=budgets, **mixed)
    assert np.allclose(theory, [by_leverage(teacher, tau)[0] for tau in budgets])
    assert np.isclose(*by_leverage(teacher, 1000), rtol=1e-5)
    # The gap is upwards.
    assert_agrees(runs, theory * (1 + gap / 2), gap=gap / 2)
    if teacher is teachers[0]:
        assert np.allclose(theory, icl.nonlinear_risk("tanh", tau=budgets, **mixed))
    else:
        assert_refutes(runs, pooled(teacher, budgets) * (1 + gap / 2), gap / 2)
assert_quoted(icl.nonlinear_risk(teachers[-1], tau=1.5, **mixed), "2.87")
assert_quoted(pooled(teachers[-1], 1.5), "1.61")


@rejects("10% too high", "10% too low")
def other_teachers():
    limits = [icl.linear_risk(kappa=np.inf, **other, **teacher) for teacher in equivalent]
    # The gap is upwards, and about 1/d for links as mild as these.
    half = 0.75 / other_d
    assert_agrees(as_points(np.transpose(other_runs)), (1 + half) * np.array(limits), gap=half)


slopes = [icl.hermite_coefficients(f, 1)[1] for f in ("tanh", "sin")]
assert abs(equivalent[0]["c_train"] - np.sum(np.square(slopes))) < 0.01  # 2 million draws
chance_slope = icl.hermite_coefficients(lambda g: 2 * special.expit(3 * g) - 1, 1)[1]
assert np.allclose(list(equivalent[1].values()), [chance_slope**2, 1 - chance_slope**2], atol=0.01)


@rejects("10% too high", "10% too low")
def the_readers_experiment_lands_on_its_curve():
    # The ridge removes the peak, which would magnify the gap of order 1/d.
    theory = [icl.nonlinear_risk(mine, tau=t, c_input=inputs[kind], **given) for kind, t in landed]
    assert_agrees(list(landed.values()), theory, gap=1 / dim)


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"tanh", 24, 0.2, 0': '"relu", 14, 0.5, 1',
    "SEED = 0": "SEED = 3",
    'link, rho = "tanh", 0.1': 'link, rho = "relu", 0.3',
    "[1.8, 0.2], 20": "[1.5, 1, 0.5], 4",
    "[0, 0.1]": "[0.02]",
    "[0.15, 0.3, 0.6, 2, 3.5, 6]": "[0.4, 3]",
    "repeats, side = 6, 5": "repeats, side = 2, 3",
    '"alpha": 4, "tau": 4, "rho"': '"alpha": 1, "tau": 2, "rho"',
    "load_wine(as_frame=True)": "load_iris(as_frame=True)",
    "np.sin(2 * g)": "np.abs(g) + np.sign(g)",
    "20, [1, 2, 4, 16]": "6, [1, 3]",
    '["linear", np.cos]': '["linear", "abs", "sign"]',
    "48, [1.5, 2, 3, 5]": "10, [2, 7]",
    "24, 8": "8, 2",
    "expit(3 * g1)": "expit(g1 - g2)",
}
