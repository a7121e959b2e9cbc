"""Each stand-in against the function of SciPy that it replaces."""

import re

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose

from booktools.project import ROOT
from booktools.runtime.guest import scipy_stand_in as ours

rng = np.random.default_rng(0)
TALL, B = rng.normal(size=(30, 12)), rng.normal(size=12)
GRAM = TALL.T @ TALL


@pytest.mark.parametrize("options", [(), ("T",), (0, True), (1, True)])
def test_solve_triangular(options):
    theirs = scipy.linalg.solve_triangular(GRAM, B, *options)
    assert_allclose(ours.solve_triangular(GRAM, B, *options), theirs)


def test_what_is_missing_says_so():
    for call in (lambda: ours.norm.rvs(), lambda: ours.qr(TALL)):
        with pytest.raises(ModuleNotFoundError, match="scipy"):
            call()


@pytest.mark.parametrize("matrix", [TALL, TALL.T, TALL * np.geomspace(1e-12, 1, 12)])
def test_pivoted_qr(matrix):
    options = {"mode": "economic", "pivoting": True}
    (q, r, pivots), theirs = ours.qr(matrix, **options), scipy.linalg.qr(matrix, **options)
    assert list(pivots[:12]) == list(theirs[2][:12])
    assert_allclose(np.diag(r), np.diag(theirs[1]))
    assert_allclose(q @ r, matrix[:, pivots], atol=1e-13)


@pytest.mark.parametrize("degrees", [1, 2, 16, 1000, 10**6])
def test_chi_square_quantiles(degrees):
    chances = np.array([1e-300, 1e-18, 1e-3, 0.5, 0.9, 1 - 1e-12])
    assert_allclose(ours.chdtri(degrees, chances), scipy.special.chdtri(degrees, chances), 1e-5)


def test_roots():
    def f(x, level):
        return np.cos(x) - level

    theirs = scipy.optimize.brentq(f, 0, 2, args=(0.3,))
    assert ours.brentq(f, 0, 2, 0.3, rtol=1e-10) == pytest.approx(theirs, abs=4e-12)
    assert ours.brentq(f, 0, 2, args=(1,)) == pytest.approx(0, abs=4e-12)
    with pytest.raises(ValueError, match="different signs"):
        ours.brentq(f, 0, 2, args=(5,))


def test_the_normal_distribution():
    x = np.array([-30, -2, 0, 0.7, 9])
    for name in ("pdf", "cdf", "sf"):
        assert_allclose(getattr(ours.norm, name)(x), getattr(scipy.stats.norm, name)(x), 1e-12)
    for name in ("pdf", "cdf", "sf", "ppf", "isf"):
        theirs = getattr(scipy.stats.norm, name)(x, 1, 2)
        assert_allclose(getattr(ours.norm, name)(x, 1, scale=2), theirs)
        assert_allclose(getattr(ours.norm(1, 2), name)(x), theirs)
    assert_allclose(ours.ndtri([1e-9, 0.4]), scipy.special.ndtri([1e-9, 0.4]), 1e-12)


def test_the_library_never_names_the_stand_in():
    sources = (path.read_text("utf-8") for path in (ROOT / "icl_lib").rglob("*.py"))
    assert not any(re.search("stand_in|pyodide", source) for source in sources)
