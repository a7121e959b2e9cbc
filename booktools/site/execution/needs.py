"""Reduce a page to its title if a preview omits it, or if it lacks a package or a model."""

import os
import re
from importlib.util import find_spec

from myst_parser.config.main import read_topmatter

_HEAD = re.compile(r"^(?:\(.+\)=\n)?# .+", re.MULTILINE)
_EXERCISE = re.compile(r"^```\{exercise\} .+\n```", re.MULTILINE)


def _download(name: str, revision: str, size: str, *files: str) -> str:
    """Put the model in Hugging Face's cache. If that fails, say what is missing."""
    import huggingface_hub as hub

    if not all(hub.try_to_load_from_cache(name, file, revision=revision) for file in files):
        print(f"Downloading {name} ({size}) from huggingface.co, once.", flush=True)
        hub.logging.set_verbosity_error()  # or each retry would print a line
        try:
            for file in files:
                hub.hf_hub_download(name, file, revision=revision)
        except Exception as error:
            if os.environ.get("CI") == "true":
                raise OSError(f"CI=true requires {name}, and its download failed.") from error
            return f"the model `{name}` (its download ended in {type(error).__name__})"
    return ""


def _missing(text: str) -> str:
    front = read_topmatter(text) or {}
    if modules := [f"`{module}`" for module in front.get("needs", []) if not find_spec(module)]:
        return " and ".join(modules)
    if (model := front.get("model")) and not os.environ.get("ICL_MODEL_FOLDER"):
        return _download(model["name"], model["revision"], model["size"], *model["files"])
    return ""


def as_built(name: str, text: str, *, is_wanted: bool) -> str:
    """The page, or only its title and any exercises, to which other pages may refer."""
    title = _HEAD.findall(text)[:1]
    if not is_wanted:
        return "\n\n".join([*title, "This page is not part of the preview."])
    if not (missing := _missing(text)):
        return text
    print(f"{name} is left out but for its exercises, for lack of {missing}.", flush=True)
    notice = (
        f"This copy of the book was built without {missing}, which this chapter needs. "
        "Its notebook has the whole text, and runs on Binder."
    )
    return "\n\n".join([*title, notice, "## Exercises", *_EXERCISE.findall(text)])
