"""The risk of a given predictor at finite size: from exact moments, or by plain Monte Carlo."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array, Seed
from icl_lib.covariance import TASK_NORMS, Covariance, as_covariance, split_tasks
from icl_lib.links import Link, LinkLike, RandomLink, as_random_link
from icl_lib.moments import LabelMoments, label_moments, moments_over_norms, second_moment_weights
from icl_lib.simulation.correlated import whitened, whitened_tasks
from icl_lib.simulation.predictor import Predictor
from icl_lib.simulation.prompts import sample_prompts
from icl_lib.simulation.tasks import as_tasks, draw_tasks
from icl_lib.simulation.threads import one_blas_thread

TEST_TASKS = 4096
_BLOCK = 2**20
_HEAVY_TAIL = 40  # E[y4**2] / E[y4]**2 at which 4096 plain draws give E[y4] only to 10%

_moments_over_norms = lru_cache(maxsize=64)(moments_over_norms)  # Many runs ask for the same.


@dataclass(frozen=True)
class Estimate:
    """A number with its standard error.

    Attributes:
        mean: The estimate.
        stderr: Its standard error: 0 if it is exact, and ``inf`` if it rests on a single draw.
    """

    mean: float
    stderr: float


def estimate(draws: Array) -> Estimate:
    spread = np.std(draws, ddof=1) if len(draws) > 1 else np.inf
    return Estimate(float(np.mean(draws)), float(spread / np.sqrt(len(draws))))


def _teacher_terms(y: LabelMoments, d: int, ell: int) -> Array:
    """The risk on a task is a sum of seven products. These factors depend on its norm alone."""
    spike, bulk, cross, corner = second_moment_weights(y, d, ell)
    gain = -2 * y.gy
    return np.array(
        [y.y2, gain * y.gy, spike / d, bulk / d, corner / d, gain * y.y2 / d**0.5, 2 * cross / d]
    )


def _predictor_terms(predictor: Predictor, directions: Array) -> Array:
    """The other factors, which depend on the task's direction alone. The last two are odd in it."""
    a, b = predictor.A, predictor.b
    mapped = directions @ a.T
    even = 1.0, np.vecdot(directions, mapped), np.vecdot(mapped, mapped), np.sum(a**2), b @ b
    return np.array(np.broadcast_arrays(*even, directions @ b, mapped @ b))


@one_blas_thread()
def task_risk(
    predictor: Predictor, link: LinkLike | RandomLink, tasks: ArrayLike, *, ell: int, rho: float
) -> Array:
    r"""The exact risk on new prompts for each of the given tasks, shape ``(k,)``.

    .. math::
        \mathbb{E}[y^2] - \frac{2}{\sqrt{d}}\, \mathbb{E}[g y]\, \hat w^\top \mathbb{E}[v]
        + \frac{1}{d}\, \mathbb{E}\|v\|^2, \qquad v = A u + s b

    Its mean over the pretraining tasks is the in-distribution risk.

    Args:
        predictor: From `fit`.
        link: A name or a function.
        tasks: One task, or k tasks as rows.
        ell: The context length at test time.
        rho: The variance of the label noise.
    """
    _checks.instance("predictor", predictor, Predictor, "fit")
    f, pool, ell = as_random_link(link), as_tasks(tasks, predictor.d), _checks.count("ell", ell)
    predictor, pool = whitened(predictor), whitened_tasks(pool, predictor.whitening)
    risks = []
    for block in np.array_split(pool, 1 + pool.size // _BLOCK):
        sigmas, directions = split_tasks(block)
        teacher = sum(
            p * _teacher_terms(label_moments(each, sigma=sigmas, rho=rho), predictor.d, ell)
            for each, p in zip(f.links, f.probabilities, strict=True)
        )
        risks.append(np.sum(teacher * _predictor_terms(predictor, directions), axis=0))
    return np.concatenate(risks)


class FreshTasks:
    """A distribution of test tasks, with all that can be computed before a predictor is known.

    For correlated inputs, `covariance` is that of the whitened tasks.
    """

    def __init__(
        self, link: RandomLink, covariance: Covariance, task_norm: str, ell: int, rho: float
    ) -> None:
        self._link, self._covariance, self._task_norm = link, covariance, task_norm
        self._ell, self._rho = ell, rho
        spectrum = covariance.eigenvalues
        self._support = spectrum >= (1 - 1e-10) * spectrum.max()
        # With equal nonzero eigenvalues the direction is uniform, and independent of the norm.
        is_flat = not spectrum[~self._support].any()
        norms_vary = task_norm == "gaussian" and spectrum.any()
        self._averaged_terms, self._stretch = None, 1.0
        if is_flat:
            rank = int(self._support.sum()) if norms_vary else None
            grids = (_moments_over_norms(f, rho, spectrum.mean(), rank) for f in link.links)
            terms = [_teacher_terms(y, len(spectrum), ell) @ weights for _, weights, y in grids]
            self._averaged_terms = np.dot(link.probabilities, terms)
        elif norms_vary:
            self._stretch = max(map(self._stretch_to_long_tasks, link.links))

    def _stretch_to_long_tasks(self, link: Link) -> float:
        """How much more variance the top direction has in the tasks that decide E[y**4].

        It is 1 if plain draws find those tasks. In place of the law of sigma stands a shifted
        chi-square with the same mean, variance and rate of decay, so an infinite risk is refused.
        """
        spectrum = self._covariance.eigenvalues
        rank = float(np.sum((spectrum / spectrum.max()) ** 2))
        varying = rank * spectrum.max() / len(spectrum)
        least = max(spectrum.mean() - varying, 0.0)
        sigmas, weights, y = _moments_over_norms(
            link, self._rho, mean_sigma=least + varying, rank=rank, least=least
        )
        relative = y.y4 / (weights @ y.y4 or 1.0)
        shares = weights * relative
        return float((shares @ sigmas - least) / varying) if shares @ relative > _HEAVY_TAIL else 1

    def _draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Test tasks and their weights: importance sampling, where long tasks matter."""
        if self._stretch == 1:
            return draw_tasks(count, self._covariance, self._task_norm, rng), np.ones(count)
        spectrum, basis = self._covariance.eigenvalues, self._covariance.basis
        # A Gaussian times exp(tilt |w|**2 / 2) is a Gaussian. Mix several, the first not tilted.
        tilts = (1 - 1 / np.geomspace(1, self._stretch, 4)) / spectrum.max()
        shrinks = 1 - np.outer(tilts, spectrum)
        variances = (spectrum / shrinks)[rng.integers(len(tilts), size=count)]
        tasks = np.sqrt(variances) * rng.standard_normal(variances.shape)
        log_ratios = (np.outer(np.vecdot(tasks, tasks), tilts) + np.log(shrinks).sum(axis=1)) / 2
        weights = len(tilts) * np.exp(-np.logaddexp.reduce(log_ratios, axis=1))
        return tasks if basis is None else tasks @ basis.T, weights

    def risk(self, predictor: Predictor, rng: Seed | None, count: int = TEST_TASKS) -> Estimate:
        predictor = whitened(predictor)
        if self._averaged_terms is None:
            tasks, weights = self._draw(count, _checks.generator(rng))
            risks = task_risk(predictor, self._link, tasks, ell=self._ell, rho=self._rho)
            return estimate(weights * risks)
        # A quadratic form has the same mean over a sphere as over its axes; odd terms vanish.
        axes = self._covariance.axes.T[self._support]
        even_terms = _predictor_terms(predictor, axes)[:-2].mean(axis=1)
        return Estimate(float(self._averaged_terms[:-2] @ even_terms), 0.0)


@one_blas_thread()
def fresh_task_risk(
    predictor: Predictor,
    link: LinkLike | RandomLink,
    *,
    ell: int,
    rho: float,
    c_test: ArrayLike | None = None,
    task_norm: str | None = None,
    rng: Seed | None = None,
    test_tasks: int = TEST_TASKS,
) -> Estimate:
    """The risk on fresh tasks, with no test prompts drawn: `task_risk` averaged over the task.

    If the nonzero eigenvalues of `c_test` are equal, the average is an integral over the task
    norm and the result is exact. Otherwise it is taken over a sample of tasks.

    Args:
        predictor: From `fit` or `pretrain`.
        link: A name or a function.
        ell: The context length at test time.
        rho: The variance of the label noise.
        c_test: The covariance of the tasks. The default is that of pretraining, as in `simulate`.
            Only a predictor from `pretrain` knows it; for any other the default is the identity.
        task_norm: ``"gaussian"`` or ``"sphere"``, as in `sample_tasks`. The default is that of
            pretraining if it is known, and otherwise ``"gaussian"``.
        rng: A seed or a generator, needed when tasks are sampled.
        test_tasks: How many are sampled.
    """
    _checks.instance("predictor", predictor, Predictor, "fit")
    if c_test is None:
        c_test = 1.0 if predictor.c_train is None else predictor.c_train
    if task_norm is None:
        task_norm = predictor.task_norm or "gaussian"
    covariance = as_covariance("c_test", c_test, predictor.d)
    fresh = FreshTasks(
        as_random_link(link),
        predictor.whitening.covariance(covariance) if predictor.whitening else covariance,
        _checks.choice("task_norm", task_norm, TASK_NORMS),
        _checks.count("ell", ell),
        _checks.ratio("rho", rho, zero=True),
    )
    return fresh.risk(predictor, rng, _checks.count("test_tasks", test_tasks))


@one_blas_thread()
def monte_carlo_risk(
    predictor: Predictor,
    link: LinkLike | RandomLink,
    tasks: ArrayLike,
    *,
    n: int,
    ell: int,
    rho: float,
    rng: Seed,
) -> Estimate:
    """The mean squared error on `n` whole test prompts: slow, and the reference for the others.

    The arguments are those of `sample_prompts`. For the risk on fresh tasks, pass n fresh tasks.
    """
    _checks.instance("predictor", predictor, Predictor, "fit")
    f, pool, random = as_random_link(link), as_tasks(tasks, predictor.d), _checks.generator(rng)
    predictor, pool = whitened(predictor), whitened_tasks(pool, predictor.whitening)
    batch = max(_BLOCK // (_checks.count("ell", ell) * predictor.d), 1)
    errors = []
    for start in range(0, _checks.count("n", n), batch):
        w = pool[np.arange(start, min(start + batch, n)) % len(pool)]
        prompts = sample_prompts(f, w, n=len(w), ell=ell, rho=rho, rng=random)
        predictions = predictor.predict_summaries(prompts.summarise())
        errors.append((prompts.targets - predictions) ** 2)
    return estimate(np.concatenate(errors))
