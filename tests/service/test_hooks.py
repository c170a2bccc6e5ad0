"""The hooks, run by the real pre-commit."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.repositories import LEGACY, PORTED, TWO_RULES, commit, git, repository, write

ROOT = Path(__file__).parents[2]


@pytest.fixture
def hooked(tmp_path, monkeypatch):
    """A project that uses one hook. Its language is overridden, so that it runs this checkout and installs nothing."""
    pytest.importorskip("pre_commit")
    write(tmp_path, {"bin/torch-migrate": f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m migrate "$@"\n'})
    (tmp_path / "bin/torch-migrate").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    hooks = repository(tmp_path / "hooks", {".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_text()})

    def make(name):
        hook = {"id": name, "language": "system", "args": list(TWO_RULES)}
        settings = {"repos": [{"repo": str(hooks), "rev": git(hooks, "rev-parse", "HEAD"), "hooks": [hook]}]}
        project = repository(tmp_path / "project", {".pre-commit-config.yaml": yaml.safe_dump(settings)})
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project, check=True, capture_output=True)
        return project

    return make


def try_commit(project, *paths):
    git(project, "add", *paths)
    done = subprocess.run(["git", "commit", "-m", "work"], cwd=project, capture_output=True, text=True)
    return done.returncode == 0, done.stdout + done.stderr


def test_the_check_stops_legacy_code_and_changes_nothing(hooked):
    project = hooked("torch-migrate")
    commit(project, {"notes.txt": "No source is staged.\n"})
    passed, said = try_commit(write(project, {"main.py": LEGACY}), "main.py")
    assert not passed and "main.py:5: fixed [variable]" in said and (project / "main.py").read_text() == LEGACY
    assert try_commit(write(project, {"main.py": PORTED}), "main.py")[0]


def test_apply_rewrites_and_the_next_commit_has_the_port_and_its_record(hooked):
    project = hooked("torch-migrate-apply")
    passed, said = try_commit(write(project, {"main.py": LEGACY}), "main.py")
    assert not passed and "files were modified" in said and (project / "main.py").read_text() == PORTED
    assert try_commit(project, "-A")[0] and git(project, "status", "--porcelain") == ""
    assert git(project, "ls-files").split() == [".pre-commit-config.yaml", ".torch-migrate.json", "main.py"]


def test_what_pre_commit_rolled_back_is_migrated_again(hooked):
    """An unstaged edit that clashes with ours makes pre-commit put the original back. The record stays."""
    project = hooked("torch-migrate-apply")
    git(write(project, {"main.py": LEGACY}), "add", "main.py")
    edited = LEGACY.replace("2, 3", "4, 3")
    passed, said = try_commit(write(project, {"main.py": edited}), ".pre-commit-config.yaml")
    assert not passed and "Rolling back fixes" in said and (project / "main.py").read_text() == edited
    assert (project / ".torch-migrate.json").exists()
    passed, said = try_commit(project, "main.py")
    assert not passed and (project / "main.py").read_text() == PORTED.replace("2, 3", "4, 3"), said
