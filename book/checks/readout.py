from booktools.evidence import WRONG_THEORIES, as_points, rejects
from icl_lib.claims import assert_agrees, assert_quoted


def squared_correlation(f, **ratios):
    """m², read off the risk of a readout of degree 1, so that it follows a wrong theory too."""
    a0, a1 = icl.hermite_coefficients(f, 1)
    label_variance = icl.link_energies(f).total + ratios["rho"] - a0**2
    return (label_variance - icl.readout_risk(f, degree=1, **ratios)) / a1**2


for m, means in sampled.items():
    # ReLU of a unit Gaussian has a standard deviation below 1.
    assert np.abs(means - conditional_mean(spots, m)).max() < 5 / np.sqrt(20_000)

context = {"ell": setting["alpha"] * d, "rho": rho, "task_norm": "sphere"}
linear_runs = [[icl.fresh_task_risk(p, link, **context).mean] for p in predictors]


@rejects(*WRONG_THEORIES)
def the_linear_predictor_that_gives_m():
    estimate = icl.finite_size_risk(link, d=d, task_norm="sphere", **setting)
    # The gap is under 2/d, and a first-order correction leaves about its square.
    assert_agrees(as_points(linear_runs), estimate, gap=(2 / d) ** 2)


# With so much data, a1 for its square moves the risk by only a few per cent. The checks of the
# linear predictor and of the shares, which are sharper or pooled, refute that one.
@rejects(*set(WRONG_THEORIES) - {"a1 for its square"})
def fitted_readouts():
    # The degrees share their runs, and so cannot be pooled.
    for j, point in zip(degrees[1:], as_points(risks[:, 1:]), strict=True):
        limit = icl.readout_risk(link, degree=j, **setting)
        # The risk at m = 1 is exact. Finite d adds up to 2/d of the excess over it.
        half = abs(1 - best_risks(link, degrees, 1.0)[j] / limit) / d
        assert_agrees(point, (1 + half) * limit, gap=half)


assert_agrees(as_points(risks[:, :1]), theory[0])  # the variance of the labels, at any d
assert np.all((line_floor < risks[:, 1:]) & (risks[:, 1:] < floor))
assert np.all(plain_risks[:, 2:] < line_floor)
assert a[0] ** 2 > 0.9 * (linear - theory[1])  # the intercept is nearly all of the first gain

# A = I is what unlimited pretraining learns, up to a scale.
endless_pretraining = {"kappa": np.inf, "tau": np.inf}
ideal = setting | endless_pretraining
assert np.allclose(plain_theory, [icl.readout_risk(link, degree=j, **ideal) for j in degrees])

# Pretraining pays when the tasks favour some directions.
favoured = setting | {"alpha": 2, "c_train": icl.low_rank_covariance(d, d // 4)}
assert icl.index_correlation(link, **favoured) ** 2 > plain_m_squared(2)


# With no first stage the residual enters only through the context noise, which is small here.
@rejects("10% too high", "10% too low")
def readouts_with_no_pretraining():
    for j, point in zip(degrees[1:], as_points(plain_risks[:, 1:]), strict=True):
        assert_agrees(point, icl.readout_risk(link, degree=j, **ideal), gap=1 / d)


# The gain from mode 2 tests the exponent: m^4, and not m^2 or 1.
m = icl.index_correlation(link, **setting)
gain = np.mean(risks[:, 1] - risks[:, 2])
assert np.argmin(np.abs(a[2] ** 2 * m ** np.arange(0, 8, 2) - gain)) == 2


@rejects(*WRONG_THEORIES)
def the_share_of_each_mode():
    m_squared = squared_correlation(link, **(setting | {"alpha": alphas}))
    for i, j in enumerate(modes):
        # m² has a gap of about 1/d, and its jth power j times that.
        assert_agrees(as_points(share_runs[..., i]), m_squared**j, gap=j / share_d)


m_squared = icl.index_correlation(link, **(setting | {"alpha": alphas}))[:, None] ** 2
assert list(modes) == [1, 2, 4]
assert np.abs(share_runs.mean(axis=0) - m_squared**modes).mean() < 1 / share_d
assert np.abs(share_runs.mean(axis=0) - m_squared).mean() > 4 / share_d  # one share for all


# With m = 0 the risk is the variance of the labels, whatever theory gave the linear risk.
@rejects("10% too high", "10% too low")
def no_first_mode():
    variances = [icl.readout_risk(f, degree=4, **setting) for f in [*silent, odd_link]]
    for i, j in enumerate(ends):
        points = as_points(silent_runs[..., i].T) + as_points(rescue_runs[:, :1, j])
        # At finite d, m² is of order 1/d, so the modes j >= 2 give a gain of order 1/d².
        assert_agrees(points, variances, gap=4 / silent_d**2)


assert np.all(np.abs(np.diff(silent_runs).mean(axis=1)) < 4 / silent_d**2)


# The transformed teacher is linear, so the theories differ only in size.
@rejects("10% too high", "10% too low")
def the_rescue():
    m_squared = squared_correlation("linear", **transformed)
    # Gains over degree 0 share their test labels, and so are less noisy.
    gains = rescue_runs[:, 1, :1] - rescue_runs[:, 1]
    for point in as_points(gains[:, 3:]):
        assert_agrees(point, m_squared**3, gap=3 / rescue_d)  # as for the shares


@rejects("10% too high", "10% too low")
def the_rescue_with_no_pretraining():
    m_squared = squared_correlation("linear", **(transformed | endless_pretraining))
    gains = rescue_runs[:, 2, :1] - rescue_runs[:, 2]
    for point in as_points(gains[:, 3:]):
        # Only 1 - m², about a tenth, has a gap of order 1/d.
        assert_agrees(point, m_squared**3, gap=1 / rescue_d)


for point in as_points(rescue_runs[:, 1:, :3].reshape(rescue_repeats, -1)):
    assert_agrees(point, 1 + rho, gap=4 / rescue_d**2)  # as with no first mode
contexts_only, both, _ = (rescue_runs[..., :1] - rescue_runs).mean(axis=0)
assert np.abs(contexts_only).max() < 0.01
assert abs(both[3] / m_rescued**6 - 1) < 0.2

# A ratio of means stood in for a mean of ratios, good to order 1/d.
assert_agrees(as_points(from_u), stuck, gap=3 / even_d)
assert spectral[:, -1].mean() > 0.85

endless = icl.index_correlation(link, **(setting | {"alpha": 1e6})) ** 2
plenty = setting | {"alpha": 1000, "tau": 1000}
for value, quoted in [
    (icl.link_energies(link).total, "0.500"),
    (a[0] ** 2, "0.159"),
    (a[1] ** 2, "0.250"),
    (a[2] ** 2, "0.080"),
    (a[3], "0.000000"),
    (floor, "0.350"),
    (linear, "0.430"),
    (theory[1], "0.262"),
    (theory[2], "0.222"),
    (theory[4], "0.220"),
    (m**2, "0.71"),
    (m**4, "0.51"),
    (m**8, "0.26"),
    (endless, "0.83"),
    (icl.readout_risk(link, degree=4, **plenty), "0.106"),
    (signal_fraction(odd, np.sign(ys)), "0.16"),
    (theta, "0.45"),
    (rescued[3], "0.70"),
    (plain_rescued[3], "0.37"),
    (line_floor, "0.191"),
    (plain_m_squared(setting["alpha"]), "0.89"),
    (plain_theory[2], "0.154"),
    (icl.readout_risk(link, degree=100, **ideal), "0.148"),
    (stuck, "0.05"),
]:
    assert_quoted(value, quoted)
assert all(signal_fraction(even, t) < 1e-20 for t in candidates.values())
assert icl.index_correlation(link, alpha=fine, kappa=0.5, tau=100, rho=rho).max() ** 2 < 0.5

# Try this: with too few tasks m² rises and falls, and turns later with more prompts.
grid = np.geomspace(0.3, 1e4, 500)
fewer, more = (
    icl.index_correlation(link, alpha=grid, kappa=0.5, tau=tau, rho=rho) ** 2 for tau in (10, 100)
)
assert_quoted(fewer.max(), "0.18")
assert_quoted(grid[fewer.argmax()], "8")
assert fewer[-1] < 0.001
assert more.argmax() > fewer.argmax()
best_stops = {"degree": 7, "alpha": 300, "kappa": 20, "tau": 100, "rho": rho}
assert icl.readout_risk("sign", **best_stops) < icl.effective_noise("sign", rho)
(curve,) = (mark for mark in explorers.readout_gain().frame().marks if "A = I" in mark.style.label)
assert np.allclose(curve.y, icl.readout_risk(link, degree=2, **(ideal | {"alpha": curve.x})))


# The reader's experiment. Its index is Gaussian, so the curve is exact, and a fit of 6 coefficients
# to 50,000 points gains only about 6 / 50,000 of the risk. Each marker is a mean of squared errors.
# The best readouts' errors on a new sample give its standard error, which is under 1%. Allow five.
curve_drawn, *markers_drawn = chart.marks
misses, coefficients = [mark.y[0] for mark in markers_drawn], icl.hermite_coefficients(mine, js[-1])
index, rest = np.random.default_rng([SEED, 8]).normal(size=(2, len(truth)))
new_labels = icl.as_link(mine)(overlap * index + np.sqrt(1 - overlap**2) * rest)
terms = (coefficients * overlap**js)[:, None] * icl.hermite_polynomials(index, js[-1])
tolerance = 5 * stats.sem((new_labels - np.cumsum(terms, axis=0)) ** 2, axis=1)


def the_markers_agree_with(prediction):
    return np.all(np.abs(misses - prediction) < tolerance)


assert the_markers_agree_with(curve_drawn.y)
assert not the_markers_agree_with(1.1 * curve_drawn.y)
assert not the_markers_agree_with(0.9 * curve_drawn.y)
# Mode j keeps the share m^(2j) of its energy: not m^j, and not m² for every mode but the constant.
for wrong_shares in overlap**js, overlap ** (2 * np.minimum(js, 1)):
    assert not the_markers_agree_with(whole - np.cumsum(wrong_shares * coefficients**2))


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"relu", 0.9, 0': "np.arctan, 0.5, 1",
    'link = "relu"': "link = lambda g: np.tanh(2 * g)",
    "rho = 0.1": "rho = 0.3",
    "[0.9, 0.5, 0.0]": "[0.8, -0.3]",
    '"alpha": 20, "kappa": 4, "tau": 10': '"alpha": 7.5, "kappa": np.inf, "tau": 6',
    "48, 8": "12, 2",
    "np.arange(5)": "np.array([0, 1, 3, 5])",
    "[1, 2, 5, 12, 30, 80]": "[1.5, 10]",
    "32, 6": "10, 2",
    "h2, h3]": "lambda g: np.cos(g)]",
    "32, 5": "10, 2",
    "[0, 4]": "[0, 2]",
    "icl.as_link(h3)": "icl.as_link(lambda g: np.sin(3 * g))",
    "icl.as_link(h2)": 'icl.as_link("abs")',
    "32, np.tanh": "12, np.arctan",
    "[1, 2, 4, 8, 16, 32]": "[0.5, 3, 9]",
}
