"""Of two runs that would change the same files, one waits for the other."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from migrate import api
from migrate.errors import UsageError
from migrate.project.writing import lock
from migrate.run.pipeline import Run
from tests.support.repositories import LEGACY, PORTED, TWO_RULES, write


@pytest.fixture(autouse=True)
def project(cli, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.0)
    write(Path(), dict.fromkeys(["src/a.py", "src/deep/b.py", "src2/c.py"], LEGACY))


@pytest.mark.parametrize("command", ["apply", "undo"])
@pytest.mark.parametrize("path", [".", "src", "src/a.py", "src/deep", "src/deep/b.py"])
def test_a_run_above_or_below_is_in_the_way(cli, command, path):
    with lock.locked(Path("src").resolve(), print):
        refused = cli(command, path)
        with pytest.raises(UsageError, match="is at work here"):
            getattr(api, command)(path)
    assert (refused.status, "src: another `apply` or `undo` is at work here" in refused.err) == (2, True)
    assert [file.read_text() for file in Path().rglob("*.*")] == [LEGACY] * 3


def test_a_run_beside_is_not_in_the_way_nor_is_one_that_only_reads(cli):
    with lock.locked(Path("src").resolve(), print):
        assert [cli(*words, *TWO_RULES).status for words in (["apply", "src2"], ["check", "src"])] == [0, 1]


def test_two_undos_of_parts_of_one_run_exclude_each_other(cli):
    cli("apply", *TWO_RULES)
    with lock.locked(Path("src").resolve(), print):
        assert "is at work here" in cli("undo", "src2").err


def test_the_second_waits_and_then_reads_afresh():
    command = [sys.executable, "-m", "migrate", "apply", Path("src").resolve(), *TWO_RULES]
    with lock.locked(Path.cwd(), print):
        second = subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE, text=True)
        assert "waiting for another" in second.stderr.readline()
        Path("src/a.py").write_text(LEGACY + "# later\n")
    second.communicate()
    assert (second.returncode, Path("src/a.py").read_text()) == (0, PORTED + "# later\n")


def test_a_killed_run_leaves_no_claim(cli):
    if not (child := os.fork()):
        with lock.locked(Path.cwd(), print):
            os._exit(0)
    os.waitpid(child, 0)
    assert cli("apply", "src", *TWO_RULES).status == 0
    assert len(list((lock.cache_home() / "locks").rglob("*.folder"))) == 1


def test_with_no_place_for_a_lock_the_later_run_stops_and_spoils_nothing(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("src2/c.py").resolve()))

    def overtaken(run, port, real=Run.files_to_write):
        files = real(run, port)
        monkeypatch.setattr(Run, "files_to_write", real)
        assert cli("apply", "src", *TWO_RULES).status == 0
        return files

    monkeypatch.setattr(Run, "files_to_write", overtaken)
    assert (cli("apply", "src", *TWO_RULES).status, Path("src/a.py").read_text()) == (2, PORTED)
    assert (cli("undo").status, Path("src/a.py").read_text()) == (0, LEGACY)
