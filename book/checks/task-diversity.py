from dataclasses import replace

from scipy import stats

from booktools.evidence import WRONG_THEORIES, rejects
from icl_lib.claims import assert_agrees, assert_quoted

# The projection identity is exact, so only the noise of the queries is allowed.
assert np.all(abs(measured - floor - distance) < 5 * stats.sem((y - v @ x.T) ** 2, axis=1))
assert measured[1] > 2 * floor

for gain, r in gains.values():
    q = rho_f / gain_alpha
    scatter = np.sqrt(floor / gain_tau / (r + q) / d)  # the root of V N / d
    assert np.all(np.abs(gain - r / (r + q)) < 5 * scatter + 1 / d)

# The limit that the text derives is that of the full theory, to 1 / sqrt(alpha) at worst.
spots = np.array([0.25, 0.5, 0.75, 1, 2])
limit = floor + a1**2 * np.maximum(1 - spots, 0) * (1 + 2 * floor / rho_f)
full = icl.nonlinear_risk(link, kappa=spots, alpha=1e6, tau=5e5, rho=rho)
assert np.allclose(full, limit, atol=1e-3)
assert np.allclose(limit, icl.error_floor(link, rho=rho, kappa=spots, alpha_over_tau=2))


def agrees_at_finite_d(result, link, **ratios):
    """The corrections are of first order, and leave terms like the square of the gap."""
    estimate = icl.finite_size_risk(link, d=d, **ratios)
    first_order = estimate / icl.nonlinear_risk(link, **ratios) - 1
    # The gap's constant is about 2, even where its parts happen to cancel.
    assert_agrees(result, estimate, gap=(np.abs(first_order) + 2 / d) ** 2)


# An odd link has no constant mode to drop. ReLU, at the end, has.
@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def figure_2_with_the_shorter_context():
    agrees_at_finite_d(pool_runs, link, kappa=kappas, **setting)


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def figure_2_with_the_longer_context():
    agrees_at_finite_d(longer_runs, link, kappa=kappas, **longer)


many, scarce = kappas > 3, kappas < 1
edge = []
for ratios, run in curves:
    theory = icl.nonlinear_risk(link, kappa=kappas, **ratios)
    # The risk falls around kappa = 1, and stays above the raised floor.
    assert run.mean[kappas == 0.5] > 2 * run.mean[kappas == 2]
    assert np.all(run.mean - 5 * run.stderr > floor)
    assert np.all(abs(run.mean / theory - 1)[many] < 1 / d)

    # With few tasks the gap is real, and of the size that we estimated.
    ratio = ((run.mean - theory) * pools / per_task(ratios))[scarce].mean()
    assert 0.6 < ratio < 1.6  # its standard error is under 0.1
    edge.append(run.mean[0] / theory[0])

    sceptic = icl.linear_risk(kappa=kappas[-1], c_train=a1**2, **ratios) + floor - rho
    assert abs(run.mean[-1] - theory[-1]) < abs(run.mean[-1] - sceptic) / 2
assert 0 < 1 - sceptic / theory[-1] < 0.02
assert 1.15 < np.mean(edge) < 1.45
assert 0.4 < (longer_runs.mean[-1] - floor) / (pool_runs.mean[-1] - floor) < 0.6
assert [(r.ell[0], r.n[0]) for _, r in curves] == [(640, 10_240), (1280, 20_480)]


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def the_risk_on_the_pool():
    points = [
        replace(point, mean=mean, stderr=error)
        for point, mean, error in zip(pool_runs.points, seen, seen_error, strict=True)
    ]
    # The mean task costs nothing on the pool. What remains is a small fraction of 1/d, since
    # only the quarter of the risk above the floor is estimated, with a gap of about 2/d.
    assert_agrees(points, icl.in_distribution_risk(link, kappa=kappas, **setting), gap=0.5 / d)


# The pool's risk rises with kappa, and meets the other.
assert seen[0] < seen[-1]
assert pool_runs.mean[0] > rho_f
assert np.allclose(pool_runs.mean[many], seen[many], rtol=0.08)
assert np.allclose(
    icl.in_distribution_risk(link, kappa=kappas, **setting),
    10 / 9 * (floor + rho_f / 20 * np.minimum(kappas, 1)),
    rtol=0.05,
)

past = {"kappa": low_kappas[-2:], **setting}


def agrees_at_low_rank(points, link, **ratios):
    theory = icl.nonlinear_risk(link, c_train=low_covariance, **ratios)
    # The floor is exact. The excess over it may be up to 2 / rank too high, the rank being the
    # dimension that matters here.
    half = np.abs(1 - icl.effective_noise(link, rho) / theory) / low_rank
    assert_agrees(points, theory * (1 + half), gap=half)


# Two points of tanh cannot tell the closest theories apart. ReLU does, at the end.
@rejects("signal not scaled", "10% too high", "10% too low")
def low_rank_past_its_threshold():
    agrees_at_low_rank(low_runs.points[-2:], link, **past)


isotropic = icl.nonlinear_risk(link, **past)
assert icl.critical_diversity(low_covariance) == 0.25
assert np.all(low_runs.mean[-2:] < 0.7 * isotropic)
assert low_runs.mean[0] > 2 * low_runs.mean[-1]


@rejects(*set(WRONG_THEORIES) - {"constant mode dropped"})
def one_resource_at_a_time():
    points = [point for run in alone.values() for point in run.points]
    where = [base | {"kappa": k, name: value} for k, name in alone for value in steps[name]]
    ratios = {name: np.array([place[name] for place in where]) for name in where[0]}
    agrees_at_finite_d(points, link, rho=rho, **ratios)


for (kappa, name), run in alone.items():
    change = run.mean[-1] - run.mean[1]  # from 5 to the largest value
    assert abs(change) > 4 * np.hypot(run.stderr[-1], run.stderr[1])
    assert (change > 0) == (kappa == 0.5 and name == "alpha")
shares = (doubled[0, 1] - doubled[1:3, 1]) / (doubled[0, 1] - doubled[3, 1])
assert np.allclose(shares, 0.5, atol=0.05)
assert doubled[2, 0] < doubled[3, 0] < doubled[0, 0]

# The same transition for ReLU, where the theories lie far apart and short contexts suffice.
short = {"alpha": 4, "tau": 4, "rho": rho}
relu_kappas = np.array([0.5, 1, 2, 4, 10])
rng = np.random.default_rng([SEED, 7])
relu_runs = icl.sweep("relu", over={"kappa": relu_kappas}, d=d, repeats=10, rng=rng, **short)
# Few directions let in little context noise, so it takes a very short context to show it.
noisy = {"alpha": 1, "tau": 8, "rho": rho}
low_relu_kappas = np.array([1, 2, 4])
low_relu_runs = icl.sweep(
    "relu",
    over={"kappa": low_relu_kappas},
    d=low_d,
    c_train=low_covariance,
    task_norm="sphere",
    repeats=6,
    rng=rng,
    **noisy,
)


@rejects(*WRONG_THEORIES)
def low_rank_for_relu():
    agrees_at_low_rank(low_relu_runs, "relu", kappa=low_relu_kappas, **noisy)


@rejects(*WRONG_THEORIES)
def the_transition_for_relu():
    agrees_at_finite_d(relu_runs, "relu", kappa=relu_kappas, **short)


for value, quoted in [
    (a1, "0.605706"),
    (a1**2, "0.367"),
    (rho_f / 20, "0.025"),
    (1 + a1**2 / (rho_f / 20), "16"),
    (icl.link_energies(link).total, "0.394294"),
    (floor, "0.127415"),
    (floor - rho, "0.0274"),
    (rho_f, "0.49"),
    (per_task(setting), "0.556"),
    (per_task(longer), "0.556"),
    (doubled[0, 0], "0.453"),
    (doubled[1, 0], "0.552"),
    (isotropic[0] / low_runs.mean[-2], "3"),
    (icl.link_energies("relu").residual / (floor - rho), "9"),
]:
    assert_quoted(value, quoted)


@rejects("10% too high", "10% too low")
def the_readers_experiment_lands_on_its_curve():
    # The corrections of order 1/d leave far less than 1/(2d).
    theory = icl.finite_size_risk(mine, d=dim, kappa=list(landed), **given)
    assert_agrees(list(landed.values()), theory, gap=0.5 / dim)


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"tanh", 20, 0': "np.arctan, 12, 1",
    'link = "tanh"': "link = lambda g: 2 * np.maximum(g, 0)",
    "rho = 0.1": "rho = 0.3",
    "d = 32": "d = 12",
    "[4, 6, 10, 16, 24, 32, 44, 64, 100, 180, 320]": "[3, 7, 15, 50]",
    '"alpha": 20, "tau": 10': '"alpha": 6, "tau": 4',
    '"alpha": 40, "tau": 20': '"alpha": 12.5, "tau": 5',
    "repeats=10": "repeats=2",
    "repeats=5": "repeats=2",
    "[8, 20, 128]": "[3, 6, 9, 40]",
    "gain_tau = 20, 40": "gain_tau = 10, 15",
    "48, 12": "20, 11",
    "[6, 9, 12, 24, 48]": "[3, 8, 30]",
    "[2.5, 5, 10, 40, 80]": "[1, 3, 20]",
    "[2.5, 5, 20]": "[2, 8]",
    "[0.5, 2]": "[0.25, 1, 3]",
}
