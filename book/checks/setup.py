from icl_lib.claims import assert_quoted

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


# The reader's experiment. It has one run, whose gap and scatter are each of order 1/d.
curve_drawn, *markers_drawn = chart.marks
assert np.allclose([mark.y[0] for mark in markers_drawn], curve_drawn.y, rtol=2 / dim)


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
