from booktools.evidence import WRONG_THEORIES, rejects
from icl_lib.claims import assert_agrees, assert_quoted

COS, SIN, SQUARE = r"$\cos g$", r"$\sin g$", "$g^2-1$"


@rejects(*set(WRONG_THEORIES) - {"a1 for its square"})  # 0 is its own square
def even_links_follow_both_branches():
    # A gap of 2/d, magnified by the peak. The corrections of order 1/d remove half of it.
    allowed = 2 / even["d"] * amplification(taus)
    ratios = {key: even[key] for key in ("alpha", "kappa", "rho")} | {"tau": taus}
    for name, f in links.items():
        assert_agrees(runs[name], icl.nonlinear_risk(f, **ratios), gap=allowed)
        corrected = icl.finite_size_risk(f, d=even["d"], task_norm="sphere", **ratios)
        assert_agrees(runs[name], corrected, gap=allowed / 2)


for name, f in links.items():
    limit = icl.nonlinear_risk(f, alpha=8, kappa=2, tau=taus, rho=even["rho"])
    assert np.allclose(limit, noise[name] * amplification(taus))
    if name != SQUARE:
        mean_squared = icl.hermite_coefficients(f, 0)[0] ** 2
        assert mean_squared > icl.link_energies(f).residual / 2
        assert np.all(runs[name].mean > 2 * (noise[name] - mean_squared) * amplification(taus))


@rejects(*WRONG_THEORIES)
def only_the_sine_gains_from_contexts_and_tasks():
    for ratio, values in [("alpha", alphas), ("kappa", kappas)]:
        ratios = held | {ratio: values}
        for name in (COS, SIN):
            corrected = icl.finite_size_risk(trio[name], d=flat_d, task_norm="sphere", **ratios)
            assert_agrees(varied[ratio][name], corrected, gap=2 / flat_d)  # 1/d, doubled at tau = 2
        assert_agrees(varied[ratio][COS], icl.nonlinear_risk(np.cos, **ratios), gap=4 / flat_d)
    assert_agrees(varied["kappa"][SQUARE], icl.nonlinear_risk("quadratic", **held), gap=4 / flat_d)


for results in varied.values():
    first, last = results[COS].mean[[0, -1]]
    error = np.linalg.norm(results[COS].stderr[[0, -1]]) / first
    assert abs(last / first - 1) < 4 / flat_d + 4 * error  # the allowed gap at tau = 2
    assert results[SIN].mean[-1] < 2 / 3 * results[SIN].mean[0]
assert varied["alpha"][SQUARE].mean.argmax() == 0
assert varied["kappa"][SIN].mean[0] > 2 * energy[SIN]


@rejects(*WRONG_THEORIES)
def a_weak_signal_joins_the_branch():
    allowed = 2 / weak_d * amplification(faint["tau"])  # as for the even links
    for alpha, result in weak.items():
        limit = [icl.nonlinear_risk(f, alpha=alpha, **faint) for f in blends]
        assert_agrees(result, limit, gap=allowed)
        sized = {"alpha": alpha, "d": weak_d, "task_norm": "sphere", **faint}
        assert_agrees(result, [icl.finite_size_risk(f, **sized) for f in blends], gap=allowed / 2)


for signal, f in zip(signals, blends, strict=True):
    assert np.isclose(blend_risk(signal, 8), icl.nonlinear_risk(f, alpha=8, **faint))
# Halving a weak signal's energy quarters what it gains.
gains = [blend_risk(0, 1) - blend_risk(signal, 1) for signal in (2e-3, 1e-3)]
assert np.isclose(gains[0] / gains[1], 4, rtol=0.01)
assert 0 < 1 - blend_risk(0.1, 1) / blend_risk(0, 1) < 0.01
unlimited = icl.nonlinear_risk(blend(0.3), alpha=2, kappa=np.inf, tau=np.inf, rho=0.1)
assert np.isclose(unlimited, 1.1 - 0.3**2 / (0.3 + 1.1 / 2), rtol=1e-5)


@rejects(*set(WRONG_THEORIES) - {"a1 for its square"})
def a_ridge_removes_the_pole():
    for relative, result in ridged.items():
        limit = icl.nonlinear_risk(tau=across, ridge=relative * q, **penalised)
        # A gap of 2/d, magnified by what is left of the peak.
        assert_agrees(result, limit, gap=2 / ridge_d * ridged_factor(across, relative))


for relative, result in ridged.items():
    # Using the bare ridge in place of xi would be wrong, as the runs at tau = 1 show.
    assert result.mean[2] < (1 - 2 / ridge_d) * unit / (1 - 1 / (1 + relative) ** 2)
    # The chapter's formulas are the library's.
    settings = penalised | {"tau": across, "ridge": relative * q}
    xi = root(across, relative * q, q)
    chi = xi / (relative * q) - 1
    assert np.allclose(chi, q / (q * across / (1 + chi) + across * relative * q))
    assert np.allclose(xi, icl.renormalised_ridge(**settings))
    assert np.allclose(icl.nonlinear_risk(**settings), unit * ridged_factor(across, relative))

# The numbers that the text quotes.
assert np.allclose(amplification([0.5, 0.9, 2]), [2, 10, 2])
tenth, rho_nonlinear = blend(0.1), icl.effective_noise(blend(0.1), faint["rho"])
assert_quoted(icl.nonlinear_risk(tenth, alpha=1, **faint), "1.456")
assert_quoted((rho_nonlinear + 0.1) * amplification(faint["tau"]), "1.467")
assert_quoted(rho_nonlinear * amplification(faint["tau"]), "1.333")
# The runs side with the label energy, and so does the theory below the peak and for a finite pool.
assert abs(weak[1].mean[1] - 1.467) < abs(weak[1].mean[1] - 1.333)
elsewhere = icl.nonlinear_risk(tenth, alpha=1, kappa=2, tau=taus, rho=faint["rho"])
assert np.allclose(elsewhere, 1.1 * amplification(taus), rtol=0.01)
assert varied["alpha"][COS].ell[0] == 24
assert (alphas[-1] / alphas[0], kappas[-1] / kappas[0]) == (64, 64)


@rejects("10% too high", "10% too low")
def the_readers_experiment_lands_on_its_curve():
    # The corrections of order 1/d leave far less than 1/(2d).
    theory = icl.finite_size_risk(mine, d=dim, alpha=list(landed), **given)
    assert_agrees(list(landed.values()), theory, gap=0.5 / dim)


# The shifted wave's curve falls most at a shift of pi/2, and not at all at 0 or pi.
falls = [
    np.ptp(icl.nonlinear_risk(lambda g, by=by: np.cos(g - by), alpha=list(landed), **given))
    for by in np.linspace(0, np.pi, 9)
]
assert np.argmax(falls) == 4
assert max(falls[0], falls[-1]) < 1e-9


# The tests also run the notebook with these edits to its settings, which make it small.
OTHER_SETTINGS = {
    "24, 0": "12, 1",
    '"$|g|$": "abs",': '"mine": lambda g: 3 * np.exp(-(g**2)),',
    'r"$\\sin g$": "sin"': '"mine": lambda g: np.maximum(g, -1)',
    'r"$\\cos g$": np.cos,': "",
    '"rho": 0.1': '"rho": 0.4',
    '"alpha": 8': '"alpha": 3',
    "48": "12",
    '"repeats": 5': '"repeats": 2',
    "[0.25, 0.5, 0.7, 1.5, 2, 4]": "[0.1, 0.8, 9]",
    "[0.5, 2, 8, 32]": "[1, 5]",
    "[0.25, 1, 4, 16]": "[0.5, 3, 40]",
    "curved = np.cos": 'curved = "relu"',
    "[0, 0.1, 0.4, 0.75]": "[0.2, 1]",
    "[1, 8]": "[0.5, 2, 4]",
    '"link": np.cos, "rho": 0.1': '"link": "abs", "rho": 0.4',
    "[0.3, 0.6, 1, 1.6, 3]": "[0.5, 1.1, 6]",
    "[0.01, 0.1, 1]": "[0.003, 3]",
}
