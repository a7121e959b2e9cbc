"""Sending runs to other processes, whatever their links are and wherever they were written."""

import concurrent.futures
import io
import pickle
import sys
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import numpy as np

from icl_lib.links import Link, RandomLink, is_named
from icl_lib.simulation.experiment import Experiment, Risks
from icl_lib.simulation.sweeps._fingerprints import link_fingerprint, same


def is_local(executor: Executor | None) -> bool:
    """Whether the runs are sure to take place on this machine."""
    return isinstance(executor, ThreadPoolExecutor | concurrent.futures.ProcessPoolExecutor | None)


def could_hang(executor: Executor | None, links: set[Link | RandomLink]) -> bool:
    """A forked process lacks the threads of JAX, so a link that calls JAX there never returns."""
    context = getattr(executor, "_mp_context", None)
    forks = context is not None and context.get_start_method() == "fork"
    return forks and "jax" in sys.modules and not all(map(is_named, links))


def shipped(link: Link | RandomLink, executor: Executor | None) -> Link | RandomLink | bytes:
    """The link in a form that the executor can pass to `run`."""
    if executor is not None and not isinstance(executor, ThreadPoolExecutor):
        try:
            return _pack(link)
        except Exception as error:
            if is_local(executor):  # An executor of another kind may need no pickles.
                raise TypeError(
                    f"link={link.name!r} cannot be sent to another process ({error}); "
                    "keep open files, locks and the like out of what it uses, or use threads."
                ) from error
    return link


def _pack(link: Link | RandomLink) -> bytes:
    import cloudpickle  # type: ignore[import-untyped, unused-ignore]

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if type(value) is np.vectorize:  # Once called, it holds a ufunc that cannot be pickled.
                names = ("otypes", "excluded", "cache", "signature")
                options = {name: getattr(value, name) for name in names}
                return partial(np.vectorize, **options), (value.pyfunc,)
            return super().reducer_override(value)

    buffer = io.BytesIO()
    Pickler(buffer).dump((link, link_fingerprint(link)))
    return buffer.getvalue()


@lru_cache(maxsize=8)  # so that a worker keeps the integrals that it has computed for a link
def _unpack(packed: bytes) -> Link | RandomLink:
    link, fingerprint = pickle.loads(packed)
    # A function of a module travels by name alone, and the worker's module may differ.
    if not same(link_fingerprint(link), fingerprint):
        raise ValueError(
            f"link={link.name!r} has other values on a worker than where the sweep was started. "
            "Its module, or a variable in it, differs there; restart the workers, or pass the "
            "variable with functools.partial."
        )
    return link


def run(link: Link | RandomLink | bytes, settings: dict[str, Any], root: int, repeat: int) -> Risks:
    experiment = Experiment(_unpack(link) if isinstance(link, bytes) else link, **settings)
    experiment.require_memory()
    return experiment.run([root], repeat)
