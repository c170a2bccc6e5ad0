"""SIGTERM, SIGHUP and Ctrl-C leave no folder and no process behind."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from migrate.stopping import Stopped, stoppable, temporary_folder
from tests.support.repositories import LEGACY, git, isolate, repository

ROOT = Path(__file__).parents[2]
WORKERS = """
import time
from migrate.stopping import stoppable
from migrate.run.workers import Workers

def work(item):
    if item == 0:
        open("up", "w").close()
    time.sleep(600)

if __name__ == "__main__":
    with stoppable():
        Workers(2).map(work, range(6), lambda item: [], lambda item: 10**9)
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Start Python, and wait until the file `up` exists."""
    isolate(tmp_path, monkeypatch)
    (tmp_path / "tmp").mkdir()
    started = []

    def begin(*words, before=()):
        env = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "PYTHONPATH": str(ROOT)}
        command = [*before, sys.executable, *map(str, words)]
        process = psutil.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.PIPE, start_new_session=True)
        while not (tmp_path / "up").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        started.extend([process, *process.children(recursive=True)])
        return process

    yield begin
    survivors = [each for each in psutil.wait_procs(started, timeout=30)[1] if each.status() != psutil.STATUS_ZOMBIE]
    for each in survivors:
        each.kill()
    assert (survivors, os.listdir(tmp_path / "tmp")) == ([], [])


def ended(process):
    said = process.communicate(timeout=60)[1].decode()
    assert "Traceback" not in said, said
    return process.returncode


@pytest.mark.parametrize(
    ("command", "number", "send"),
    [
        ("verify", signal.SIGTERM, os.kill),
        ("apply", signal.SIGINT, os.killpg),
        ("branch", signal.SIGHUP, os.kill),
        ("fleet", signal.SIGTERM, os.kill),
        ("fleet", signal.SIGHUP, os.killpg),
    ],
)
def test_a_signal_during_a_run(start, tmp_path, command, number, send):
    project = repository(tmp_path / "p", {"main.py": LEGACY})
    (tmp_path / "list").write_text("p")
    stubborn = f"trap '' TERM HUP; touch {tmp_path}/up; sleep 600"
    process = start("-m", "migrate", command, "list" if command == "fleet" else "p", "--run", stubborn)
    send(process.pid, number)
    assert (ended(process), (project / "main.py").read_text()) == (128 + number, LEGACY)


def test_a_signal_during_a_clone(start, tmp_path):
    project = repository(tmp_path / "p")
    git(project, "config", "--global", "uploadpack.packObjectsHook", f"touch {tmp_path}/up; sleep 600 #")
    process = start("-m", "migrate", "branch", project.as_uri())
    process.terminate()
    assert (ended(process), os.listdir(tmp_path / "torch-migrate-work")) == (143, [".gitignore"])


def test_a_hangup_that_is_ignored_stays_ignored(start, tmp_path):
    repository(tmp_path / "p", {"main.py": LEGACY})
    command = f"touch {tmp_path}/up; until [ -e {tmp_path}/on ]; do sleep 0.05; done"
    process = start("-m", "migrate", "verify", "p", "--run", command, "--no-speed", before=["nohup"])
    for each in (process, *process.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            each.send_signal(signal.SIGHUP)
    (tmp_path / "on").touch()
    assert ended(process) == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(start, tmp_path, number):
    (tmp_path / "workers.py").write_text(WORKERS)
    process = start("workers.py")
    process.send_signal(number)
    process.communicate(timeout=60)
    assert process.returncode != 0


def test_no_signal_cuts_a_clean_up_short(monkeypatch):
    def disturbed(*arguments, real=shutil.rmtree, **keywords):
        signal.raise_signal(signal.SIGHUP)
        real(*arguments, **keywords)

    monkeypatch.setattr(shutil, "rmtree", disturbed)
    monkeypatch.setattr("migrate.stopping._end_children", lambda: None)
    for first in (None, signal.SIGTERM):
        with pytest.raises(Stopped) as stop, stoppable(), temporary_folder() as folder:
            if first:
                signal.raise_signal(first)
        assert (stop.value.number, folder.exists()) == (first or signal.SIGHUP, False)
