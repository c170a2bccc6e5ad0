"""Every `torch-migrate` command in the README and docs/ runs, in a folder that holds what it names."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.support.checkpoints import save_as_tar
from tests.support.hosts import mock_host
from tests.support.repositories import commit, git, isolate, repository, write

ROOT = Path(__file__).parent.parent
BLOCKS = [
    block
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
]
# The fleet's tests have a cluster of their own, and `bin/torch-migrate` builds an environment.
COMMANDS = [line for line in re.findall(r"^torch-migrate .*", "".join(BLOCKS), re.M) if "--scheduler" not in line]
PROJECT = {
    "train.py": "print 7 / 2\n",
    "models/net.py": "half = xrange(2)\n",
    "tests/test_sum.py": "def test_sum():\n    assert 1 + 1 == 2\n",
}
TRACEBACK = "IndexError: invalid index of a 0-dim tensor. Use `tensor.item()` in Python to convert it to a number\n"


def published(folder, url):
    """A repository whose remote has the address of a host, which git turns into a folder."""
    bare = folder.parent / f"{folder.name}.git"
    git(folder, "clone", "-q", "--bare", repository(folder, PROJECT), bare)
    git(folder, "config", "--global", f"url.{bare}.insteadOf", url)
    git(folder, "remote", "add", "origin", url)
    return bare


@pytest.fixture
def desk(tmp_path, monkeypatch):
    isolate(tmp_path, monkeypatch)
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    (tool := tmp_path / "bin" / "torch-migrate").write_text(f'#!/bin/sh\nexec {sys.executable} -m migrate "$@"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "desk"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.partition("  #")[0].strip())
def test_a_command_of_the_manual(desk, command, monkeypatch):
    bare = published(desk, "https://github.invalid/lab/desk.git")
    git(desk, "config", "--global", "--add", f"url.{bare}.insteadOf", "git@example.org:lab/model.git")
    git(bare, "tag", "v1.0")
    commit(desk, {".gitignore": "/*/\n!/models/\n!/tests/\n"})
    published(desk / "my-project", "https://github.invalid/lab/my-project.git")
    for name in ("project", "before", "after"):
        write(desk / name, PROJECT)
    write(desk, {"repositories.txt": "my-project\n", "traceback.txt": TRACEBACK})
    save_as_tar(desk / "zoo.pth")
    shutil.copytree(ROOT / "examples", desk / "examples")
    with mock_host("github", desk.parent, monkeypatch) if "--pr" in command.split() else nullcontext():
        done = subprocess.run(command, shell=True, cwd=desk, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout or done.stderr
