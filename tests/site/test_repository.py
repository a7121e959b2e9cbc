import subprocess

import pytest

from booktools.fields import SourceError
from booktools.site.repository import Repository, find_repository, web_address


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://example.org/owner/name", "https://example.org/owner/name"),
        ("https://example.org/owner/name.git/", "https://example.org/owner/name"),
        ("https://user:p@ss@example.org/owner/name.git?token=1", "https://example.org/owner/name"),
        ("http://example.org:3000/group/sub/name.git", "http://example.org:3000/group/sub/name"),
        ("git@example.org:owner/name.git", "https://example.org/owner/name"),
        ("example.org:owner/name", "https://example.org/owner/name"),
        ("ssh://git@example.org:2222/owner/name.git", "https://example.org/owner/name"),
        ("ssh://git@ssh.github.com:443/owner/name.git", "https://github.com/owner/name"),
        ("git://example.org/owner/name.git", "https://example.org/owner/name"),
        ("git@alias:owner/name.git", None),
        ("/srv/git/name.git", None),
        ("../my.book", None),
        (r"C:\books\name", None),
        ("file:///srv/git/name.git", None),
        ("https://example.org", None),
        ("https://example.org:port/owner/name", None),
        ("", None),
    ],
)
def test_web_address(remote, address):
    assert web_address(remote) == address


def checkout(folder, setting="", **remotes):
    (folder / "_config.yml").write_text(f"repository: {{url: '{setting}', branch: trunk}}")
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    for name, remote in remotes.items():
        subprocess.run(["git", "remote", "add", name, remote], cwd=folder, check=True)
    return folder


def test_the_setting_wins_over_the_remote(tmp_path):
    root = checkout(tmp_path, "https://example.org/set/book", origin="git@example.org:a/b")
    assert find_repository(root) == Repository("https://example.org/set/book", "trunk")


def test_origin_wins_over_other_remotes(tmp_path):
    root = checkout(tmp_path, fork="git@example.org:c/d", origin="git@example.org:a/b")
    repository = find_repository(root)
    assert (repository.host, repository.path) == ("example.org", "a/b")


def test_a_clone_of_a_folder_has_no_address(tmp_path):
    assert find_repository(checkout(tmp_path, origin=str(tmp_path / "other"))) is None


def test_the_address_of_an_enclosing_checkout_is_not_taken(tmp_path):
    inner = checkout(tmp_path, origin="git@example.org:a/b") / "inner"
    inner.mkdir()
    (inner / "_config.yml").write_text("title: Inner")
    assert find_repository(inner) is None


def test_a_setting_that_is_no_address_is_refused(tmp_path):
    with pytest.raises(SourceError, match=r"repository\.url.*'owner/name'.*leave it empty"):
        find_repository(checkout(tmp_path, "owner/name"))
