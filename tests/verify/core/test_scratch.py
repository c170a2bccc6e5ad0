import os
import subprocess
import sys

import pytest

from migrate.errors import UsageError
from migrate.project.tree import Tree
from migrate.verify.running import scratch as module
from migrate.verify.running.process import Limits, run_shell
from migrate.verify.running.scratch import Scratch, can_mount, make_scratch
from tests.support.verifying import write_project

VANDAL = "cat data/big linked/big; ls; echo x > data/big; echo x >> linked/big; echo x > absolute; rm -r data/more"


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BIG_FILE", 8)
    files = {"p/main.py": "a long source\n", "p/gone.py": "", "p/data/big": "big inside\n", "p/data/more/big": "x" * 20}
    home = write_project(tmp_path / "user", files | {"outside/big": "big outside\n"})
    (home / "p/linked").symlink_to(home / "outside")
    (home / "p/absolute").symlink_to(home / "p/main.py")
    (home / "p/loop").symlink_to(home)
    (tmp_path / "home").mkdir()
    return home


def run_in(scratch, command):
    return run_shell(command, scratch.root, os.environ, Limits(), mounts=scratch.mounts(), hidden=scratch.hidden())


@pytest.mark.parametrize("mounted", [True, False])
def test_writes_to_data_and_through_links_never_reach_the_user(user, tmp_path, monkeypatch, mounted):
    if not mounted:
        monkeypatch.setattr(module, "can_mount", lambda scratch: False)
    elif not can_mount(Scratch(write_project(tmp_path / "trial", ""), {".": user})):
        pytest.skip("this system allows no overlay mount")
    before, said = snapshot(user), []
    template = make_scratch(Tree(user / "p", {"gone.py": None, "new/a.py": b"1"}), tmp_path / "home", said.append)
    assert (template.root / "data/big").exists() != mounted
    assert bool(said) != mounted
    for name in ("first", "second"):
        ending = run_in(template.clone(tmp_path / name), VANDAL)
        assert ending.ok, ending.stderr
        assert ending.stdout.startswith("big inside\nbig outside\n")
        assert "new" in ending.stdout and "gone.py" not in ending.stdout
    assert snapshot(user) == before


def test_git_answers_in_the_copy_and_leaves_the_repository_alone(tmp_path):
    root = write_project(tmp_path / "p", "pass\n")
    commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m"
    subprocess.run(f"git init -q && git add . && {commit} first", shell=True, cwd=root, check=True)
    before = snapshot(root)
    ending = run_in(make_scratch(Tree(root), tmp_path / "home", print), f"{commit} second && git log --format=%s")
    assert ending.stdout.split() == ["second", "first"]
    assert snapshot(root) == before


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(UsageError, match="absent: not a folder"):
        make_scratch(Tree(tmp_path / "absent"), tmp_path, print)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us orphans")
def test_no_process_outlives_a_verifier_that_is_killed(tmp_path):
    import psutil

    program = (
        "import os, sys; from migrate.verify.running.process import *;"
        "run_shell('setsid sleep 600 & echo $! > pipe; wait', sys.argv[1], os.environ, Limits())"
    )
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([sys.executable, "-c", program, str(tmp_path)]) as verifier:
        sleeper = psutil.Process(int((tmp_path / "pipe").read_text()))
        verifier.kill()
    assert psutil.wait_procs([sleeper], timeout=30)[1] == []
