from icl_lib.claims import assert_quoted

# The standard errors are 0.007 and 0.06. Allow five of each.
assert abs(slope - 3) < 0.035
assert abs(error - 6) < 0.3
assert np.allclose([energy.signal, energy.residual], [9, 6])
for (means, errors), exact in zip(measured, [(0, 0), (6, 6), (42, 6)], strict=True):
    assert np.all(np.abs(means - exact) < 5 * errors)

series = np.array([0, 1, 0, -1 / np.sqrt(6), 0, 1 / np.sqrt(120)])
assert np.allclose(a, np.exp(-0.5) * series, atol=1e-8)

# The numbers quoted in the text.
share = {name: icl.link_energies(name).signal / icl.link_energies(name).total for name in formulas}
assert_quoted(100 * share["cubic"], "60")
assert_quoted(100 * share["tanh"], "93")
assert share["cubic"] < share["sign"] < share["cubic"] + 0.05
assert max(share["quadratic"], share["abs"]) < 1e-12
assert np.allclose(icl.hermite_coefficients("cubic", 4), [0, 3, 0, np.sqrt(6), 0])
assert_quoted(icl.link_energies("quadratic").residual, "2.000000")
assert_quoted(a[1], "0.607")
relu_mean = icl.hermite_coefficients("relu", 0)[0]
assert np.isclose(relu_mean, 1 / np.sqrt(2 * np.pi))
assert_quoted(icl.effective_noise("relu", 0.1), "0.350000")
assert_quoted(relu_mean**2, "0.159")
assert_quoted(icl.effective_noise("relu", 0.1) - relu_mean**2, "0.191")
assert_quoted(icl.label_moments(lambda g: g**3 - 3 * g, rho=0).g2y2, "42.0000")

# Orthonormality, by a quadrature rule that is exact for these polynomials.
nodes, weights = np.polynomial.hermite_e.hermegauss(12)
basis = icl.hermite_polynomials(nodes, 10)
assert np.allclose(basis * weights @ basis.T / weights.sum(), np.eye(11))


# The reader's experiment. Each marker averages `count` terms f(g) h_m(g). Their mean is exactly a_m
# and their variance is E[f² h_m²] - a_m², so the standard errors are known. Allow five. The terms
# of mode 5 have heavy tails, so about one seed in 2,000 misses by more.
integrals_drawn, averages_drawn = chart.marks


def standard_errors(f):
    indices = np.linspace(-12, 12, 4801)
    terms = icl.as_link(f)(indices) * icl.hermite_polynomials(indices, 5)
    energies = np.average(terms**2, weights=stats.norm.pdf(indices), axis=1)
    return np.sqrt((energies - icl.hermite_coefficients(f, 5) ** 2) / count)


tolerance = 5 * standard_errors(link)


def the_averages_agree_with(coefficients):
    return np.all(np.abs(averages_drawn.y - coefficients) < tolerance)


assert the_averages_agree_with(integrals_drawn.y)
# They refute the sine's Taylor coefficients, and both ways of using the unnormalised He_m:
# the averages E[f He_m], and the coefficients of f as a sum of the He_m.
norms_of_he = np.sqrt([1, 1, 2, 6, 24, 120])
assert not the_averages_agree_with([0, 1, 0, -1 / 6, 0, 1 / 120])
assert not the_averages_agree_with(integrals_drawn.y * norms_of_he)
assert not the_averages_agree_with(integrals_drawn.y / norms_of_he)

# For the links that the text suggests, a sample finds the higher modes less accurately.
assert all(np.all(np.diff(standard_errors(f)) > 0) for f in ("relu", np.abs))


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    'f = "cubic"': "f = lambda g: np.abs(g - 0.5)",
    "1_000_000": "20_000",
    '"sin", 5000': "lambda g: g > 0.3, 500",
}
