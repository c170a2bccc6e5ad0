"""However `apply` or `undo` is stopped, each file is old or new, and `undo` brings all of them back."""

import contextlib
import errno
import itertools
import os
import resource
import signal
from pathlib import Path

import psutil  # noqa: F401  (or every stopped child would import it)
import pytest

from migrate.errors import UsageError
from migrate.project.writing import journal, swaps
from migrate.project.writing.changes import write_changes
from migrate.project.writing.undo import undo
from migrate.stopping import Stopped, stoppable

OLD = "import torch\nfrom torch.autograd import Variable\n\nx = Variable(torch.ones(3))\n"
NEW = "import torch\n\nx = torch.ones(3)\n"
CHANGES = {"made.json": (None, b"{}"), "a.py": (b"old a", b"new a"), "sub/b.py": (b"old b", b"new b")}
STEPS = ("fsync", "replace", "link", "unlink", "mkdir", "rmdir", "open")


@pytest.fixture(autouse=True)
def no_lock(monkeypatch):
    """Its calls to the file system would only multiply the steps."""
    monkeypatch.setattr("migrate.project.writing.undo.locked", lambda *_: contextlib.nullcontext())


@pytest.fixture(params=["exchange", "hard link"])
def method(request, monkeypatch):
    if request.param != "exchange":
        monkeypatch.setattr(swaps, "_exchanger", lambda: lambda *_: -1)
    return request.param


def tree(root):
    files = (path for path in root.rglob("*") if path.is_file() and journal.FOLDER not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def stop_at(step, stop, patch):
    """Call `stop` before that call to the file system."""
    calls = itertools.count()

    def counted(real):
        def call(*arguments, **keywords):
            if next(calls) == step:
                stop()
            return real(*arguments, **keywords)

        return call

    patch(swaps, "_put", counted(swaps._put))
    for name in STEPS:
        patch(os, name, counted(getattr(os, name)))


def in_child(action):
    """The exit code, which is negative for a signal."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    code = 99
    try:
        with stoppable():
            action()
        code = 0
    except (UsageError, Stopped):
        code = 2
    finally:
        os._exit(code)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def control_c():
    signal.raise_signal(signal.SIGINT)


def terminate():
    signal.raise_signal(signal.SIGTERM)


def full_disk():
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    os.fsync = refuse


@pytest.mark.parametrize("stop", [kill, control_c, terminate, full_disk])
@pytest.mark.parametrize("command", ["apply", "undo"])
def test_a_stop_at_every_step(tmp_path, command, stop, method):
    old, new = ({name: pair[side] for name, pair in CHANGES.items() if pair[side]} for side in (0, 1))
    for step in itertools.count():
        root = tmp_path / str(step)
        (root / "sub").mkdir(parents=True)
        for name, content in old.items():
            (root / name).write_bytes(content)
        if command == "undo":
            write_changes(root, CHANGES)

        def action(root=root, step=step):
            stop_at(step, stop, setattr)
            undo([root], False, print) if command == "undo" else write_changes(root, CHANGES)

        code, left = in_child(action), tree(root)
        assert code in (0, 2, -signal.SIGKILL)
        assert all(left.get(name) in pair for name, pair in CHANGES.items())
        if left not in (old, new):
            assert stop == kill
            with pytest.raises(UsageError, match="cut short"):
                journal.refuse_if_unfinished(root)
        if journal.originals(root):
            undo([root], False, print)
        journal.refuse_if_unfinished(root)
        assert tree(root) == old
        if code == 0:
            assert (step > 3, left) == (True, old if command == "undo" else new)
            break


def append(path):
    with path.open("ab") as stream:
        stream.write(b" EDIT")


def rename_over(path):
    path.with_name("saving").write_bytes(path.read_bytes() + b" EDIT")
    os.rename(path.with_name("saving"), path)


@pytest.mark.parametrize("rolled_back", [False, True])
@pytest.mark.parametrize("save", [append, rename_over])
@pytest.mark.parametrize("command", ["apply", "undo"])
def test_a_save_at_every_step(tmp_path, monkeypatch, command, save, rolled_back, method):
    """`rolled_back` makes the last file fail, so that the save also meets every step of the roll-back."""
    if (method, save) == ("hard link", rename_over):
        pytest.skip("without an exchange, there is a gap of one system call")
    for step in itertools.count():
        root, saved, said = tmp_path / str(step), [], ""
        (root / "sub").mkdir(parents=True)
        (root / "a.py").write_bytes(b"old a")
        (root / "sub/b.py").write_bytes(b"old b")
        if command == "undo":
            write_changes(root, CHANGES)

        def put(spare, path, occupied, real=swaps._put):
            if rolled_back and path.name == "b.py":
                raise PermissionError(errno.EACCES, "Permission denied")
            return real(spare, path, occupied)

        with monkeypatch.context() as patch:
            patch.setattr(swaps, "_put", put)
            stop_at(step, lambda root=root, saved=saved: saved.append(save(root / "a.py")), patch.setattr)
            try:
                undo([root], False, print) if command == "undo" else write_changes(root, CHANGES)
            except UsageError as error:
                said = str(error)
        if not saved:
            assert step > 5
            break
        (holder,) = (path for path in root.rglob("*") if path.is_file() and path.read_bytes().endswith(b" EDIT"))
        assert holder == root / "a.py" or f"an edit is kept as {holder}" in said
        assert not list(root.rglob("*.tmp"))
        assert b"old a" in ((root / "a.py").read_bytes()[:5], journal.originals(root).get("a.py"))
        journal.refuse_if_unfinished(root)


def test_a_write_through_a_handle_that_was_opened_earlier(tmp_path, monkeypatch, method):
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_bytes(b"old")
    with open(tmp_path / "a.py", "ab", buffering=0) as editor:

        def put(spare, path, occupied, real=swaps._put):
            if path.name == "b.py" and path.read_bytes() == b"old":
                editor.write(b" EDIT")
            return real(spare, path, occupied)

        monkeypatch.setattr(swaps, "_put", put)
        with pytest.raises(UsageError, match="a.py: another program changed this file meanwhile; nothing was changed"):
            write_changes(tmp_path, dict.fromkeys(["a.py", "b.py"], (b"old", b"new")))
        editor.write(b" MORE")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.py": b"old EDIT MORE", "b.py": b"old"}


def test_an_edit_outlasts_a_kill_just_after_its_file_was_displaced(tmp_path, method):
    (tmp_path / "a.py").write_bytes(b"old")

    def apply():
        def put(spare, path, occupied, real=swaps._put):
            append(path)
            real(spare, path, occupied)
            kill()

        swaps._put = put
        write_changes(tmp_path, {"a.py": (b"old", b"new")})

    assert in_child(apply) == -signal.SIGKILL
    assert [place.read_bytes() for place in undo([tmp_path], False, print).kept] == [b"old EDIT"]
    assert tree(tmp_path) == {"a.py": b"old"}


def test_a_file_system_without_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(swaps, "_exchanger", lambda: lambda *_: -1)
    monkeypatch.setattr(os, "link", refuse)
    (tmp_path / "a.py").write_bytes(b"old")
    write_changes(tmp_path, {"made": (None, b"1"), "a.py": (b"old", b"new")})
    assert tree(tmp_path) == {"made": b"1", "a.py": b"new"}
    undo([tmp_path], False, print)
    assert tree(tmp_path) == {"a.py": b"old"}


def test_after_a_kill_no_command_takes_the_project_for_migrated(cli):
    files = [Path("a.py"), Path("b.py")]
    for file in files:
        file.write_text(OLD)

    def apply():
        def put(spare, path, occupied, real=swaps._put):
            return kill() if path.name == "b.py" else real(spare, path, occupied)

        swaps._put = put
        cli("apply")

    assert in_child(apply) == -signal.SIGKILL
    assert [file.read_text() for file in files] == [NEW, OLD]
    for words in (["apply"], ["check", "b.py"]):
        refused = cli(*words)
        assert (refused.status, "run `torch-migrate undo" in refused.err) == (2, True)
    assert (cli("undo").status, sorted(os.listdir())) == (0, ["a.py", "b.py"])
    assert (cli("apply").status, [file.read_text() for file in files]) == (0, [NEW, NEW])


def test_a_write_that_the_system_cuts_short(tmp_path):
    changes = {"a.py": (b"old a", b"new a"), "b.py": (b"old b", b"#" * 100_000)}
    for name, (before, _) in changes.items():
        (tmp_path / name).write_bytes(before)

    def apply():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        with pytest.raises(UsageError, match="b.py: cannot write: File too large; nothing was changed"):
            write_changes(tmp_path, changes)

    assert in_child(apply) == 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.py": b"old a", "b.py": b"old b"}


def test_a_private_file_stays_private_even_in_the_journal(cli):
    secret = Path("keys/secret.py")
    secret.parent.mkdir()
    secret.write_text(OLD)
    secret.chmod(0o700)
    os.utime(secret, (0, 0))
    cli("apply")
    (copy,) = Path(journal.FOLDER).glob(f"*/{journal.digest(OLD.encode())}")
    assert (copy.stat().st_mode & 0o777, secret.stat().st_mtime > 0) == (0o700, True)
    secret.unlink()
    secret.parent.rmdir()
    assert (cli("undo", "--force").status, secret.read_text(), secret.stat().st_mode & 0o777) == (0, OLD, 0o700)
