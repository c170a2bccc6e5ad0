"""Rewriting, `undo` and `branch` need nothing that only POSIX has. Verification says that it does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from migrate import api
from migrate.errors import UsageError
from tests.support.repositories import LEGACY, PORTED, TWO_RULES, commit, isolate, repository, shown

ROOT = Path(__file__).parents[2]
OLD, NEW = (f"# caf\xe9\n{text}".encode() for text in (LEGACY, PORTED))


@pytest.fixture
def project(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = repository(tmp_path / "p", {"README.md": "torch 0.3"})
    (folder / "src").mkdir()
    (folder / "src/a.py").write_bytes(OLD)
    (folder / "link").symlink_to("README.md")
    commit(folder, {})
    return folder


def without_posix(*words):
    command = [sys.executable, "-P", "-X", "warn_default_encoding", ROOT / "tests/support/without_posix.py", *words]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_apply_and_undo(project, tmp_path):
    with pytest.raises(UsageError, match="nothing to undo"):
        api.undo(project)  # it leaves lock files of another kind
    assert without_posix("apply", project, "--html", tmp_path / "report.html").returncode == 0
    assert (project / "src/a.py").read_bytes() == NEW
    assert (without_posix("undo", project / "src").returncode, (project / "src/a.py").read_bytes()) == (0, OLD)


def test_branch(project):
    assert without_posix("branch", project, *TWO_RULES).returncode == 0
    assert shown(project, "src/a.py").endswith(PORTED)


@pytest.mark.parametrize("command", ["verify", "apply", "branch", "fleet"])
def test_a_run_is_refused_in_one_line_before_anything_is_written(cli, project, tmp_path, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    (tmp_path / "list").write_text(project.as_uri())
    place = {"branch": project.as_uri(), "fleet": "list"}.get(command, project)
    done = cli(command, place, *["--run", "python src/a.py"] * (command != "verify"))
    assert (done.status, done.out, done.err.count("\n"), "WSL" in done.err) == (2, "", 1, True)
    assert ((project / "src/a.py").read_bytes(), os.path.exists("torch-migrate-work")) == (OLD, False)
    with pytest.raises(UsageError, match="WSL"):
        api.verify(project)
