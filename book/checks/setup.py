from dataclasses import replace

from scipy.optimize import minimize_scalar

from booktools.evidence import WRONG_THEORIES, as_points, rejects
from icl_lib.claims import assert_agrees, assert_quoted

assert abs(votes.sum() - reduced) < 1e-10
assert np.abs(ours - theirs).max() < 1e-8

# The three votes of the diagram: for, abstaining, and against a negative label.
assert list(np.sign(weights)) == [1, 0, -1]
assert labels[2] < 0


# The summary u is minus the gradient at zero. The loss is quadratic, so a difference is exact.
def context_loss(v):
    return d / (2 * ell) * np.sum((y - x @ v) ** 2)


assert np.allclose([(context_loss(-step) - context_loss(step)) / 2 for step in np.eye(d)], u)

# The five terms add up to the full layer, and have the stated symmetry.
K, Q, V = np.random.default_rng([SEED, 6]).normal(size=(3, d + 1, d + 1))
m11, m21, v21, v22 = (K.T @ Q)[:d, :d], (K.T @ Q)[d, :d], V[d, :d], V[d, d]


def five_terms(inputs, query):
    u, covariance = d / ell * y @ inputs, inputs.T @ inputs / ell
    return np.array(
        [
            v22 / d * query @ m11.T @ u,
            v22 * s * query @ m21,
            (query @ m21) * (v21 @ u) / d,
            query @ m11.T @ covariance @ v21,
            (v21 @ query) * (query @ m11 @ query) / ell,
        ]
    )


Z = np.block([[x.T, x_test[:, None]], [y, 0]])
assert abs(five_terms(x, x_test).sum() - (Z + V @ Z @ (K @ Z).T @ (Q @ Z) / ell)[-1, -1]) < 1e-10
assert np.allclose(five_terms(-x, -x_test), [1, -1, 1, -1, -1] * five_terms(x, x_test))

# Each bound is several times the run-to-run spread away from the typical value.
plenty, few_prompts, few_tasks = (model for model, _ in fitted)
scatter = [np.std(p.A[~np.eye(16, dtype=bool)]) for p in (plenty, few_prompts)]
assert all(0.7 < np.trace(p.A) / 16 < 0.85 for p in (plenty, few_prompts))
assert scatter[0] < 0.02
assert np.abs(plenty.b).max() < 0.08
assert scatter[1] > 5 * scatter[0]
assert len(fitted[2][1]) == 4
assert np.linalg.norm(turned[2][:4, :4], 2) > 0.7
assert np.abs(turned[2][4:]).max() < 0.15

straight, bent = risks
assert np.all(np.diff(risks) < 0)
assert straight[-1] < 0.12
assert 0.35 < bent[-1] < 0.38
assert_quoted(icl.effective_noise("relu", rho), "0.35")
assert straight[0] > 1 + rho  # worse than answering zero
assert bent[0] > 0.5 + rho


# The reader's experiment. Each marker is the exact risk of the same pretrained layer, and the curve
# is the limit of large d. First we predict the gap between them, which has two parts.
curve_drawn, *markers_drawn = chart.marks
unlimited = plan | {"tau": np.inf}


def limit_at_each_length(ratios):
    return icl.nonlinear_risk(mine, alpha_test=counts / dim, rho=0.1, **ratios)


def exact_risk(predictor, length):
    return icl.fresh_task_risk(predictor, mine, ell=length, rho=0.1).mean


def one_step(gain):
    return icl.Predictor(gain * np.eye(dim, dim + 1))


def fitting_variance(formula, **size):
    return formula(mine, rho=0.1, **size, **plan) - formula(mine, rho=0.1, **size, **unlimited)


# Unlimited prompts would give the best multiple of the identity, whose risk is exact at any d.
best_gain = minimize_scalar(lambda gain: exact_risk(one_step(gain), plan["alpha"] * dim)).x
ideal_risks = np.array([exact_risk(one_step(best_gain), count) for count in counts])
# Limited prompts add the fitting variance. `finite_size_risk` says how much finite d inflates it
# at the length of pretraining, and we take the same factor at the other lengths.
inflation = fitting_variance(icl.finite_size_risk, d=dim) / fitting_variance(icl.nonlinear_risk)
at_finite_d = ideal_risks + inflation * (curve_drawn.y - limit_at_each_length(unlimited))
finite_gap = at_finite_d - curve_drawn.y
assert np.all((finite_gap > 0) & (finite_gap < curve_drawn.y / dim))

# The standard error of the reader's one run is the standard deviation of other runs like it.
rng = np.random.default_rng([SEED, 7])
other_layers = [icl.pretrain(mine, d=dim, rho=0.1, rng=rng, **plan)[0] for _ in range(40)]
other_runs = as_points([[exact_risk(other, count) for count in counts] for other in other_layers])
readers_run = [
    replace(others, mean=mark.y[0], stderr=np.std(others.values, ddof=1))
    for others, mark in zip(other_runs, markers_drawn, strict=True)
]


@rejects(*WRONG_THEORIES)
def the_readers_experiment_lands_on_its_curve():
    # The markers share one layer, and so cannot be pooled. The gap is under 1/d, and a first-order
    # correction leaves about its square.
    for point, theory in zip(readers_run, limit_at_each_length(plan) + finite_gap, strict=True):
        assert_agrees(point, theory, gap=1 / dim**2)


# The cosine, which the text suggests, improves with the context but never beats answering zero.
cosine_risks = icl.nonlinear_risk(np.cos, alpha_test=counts / dim, rho=0.1, **plan)
assert np.all(np.diff(cosine_risks) < 0)
assert cosine_risks[-1] > icl.link_energies(np.cos).total + 0.1


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"relu", 16, 0': "np.arctan, 12, 1",
    '"tanh", 32, 256, 0.1': '"relu", 10, 40, 0.3',
    '"d": 8, "ell": 32': '"d": 5, "ell": 7',
    '"d": 16, "alpha": 4': '"d": 12, "alpha": 2',
    '"kappa": 0.25, "tau": 100': '"kappa": 0.5, "tau": 20',
    '["linear", "relu"]': '["linear", lambda g: g + g**2]',
    '"d": 16, "alpha": 32, "tau": 100': '"d": 12, "alpha": 8, "tau": 10',
}
