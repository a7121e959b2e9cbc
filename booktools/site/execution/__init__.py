"""Executes the pages whose cached outputs no longer hold, side by side, before Sphinx reads any."""

import asyncio
import re
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from myst_nb.core.read import create_nb_reader
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.errors import SphinxError

from booktools.project import page_names
from booktools.site.execution import kernels, needs
from booktools.site.execution.cache import Cache

CACHE_FOLDER = ".jupyter_cache"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_texts: dict[str, str] = {}  # each page's text as it ran; its file may have changed since


class PageError(SphinxError):
    category = "A page failed"


def _notebook(env: Any, name: str) -> NotebookNode | None:
    """The page as MyST-NB will see it, if it has code."""
    path, text = str(env.doc2path(name)), _texts[name]
    try:
        reader = create_nb_reader(path, env.myst_config, env.mystnb_config, text)
        return reader and reader.read(text)
    except Exception as error:
        raise PageError(f"{name} cannot be read: {error}") from error


async def _run(pages: list[tuple[str, NotebookNode, str]], cache: Cache, **options: int) -> None:
    """Run each notebook, given with its name and a reason. A failure stops the others."""
    waiting, finished, running = iter(pages), list[str](), dict[str, float]()

    def say(text: str) -> None:
        print(f"[{len(finished)}/{len(pages)}] {text}", flush=True)

    def age(name: str) -> str:
        return f"{time.monotonic() - running[name]:.0f} s"

    async def work() -> None:
        for name, notebook, reason in waiting:
            say(f"started  {name} ({reason})")
            running[name] = time.monotonic()
            try:
                cache.save(name, notebook, await kernels.execute(notebook, **options))
            except Exception as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    return  # nbclient reports a cancelled cell as a dead kernel.
                raise PageError(f"{name}: {_COLOUR.sub('', str(error)) or repr(error)}") from None
            finished.append(name)
            say(f"finished {name} in {age(name)}")
            del running[name]

    try:
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(work()) for _ in range(options["jobs"])]
            while workers and (await asyncio.wait(workers, timeout=30))[1]:
                say(f"running  {', '.join(f'{name} ({age(name)})' for name in running)}")
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def _execute(app: Sphinx, env: Any, names: list[str]) -> None:
    # On a new machine Matplotlib lists the fonts and says so on stderr, which fails a page.
    import_module("matplotlib.font_manager")

    wanted, afresh = app.config.only_pages or names, app.config.execute_afresh
    for name in names:
        text = Path(env.doc2path(name)).read_text(app.config.source_encoding)
        _texts[name] = needs.as_built(name, text, is_wanted=name in wanted)
    # Later chapters tend to take longer, and starting with them keeps every core busy.
    backwards = [name for name in reversed(page_names(Path(app.srcdir))) if name in names]
    notebooks = {name: notebook for name in backwards if (notebook := _notebook(env, name))}
    cache = Cache(Path(env.mystnb_config.execution_cache_path))
    stale = [
        (name, notebook, reason)
        for name, notebook in notebooks.items()
        if (reason := "as --refresh asks" if afresh else cache.restore(name, notebook))
    ]
    jobs = min(app.config.execution_jobs or kernels.default_jobs(), len(stale))
    summary = f"Pages with code: {len(notebooks) - len(stale)} cached, {len(stale)} to run"
    print(f"{summary}, {jobs} at a time." if jobs > 1 else f"{summary}.", flush=True)
    asyncio.run(_run(stale, cache, jobs=jobs, timeout=env.mystnb_config.execution_timeout))

    # MyST-NB reads outputs only from its own cache, which ignores the library. So fill that anew.
    handover = get_cache(Path(app.doctreedir, "outputs"))
    handover.clear_cache()
    for name, notebook in notebooks.items():
        bundle = CacheBundleIn(notebook, name)
        handover.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
    env.mystnb_config = env.mystnb_config.copy(execution_cache_path=str(handover.path))


def _give_text(app: Sphinx, name: str, source: list[str]) -> None:
    source[0] = _texts[name]


def setup(app: Sphinx) -> None:
    app.add_config_value("execute_afresh", False, "")
    app.add_config_value("execution_jobs", 0, "")
    app.add_config_value("only_pages", [], "")  # the pages of a preview
    app.connect("env-before-read-docs", _execute, priority=900)
    app.connect("source-read", _give_text)
