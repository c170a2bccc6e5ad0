"""Build environments with the real uv, from a folder of empty wheels."""

import subprocess
import sys

import pytest

from migrate.environments import uv
from tests.support.wheels import write_wheel


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_wheel(tmp_path / "index", "engine", "1.6")
    write_wheel(tmp_path / "index", "engine", "1.8")
    write_wheel(tmp_path / "index", "trainer", "1.4", ["engine"])
    write_wheel(tmp_path / "index", "trainer", "1.5", ["engine (>=1.7.*)"])
    return ["--no-index", "--find-links", str(tmp_path / "index")]


def test_an_environment_is_built_once(index):
    python = uv.create(["trainer==1.4", "engine<1.7"], sys.executable, print, options=index)

    assert subprocess.check_output([python, "-c", "import engine; print(engine.__version__)"]) == b"1.6\n"
    assert uv.create(["engine<1.7", "trainer==1.4"], sys.executable, pytest.fail, options=index) == python


@pytest.mark.parametrize("requirement", ["trainer", "trainer==1.5"])
def test_a_release_with_metadata_that_only_old_pip_read_is_still_chosen(index, requirement):
    assert uv.resolve([requirement], sys.executable, options=index) == ["engine==1.8", "trainer==1.5"]


def test_a_conflict_is_told_in_the_resolvers_words_and_not_cached(index):
    for _ in range(2):
        with pytest.raises(uv.InstallError, match=r"^No solution .*trainer.=1.5 depends on engine>=1.7"):
            uv.create(["trainer==1.5", "engine==1.6"], sys.executable, print, options=index)
