import pytest

from tests.support.repositories import git, isolate, repository


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo")


@pytest.fixture
def origin(repo, tmp_path):
    """The bare remote of `repo`."""
    git(tmp_path, "clone", "-q", "--bare", repo, "origin.git")
    git(repo, "remote", "add", "origin", tmp_path / "origin.git")
    git(repo, "fetch", "-q", "origin")
    return tmp_path / "origin.git"
