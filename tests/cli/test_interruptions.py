"""However `apply` or `undo` is stopped, each file is old or new, and `undo` brings all of them back."""

import errno
import itertools
import os
import resource
import signal
from pathlib import Path

import pytest

from migrate.errors import UsageError
from migrate.sources import journal

OLD = "import torch\nfrom torch.autograd import Variable\n\nx = Variable(torch.ones(3))\n"
NEW = "import torch\n\nx = torch.ones(3)\n"
CHANGES = {"made.json": (None, b"{}"), "a.py": (b"old a", b"new a"), "sub/b.py": (b"old b", b"new b")}
STEPS = ("fsync", "replace", "unlink", "mkdir", "rmdir", "open")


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

    for name in STEPS:
        patch(os, name, counted(getattr(os, name)))


def in_child(action):
    """The exit code, which is negative for a signal."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    code = 99
    try:
        action()
        code = 0
    except (UsageError, KeyboardInterrupt):
        code = 2
    finally:
        os._exit(code)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def control_c():
    raise KeyboardInterrupt


def full_disk():
    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    os.fsync = refuse


@pytest.mark.parametrize("stop", [kill, control_c, full_disk])
@pytest.mark.parametrize("command", ["apply", "undo"])
def test_a_stop_at_every_step(tmp_path, command, stop):
    old, new = ({name: pair[side] for name, pair in CHANGES.items() if pair[side]} for side in (0, 1))
    for step in itertools.count():
        root = tmp_path / str(step)
        (root / "sub").mkdir(parents=True)
        for name, content in old.items():
            (root / name).write_bytes(content)
        if command == "undo":
            journal.write_changes(root, CHANGES)

        def action(root=root, step=step):
            stop_at(step, stop, setattr)
            journal.undo(root) if command == "undo" else journal.write_changes(root, CHANGES)

        code, left = in_child(action), tree(root)
        assert code in (0, 2, -signal.SIGKILL)
        assert all(left.get(name) in pair for name, pair in CHANGES.items())
        if left not in (old, new):
            assert (command, stop) != ("apply", control_c)
            with pytest.raises(UsageError, match="cut short"):
                journal.refuse_if_unfinished(root)
        if journal.last_run(root):
            journal.undo(root)
        journal.refuse_if_unfinished(root)
        assert tree(root) == old
        if code == 0:
            assert (step > 3, left) == (True, old if command == "undo" else new)
            break


def test_after_a_kill_no_command_takes_the_project_for_migrated(cli):
    files = [Path("a.py"), Path("b.py")]
    for file in files:
        file.write_text(OLD)

    def apply():
        def replace(source, target, real=os.replace):
            kill() if Path(target).name == "b.py" else real(source, target)

        os.replace = replace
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
            journal.write_changes(tmp_path, changes)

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
