from icl_lib.claims import assert_quoted

for c, sigma in zip(spectra, sigmas, strict=True):
    squares = (sigma - 1) ** 2
    assert abs(squares.mean() - 2 / icl.effective_rank(c)) < 5 * stats.sem(squares)

# The mean of u, and its variance across the task. Labels' energies are by hand.
for u, a1, energy in zip(us, [3, 0.5, 0], [15, 0.5, 2], strict=True):
    assert np.all(np.abs(u.mean(axis=0) - a1 * task) < 5 * stats.sem(u))
    shake = np.sum((u - np.outer(u @ task / d, task)) ** 2, axis=1) / (d - 1)
    assert abs(shake.mean() - (energy + many["rho"]) * d / many["ell"]) < 5 * stats.sem(shake)

# An exact formula should survive an absurdly small case, with sigma far from 1.
tiny, rng = np.array([2.0, -1.0, 0.5, 0.0, 1.5]), np.random.default_rng([SEED, 7])
mean, second = icl.context_moments("relu", tiny, ell=4, rho=0.1)
psi = icl.sample_prompts("relu", tiny, n=200_000, ell=4, rho=0.1, rng=rng).summarise().contexts
products = psi[:, :, None] * psi[:, None, :]
assert np.all(np.abs(psi.mean(0) - mean) < 5 * stats.sem(psi))
assert np.all(np.abs(products.mean(0) - second) < 5 * stats.sem(products))

# Three rows of the table have a correction, and the simulation is able to see it.
assert np.all(np.abs(estimates - exact) < 5 * errors)
corrected = ~np.isclose(leading, exact)
assert list(np.flatnonzero(corrected)) == [3, 5, 6]
assert np.all((estimates - leading)[corrected] > 5 * errors[corrected])
assert np.all(np.abs((exact / leading - 1)[corrected] - 0.1) < 0.05)

assert min(one_task) > 0.375
assert np.all(np.array(whole_pool) < 2.5 / dimensions)  # typically 1.2 / d

# Allow 1/d of the risk for the dropped terms, and four standard errors of a difference, pooled
# over the first three kinds of data.
allowed = risk[0] / shape["d"] + 4 * np.sqrt(2 * np.mean(error[:3] ** 2, axis=0))
assert np.all(np.abs(risk[1:3] - risk[0]) < allowed)
assert np.all(risk[3] - risk[0] > allowed)
assert np.abs(risk[1:3] / risk[0] - 1).mean() < 0.04

# The numbers quoted in the text.
relu = icl.label_moments(link, rho=rho)
assert_quoted((relu.g2y2 - relu.y2 - relu.gy**2) / alpha, "0.375")
assert_quoted(relu.y2 / alpha, "0.300")
assert_quoted(stats.chi2(64, scale=1 / 64).moment(3), "1.096")
assert_quoted(icl.effective_rank(icl.low_rank_covariance(256, rank=10)), "10.000")


# The reader's experiment. The curve treats the direction of the task like the other d - 1. The
# exact mean of a marker has the variance of g y there, in place of the energy of the labels.
curve_drawn, *markers_drawn = chart.marks
misses = np.array([mark.y[0] for mark in markers_drawn])
label = icl.label_moments(mine, rho=0.1)
along_the_task = (label.g2y2 - label.gy**2 - label.y2) / (dim * ratios)

# A marker is a mean over prompts. More prompts of the same kind give its standard error.
rng, miss_errors = np.random.default_rng([SEED, 8]), []
for length in np.rint(ratios * dim).astype(int):
    more = icl.sample_summaries(mine, w1, n=10_000, ell=length, rho=0.1, rng=rng).u
    miss_errors.append(np.std(np.mean((more - best) ** 2, axis=1)) / np.sqrt(len(guesses)))


def the_markers_agree_with(leading_term):
    """Allow five standard errors at each marker, and five for the independent markers together."""
    scores = (misses - leading_term - along_the_task) / miss_errors
    return np.abs(scores).max() < 5 and abs(scores.sum()) < 5 * np.sqrt(len(scores))


assert the_markers_agree_with(curve_drawn.y)
assert not the_markers_agree_with(icl.effective_noise(mine, 0.1) / ratios)  # signal left out
assert not the_markers_agree_with(icl.link_energies(mine).total / ratios)  # label noise left out
assert not the_markers_agree_with(1.1 * curve_drawn.y)
assert not the_markers_agree_with(0.9 * curve_drawn.y)


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    '"linear", 32, 0': "np.arctan, 8, 1",
    "np.ones(256)": "icl.power_law_covariance(40, 1)",
    '["cubic", "relu", "quadratic"]': '[np.arctan, "sign"]',
    '32, {"n": 2000, "ell": 64, "rho": 0.1}': '9, {"n": 200, "ell": 12, "rho": 0.5}',
    '"relu", 0.1': "lambda g: g + g**2, 0.3",
    "[1.4, -1.0, 0.2]), 48": "[1.0, -1.0]), 20",
    '"d": 16, "ell": 32': '"d": 6, "ell": 9',
    "[8, 16, 32, 64, 128]": "[6, 12, 20]",
    "alpha, kappa = 2, 2": "alpha, kappa = 1.5, 0.5",
    '"sin", "rho": 0.1': 'np.tanh, "rho": 0.3',
    '"d": 20, "ell": 40, "k": 40': '"d": 8, "ell": 12, "k": 30',
}
