"""Where Colab finds the notebooks: on a branch that the GitHub workflow publishes."""

from urllib.parse import urlsplit

from booktools.fields import SourceError

HOST = "github.com"
BRANCH = "colab-notebooks"


def folder(repository_url: str | None) -> str:
    """The address that opens a notebook on Colab, up to the notebook's name."""
    parts = urlsplit(repository_url or "")
    if parts.hostname != HOST:
        raise SourceError(
            f"Colab opens notebooks from {HOST} only, and the repository's address is "
            f"{repository_url!r}; set repository.url in _config.yml."
        )
    return f"https://colab.research.google.com/github{parts.path}/blob/{BRANCH}/"
