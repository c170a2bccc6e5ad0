"""Small git repositories, and the command line run in this process."""

import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from migrate.cli import main

LEGACY = """\
import torch
import torch.nn.functional as F
from torch.autograd import Variable

x = Variable(torch.ones(2, 3), volatile=False)
p = F.softmax(x)
"""
PORTED = """\
import torch
import torch.nn.functional as F

x = torch.ones(2, 3)
p = F.softmax(x, dim=1)
"""
TWO_RULES = ("--from", "0.3", "--from-python", "3.6", "--select", "variable,softmax-dim")
"""Options under which LEGACY becomes PORTED, whatever other rules there are."""


class Done(NamedTuple):
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        assert self.status != 2 or self.raw, self.err
        return json.loads(self.raw)


def run(*arguments, feed=None):
    with (
        CliRunner().isolation(feed) as (out, err, _),
        patch.object(sys, "argv", ["torch-migrate", *map(str, arguments)]),
    ):
        with pytest.raises(SystemExit) as ended:
            main()
        sys.stdout.flush()
        sys.stderr.flush()
        return Done(ended.value.code, out.getvalue(), err.getvalue().decode())


def isolate(folder, monkeypatch):
    """Work in this folder, under no git configuration but an identity."""
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "EMAIL"]:
        monkeypatch.delenv(name)
    config = folder / "gitconfig"
    config.write_text("[user]\nname = Tester\nemail = tester@example.org\n[init]\ndefaultBranch = main\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))
    monkeypatch.chdir(folder)


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *map(str, arguments)], capture_output=True)
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout).removesuffix("\n")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def commit(folder, files, message="work"):
    git(write(folder, files), "add", "-A")
    git(folder, "commit", "-q", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, files=None, *options):
    git(folder.parent, "init", "-q", "--template=", *options, folder)
    commit(folder, files or {"main.py": LEGACY}, "start")
    return folder


def shown(folder, path, branch="torch-migrate"):
    return git(folder, "cat-file", "blob", f"{branch}:{path}") + "\n"


def tip(folder, branch="torch-migrate"):
    return git(folder, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}") or None


def branch(location, *options):
    return run("branch", location, *TWO_RULES, "--format", "json", *options)


def everything_in(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
