"""One experiment at finite d: draw tasks and prompts, fit, and measure the risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from icl_lib import _checks
from icl_lib._checks import Array, Seed
from icl_lib.covariance import (
    TASK_NORMS,
    Covariance,
    as_covariance,
    is_identity,
    warn_if_few_directions,
)
from icl_lib.links import LinkLike, RandomLink, as_link, as_random_link
from icl_lib.simulation.correlated import fit_correlated, whitened_tasks
from icl_lib.simulation.machine import fits_in_memory, require_memory, thread_count
from icl_lib.simulation.predictor import Predictor
from icl_lib.simulation.risk import Estimate, FreshTasks, estimate, task_risk
from icl_lib.simulation.running import run_all
from icl_lib.simulation.sampler import sample_summaries
from icl_lib.simulation.solver import adequate_tolerance, fit, working_memory
from icl_lib.simulation.tasks import draw_tasks
from icl_lib.simulation.threads import one_blas_thread
from icl_lib.whitening import Whitening

Risks: TypeAlias = tuple[float, float]  # on fresh tasks and on the pretraining tasks

_FEWEST_DRAWS = 2**16  # A smaller run is mostly Python, which only one thread can run at a time.
SOLVER_TOLERANCE = 1e-4  # about what a run asks for near the threshold, where memory is at stake


@dataclass(frozen=True, eq=False)
class Simulation:
    """The risk on fresh tasks over independent runs of one experiment.

    Attributes:
        mean: The mean of `values`.
        stderr: Its standard error; ``inf`` for a single run, which shows no spread.
        values: The risk of the predictor fitted in each run.
        in_distribution: The risk on new prompts for the pretraining tasks, as an `Estimate`.
        d: The dimension.
        n: The realised number of prompts.
        ell: The realised context length in pretraining.
        k: The realised number of tasks, which is at most n.
    """

    mean: float
    stderr: float
    values: Array
    in_distribution: Estimate
    d: int
    n: int
    ell: int
    k: int


def _realise(name: str, value: float, unit: int, what: str, d: int) -> int:
    number = round(_checks.ratio(name, value) * unit)
    if number < 1:
        raise ValueError(
            f"{name}={value:g} rounds to no {what} at d={d}; raise {name} to {1 / unit:.3g} or "
            "more, or raise d."
        )
    return number


def collect(runs: Sequence[Risks], d: int, n: int, ell: int, k: int) -> Simulation:
    """Sum up the risks that `Experiment.run` gave."""
    fresh, seen = np.array(runs).T
    risk = estimate(fresh)
    return Simulation(risk.mean, risk.stderr, fresh, estimate(seen), d, n, ell, k)


def _covariance(name: str, given: ArrayLike | Covariance, d: int) -> Covariance:
    """A sweep passes a `Covariance`, so that a matrix is diagonalised once for all its points."""
    if isinstance(given, Covariance) and given.d == d:
        return given
    require_memory(32 * d, f"{name} with d={d}", "lower d")
    return as_covariance(name, given.eigenvalues if isinstance(given, Covariance) else given, d)


class Experiment:
    """The checked settings that all runs of a simulation share."""

    @one_blas_thread()
    def __init__(
        self,
        link: LinkLike | RandomLink,
        *,
        d: int,
        alpha: float,
        kappa: float,
        tau: float,
        rho: float,
        c_train: ArrayLike | Covariance = 1.0,
        c_test: ArrayLike | Covariance | None = None,
        ridge: float = 0.0,
        alpha_test: float | None = None,
        task_norm: str = "gaussian",
        c_input: ArrayLike | Covariance = 1.0,
    ) -> None:
        self.d = d = _checks.count("d", d)
        self.n = self.k = _realise("tau", tau, d**2, "prompt", d)
        if np.isfinite(_checks.ratio("kappa", kappa, infinite=True)):
            self.k = min(_realise("kappa", kappa, d, "task", d), self.n)
        self.ell = self.test_ell = _realise("alpha", alpha, d, "context example", d)
        if alpha_test is not None:
            self.test_ell = _realise("alpha_test", alpha_test, d, "context example", d)
        self.rho = _checks.ratio("rho", rho, zero=True)
        self.ridge = _checks.ratio("ridge", ridge, zero=True)
        self.task_norm = _checks.choice("task_norm", task_norm, TASK_NORMS)
        self.link = link if isinstance(link, RandomLink) else as_link(link)
        self.train = _covariance("c_train", c_train, d)
        self.test = self.train if c_test is None else _covariance("c_test", c_test, d)
        inputs = _covariance("c_input", c_input, d)
        self.whitening = None if is_identity("c_input", inputs) else Whitening(inputs)
        self.white_train, self.white_test = (
            self.whitening.covariance(c) if self.whitening else c for c in (self.train, self.test)
        )

    def fresh_tasks(self) -> FreshTasks:
        return FreshTasks(
            as_random_link(self.link), self.white_test, self.task_norm, self.test_ell, self.rho
        )

    def memory(self, *, ample: bool = False) -> int:
        """The bytes that a run needs at least, or with `ample` the bytes that it might take."""
        n, d = self.n, self.d
        data = (16 if ample else 8) * n * (d + 1) + (28 if self.whitening else 20) * self.k * d
        return data + working_memory(n, d, self.ridge, SOLVER_TOLERANCE, ample=ample)

    def require_memory(self) -> None:
        """Refuse a run that is too large for the machine on which this is called."""
        require_memory(
            self.memory(),
            f"a run with d={self.d} and tau={self.n / self.d**2:g} (n={self.n:,.15g} prompts)",
            "lower d or tau, and keep tau away from 1",
        )

    def warn(self) -> None:
        """Tell the caller of a public function if the theory does not apply."""
        warn_if_few_directions(self.white_train, self.white_test)

    def pretrain(self, rng: np.random.Generator) -> tuple[Predictor, Array]:
        tasks = draw_tasks(self.k, self.train, self.task_norm, rng)
        white = whitened_tasks(tasks, self.whitening)
        if self.whitening and self.task_norm == "sphere" and white.any():
            # What is held fixed is the variance of the index.
            scales = np.sqrt(self.white_train.eigenvalues.sum() / np.vecdot(white, white))[:, None]
            tasks *= scales
            white *= scales
        summaries = sample_summaries(
            self.link, white, n=self.n, ell=self.ell, rho=self.rho, rng=rng, precision="auto"
        )
        if self.whitening:
            return fit_correlated(summaries, self.whitening, self.ridge), tasks
        return fit(summaries, ridge=self.ridge, tolerance=adequate_tolerance(summaries)), tasks

    def run(self, root: list[int], repeat: int) -> Risks:
        rng, fresh_tasks = _checks.stream(root, repeat), self.fresh_tasks()
        predictor, tasks = self.pretrain(rng)
        seen = task_risk(predictor, self.link, tasks, ell=self.ell, rho=self.rho)
        # Any test tasks are drawn anew for each run, so the spread of the runs includes theirs.
        return fresh_tasks.risk(predictor, rng).mean, float(seen.mean())


def runs_at_once(experiments: Sequence[Experiment], runs: int) -> int:
    """How many runs to make side by side: one for each core, if half the memory holds them."""
    if all(each.n * (each.ell + 2 * each.d) < _FEWEST_DRAWS for each in experiments):
        return 1
    workers, size = min(thread_count(), runs), max(each.memory(ample=True) for each in experiments)
    while workers > 1 and not fits_in_memory(2 * workers * size):
        workers -= 1
    return workers


def simulate(
    link: LinkLike | RandomLink,
    *,
    d: int,
    alpha: float,
    kappa: float,
    tau: float,
    rho: float,
    c_train: ArrayLike = 1.0,
    c_test: ArrayLike | None = None,
    ridge: float = 0.0,
    alpha_test: float | None = None,
    task_norm: str = "gaussian",
    c_input: ArrayLike = 1.0,
    repeats: int,
    rng: Seed,
    progress: bool = True,
) -> Simulation:
    r"""Pretrain `repeats` predictors on independent data, and measure the risk of each.

    A run draws :math:`k = \kappa d` tasks and :math:`n = \tau d^2` prompts of length
    :math:`\ell = \alpha d`, each count rounded to the nearest integer. The arguments not listed
    below are those of `linear_risk`, one value each; `sweep` takes several. The runs share the
    machine's cores, whose number does not change the result.

    Args:
        link: A name, a function or a `random_link`. It may be called from several threads.
        d: The dimension.
        task_norm: ``"gaussian"`` or ``"sphere"``, for pretraining and test tasks alike. With
            `c_input`, ``"sphere"`` fixes the variance of the index, and not the task's length.
        c_input: Any covariance, whether or not it commutes with `c_train`.
        repeats: The number of runs. Raising it keeps the earlier runs as they were.
        rng: A seed or a generator.
        progress: Whether to show a bar, after the first three seconds. The environment variable
            ``TQDM_DISABLE=1`` also hides it.

    Raises:
        ValueError: An argument is not valid, or the run would not fit in memory.

    Warns:
        TheoryWarning: A covariance has an effective rank below 10.
    """
    repeats, root = _checks.count("repeats", repeats), _checks.entropy(rng)
    experiment = Experiment(
        link,
        d=d,
        alpha=alpha,
        kappa=kappa,
        tau=tau,
        rho=rho,
        c_train=c_train,
        c_test=c_test,
        ridge=ridge,
        alpha_test=alpha_test,
        task_norm=task_norm,
        c_input=c_input,
    )
    experiment.require_memory()
    experiment.warn()
    runs: dict[int, Risks] = {}
    jobs = (
        (partial(experiment.run, root, i), partial(runs.__setitem__, i)) for i in range(repeats)
    )
    run_all(jobs, repeats, progress=progress, on=runs_at_once([experiment], repeats))
    sizes = experiment.d, experiment.n, experiment.ell, experiment.k
    return collect([runs[i] for i in range(repeats)], *sizes)


def pretrain(
    link: LinkLike | RandomLink,
    *,
    d: int,
    alpha: float,
    kappa: float,
    tau: float,
    rho: float,
    c_train: ArrayLike = 1.0,
    ridge: float = 0.0,
    task_norm: str = "gaussian",
    c_input: ArrayLike = 1.0,
    rng: Seed,
    progress: bool = True,
) -> tuple[Predictor, Array]:
    """The predictor and the ``(k, d)`` tasks of the first run of `simulate`, given the same.

    `fresh_task_risk` tests it as `simulate` does.
    """
    experiment = Experiment(
        link,
        d=d,
        alpha=alpha,
        kappa=kappa,
        tau=tau,
        rho=rho,
        c_train=c_train,
        ridge=ridge,
        task_norm=task_norm,
        c_input=c_input,
    )
    experiment.require_memory()
    experiment.warn()
    results: list[tuple[Predictor, Array]] = []
    run = partial(experiment.pretrain, _checks.stream(_checks.entropy(rng), 0))
    run_all([(run, results.append)], 1, progress=progress)
    predictor, tasks = results[0]
    return replace(predictor, c_train=np.array(c_train), task_norm=task_norm), tasks
