"""Simulations along a list or over a grid of settings, in this process or on any executor."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from icl_lib import _checks
from icl_lib._checks import Seed
from icl_lib.links import LinkLike, RandomLink
from icl_lib.simulation.experiment import runs_at_once
from icl_lib.simulation.running import Job, run_all
from icl_lib.simulation.sweeps import _shipping
from icl_lib.simulation.sweeps._file import SweepFile
from icl_lib.simulation.sweeps._fingerprints import digest
from icl_lib.simulation.sweeps._ledger import Ledger, Point
from icl_lib.simulation.sweeps._plan import Plan
from icl_lib.simulation.sweeps._result import SETTINGS, Request, Sweep, SweepPoint, gather, table

__all__ = ["Sweep", "SweepPoint", "read_sweep", "sweep"]


def sweep(
    link: LinkLike | RandomLink | None = None,
    *,
    over: Mapping[str, Iterable[Any]] | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    rng: Seed,
    executor: Executor | None = None,
    file: str | os.PathLike[str] | None = None,
    resume: Sweep | None = None,
    progress: bool = True,
    **fixed: Any,
) -> Sweep:
    """Run `simulate` at each of a list or a grid of settings, with independent draws at each.

    Every point is checked before the first one runs. A point's draws depend only on the seed, its
    link and its settings: not on the other points, the file, the executor or the number of cores.

    If the sweep is interrupted or a run fails, the exception carries the finished points as
    ``error.partial``. In a notebook that is ``sys.last_value.partial``.

    Args:
        link: A name or a function, unless it is in `over` or `grid`.
        over: Arguments of `simulate` that vary, as in ``{"tau": [0.5, 2]}``. Several lists
            advance together.
        grid: Arguments of which every combination is run, at each step of `over` if there is
            one. The last varies fastest.
        rng: A seed or a generator.
        executor: Any `concurrent.futures.Executor`, such as a process pool or Dask's
            ``client.get_executor()``. Without one, the runs share this machine's cores.
        file: A path at which each run is kept as it finishes. Runs that it already holds for the
            same link, settings and seed are not made again. Several jobs may share it.
        resume: An earlier result or a ``partial``, whose runs are reused in the same way.
        progress: Whether to show a bar, as in `simulate`.
        **fixed: The other arguments of `simulate`, `repeats` among them.
    """
    random = _checks.generator(rng)
    if executor is not None:
        _checks.instance("executor", executor, Executor, "concurrent.futures or get_executor()")
    if resume is not None:
        _checks.instance("resume", resume, Sweep, "the `partial` of an interrupted sweep")
    plan = Plan(over, grid, fixed if link is None else fixed | {"link": link})
    for experiment in plan.experiments:
        experiment.warn()
    ledger = Ledger() if file is None else SweepFile(file)
    old = Ledger() if resume is None else resume._ledger

    # A call that is refused leaves the generator as it was, so that the corrected call matches.
    drawing = copy.deepcopy(random)
    earlier = ((seed, each) for each in (old, ledger) for seed in each.seeds.get(random, []))
    begun = (seed for seed, each in earlier if plan.is_begun(seed, each))
    seed = next(begun, None) or _checks.entropy(drawing)
    label = f"generator #{digest(seed)[:8]}" if isinstance(rng, np.random.Generator) else int(rng)
    with ledger.writing():
        points = plan.enter(ledger, seed, label, old)
    jobs, total, workers = _schedule(plan, points, ledger, executor)
    random.bit_generator.state = drawing.bit_generator.state
    if random is rng and seed not in ledger.seeds.setdefault(random, []):
        ledger.seeds[random].append(seed)

    wanted = [range(repeats) for repeats in plan.repeats]
    request = Request(points, wanted, plan.shape, plan.columns, plan.originals)
    try:
        run_all(jobs, total, progress=progress, on=workers)
    except BaseException as error:
        finished = vars(error)["partial"] = gather(request, ledger)
        remedy = "pass it as `resume`" if file is None else "repeat the call with the same file"
        error.add_note(
            f"{len(finished)} of {len(points)} points finished. They are in this exception's "
            f"`partial` (in a notebook, sys.last_value.partial); {remedy} to go on."
        )
        raise
    return gather(request, ledger)


def _schedule(
    plan: Plan, points: list[Point], ledger: Ledger, executor: Executor | None
) -> tuple[Iterator[Job], int, Executor | int]:
    """The runs that the ledger lacks, their number and where to make them, once all are checked."""
    lacking = [ledger.lacking(p, range(n)) for p, n in zip(points, plan.repeats, strict=True)]
    unfinished = {i: plan.experiments[i] for i, repeats in enumerate(lacking) if repeats}
    for experiment in unfinished.values():
        if _shipping.is_local(executor):
            experiment.require_memory()
        experiment.fresh_tasks()  # which refuses an infinite risk
    links = {experiment.link for experiment in unfinished.values()}
    if _shipping.could_hang(executor, links):
        executor = None  # Threads give the same results.
    forms = {link: _shipping.shipped(link, executor) for link in links}

    def jobs() -> Iterator[Job]:
        for i, experiment in unfinished.items():
            point = points[i]
            run = partial(
                _shipping.run, forms[experiment.link], plan.settings[i], int(point.id, 16)
            )
            for repeat in lacking[i]:
                if ledger.lacking(point, [repeat]):  # Another job may have made it by now.
                    yield partial(run, repeat), partial(ledger.keep, point, repeat)

    total = sum(map(len, lacking))
    return jobs(), total, executor or runs_at_once(list(unfinished.values()), total)


def read_sweep(file: str | os.PathLike[str]) -> Sweep:
    """All that the file of a `sweep` holds, without running or changing anything.

    Each point with at least one finished run is given, in the order in which the points were first
    asked for. A job may be writing to the file meanwhile.
    """
    ledger = SweepFile(file, must_exist=True)
    points = [point for point in ledger.points.values() if point.id in ledger.runs]
    wanted = [sorted(ledger.runs[point.id]) for point in points]
    rows = table(points)
    columns = {name: [row[name] for row in rows] for name in SETTINGS}
    columns["repeats"] = list(map(len, wanted))
    return gather(Request(points, wanted, (len(points),), columns, {}), ledger)
