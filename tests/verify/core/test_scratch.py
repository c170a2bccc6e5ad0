import os
import subprocess
import sys

import pytest

from fixers.releases.era import Era
from migrate.errors import UsageError
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify import verify
from migrate.verify.request import Request
from migrate.verify.running import copier, keeper, links
from migrate.verify.running import scratch as module
from migrate.verify.running.process import Limits, run_shell
from migrate.verify.running.scratch import Scratch, can_mount, make_scratch
from tests.support.verifying import write_project

VANDAL = "cat data/big linked/big; ls; echo x > data/big; echo x >> linked/big; echo x > absolute; rm -r data/more"


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(copier, "BIG_FILE", 8)
    files = {"p/main.py": "a long source\n", "p/gone.py": "", "p/data/big": "big inside\n", "p/data/more/big": "x" * 20}
    home = write_project(tmp_path / "user", files | {"outside/big": "big outside\n"})
    (home / "p/linked").symlink_to(home / "outside")
    (home / "p/absolute").symlink_to(home / "p/main.py")
    (home / "p/loop").symlink_to(home)
    (tmp_path / "home").mkdir()
    return home


def run_in(scratch, command):
    shown = {"mounts": scratch.mounts(), "hidden": scratch.hidden(), "protected": scratch.linked}
    return run_shell(command, scratch.root, os.environ, Limits(), **shown)


@pytest.mark.parametrize("mounted", [True, False])
def test_writes_to_data_and_through_links_never_reach_the_user(user, tmp_path, monkeypatch, mounted):
    if not mounted:
        if not keeper.can_protect():
            pytest.skip("this system has no Landlock")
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


@pytest.fixture
def linked(user):
    """A project that reaches big files through every kind of link."""
    write_project(user, {"store/file": "big alone\n", "store/hard": "big hard link\n", "store/far": "big and far\n"})
    write_project(user, {"env/pyvenv.cfg": "", "env/module.py": "", "p/.git/annex/objects/key": "big in the annex\n"})
    (user / "p/file").symlink_to("../store/file")
    (user / "p/chain").symlink_to("file")
    (user / "p/hard").hardlink_to(user / "store/hard")
    (user / "p/annexed").symlink_to(".git/annex/objects/key")
    (user / "p/env").symlink_to(user / "env")
    (user / "outside/far").symlink_to(user / "store/far")
    return ["linked/big", "linked/far", "file", "chain", "hard", "annexed"]


@pytest.mark.parametrize("mounted", [True, False])
def test_linked_data_is_readable_and_never_copied(user, linked, tmp_path, monkeypatch, mounted):
    if not mounted:
        monkeypatch.setattr(module, "can_mount", lambda scratch: False)
    scratch = make_scratch(Tree(user / "p"), tmp_path / "home", print).clone(tmp_path / "run")
    assert run_in(scratch, f"cat {' '.join(linked)}").stdout == "".join((user / "p" / n).read_text() for n in linked)
    assert scratch.files().keys() <= {"main.py", "gone.py", "data/big", "data/more/big"}


@pytest.mark.skipif(not keeper.can_protect(), reason="this system has no Landlock")
def test_the_kernel_refuses_writes_through_links_and_no_others(user, linked, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "can_mount", lambda scratch: False)
    before, scratch = snapshot(user), make_scratch(Tree(user / "p"), tmp_path / "home", print)
    attempts = "".join(f"echo x >> {name}; truncate -s 1 {name};" for name in [*linked, user / "store/hard"])
    ending = run_in(scratch, f"{attempts} echo new > linked/new && ln linked/new data/new && cat data/new")
    assert (ending.stdout, ending.stderr.count("Permission denied"), snapshot(user)) == ("new\n", 14, before)


WRITER = """
import io, os, torch
print(open('chain').read(), open('linked/big').read())
open('chain', 'a').write('appended {}')
io.open('linked/big', mode='wb').write(b'replaced')
os.write(os.open('hard', os.O_WRONLY), b'BIG')
torch.save(torch.ones(2), 'linked/far')
print(open('file').read(), open('hard').read(), torch.load('linked/far').sum().item())
"""


@pytest.mark.parametrize(("number", "verdict"), [(1, "equivalent"), (2, "differs")])
def test_python_writes_to_its_own_copy_of_a_linked_file(user, linked, tmp_path, monkeypatch, number, verdict):
    monkeypatch.setattr(module, "can_mount", lambda scratch: False)
    monkeypatch.setattr(links, "can_protect", lambda: False)
    before = snapshot(user)
    trees = (Tree(user / "p", {"main.py": WRITER.format(each).encode()}) for each in (1, number))
    options = Options("python main.py", seeds=1, speed=False, legacy_python=sys.executable)
    found = verify(Request(*trees, Era((2, 0), (3, 11)), options), print)
    assert (found.verdict, snapshot(user)) == (verdict, before)
    assert "a write by the shell or by compiled code would reach yours" in found.notes[-1]


def test_a_linked_file_that_changed_is_named(tmp_path):
    (file := tmp_path / "best.h5").write_text("old")
    before = {str(file): links.stamp(str(file))}
    file.write_text("newer")
    assert links.link_notes(before, True)[-1] == f"These files of yours changed during the runs: {file}."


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
