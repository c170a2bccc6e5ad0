"""What `python` is in a run that forks: it has the keeper fork the program, and stands for that before the shell.

Run as a script, with the keeper's socket and then Python's own arguments. Where a fork could differ from a fresh
start, it starts a real Python.
"""

import contextlib
import marshal
import os
import resource
import signal
import socket
import sys
from collections.abc import Iterator

INHERITED = ("Umask", "Uid", "Gid", "Groups", "SigBlk", "SigIgn", "CapEff", "NoNewPrivs", "Seccomp", "Cpus_allowed")
PASSED_ON = ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM", "ABRT", "CONT", "WINCH")


def circumstances() -> list[object]:
    """What `ulimit`, `nice`, `taskset`, `nohup`, `setsid` and their like change, and a fork would not have."""
    with open("/proc/self/status", "rb") as status, open("/proc/self/limits", "rb") as limits:
        facts = [line for line in status if line.decode("latin-1").startswith(INHERITED)] + [limits.read()]
    spaces = [os.readlink(f"/proc/self/ns/{name}") for name in ("mnt", "net", "pid", "user")]
    return [*facts, *spaces, os.nice(0), os.getsid(0)]


@contextlib.contextmanager
def short_path(path: str) -> Iterator[str]:
    """A socket's path ends at 108 characters."""
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{os.path.basename(path)}"
    finally:
        os.close(folder)


def target(words: list[str]) -> list[str] | None:
    """The words from the script, `-m` or `-c` on. Of Python's options, only two that are in force anyway may pass."""
    while words[:1] in (["-u"], ["-B"]):
        words = words[1:]
    if words[1:] and words[0] in ("-m", "-c"):
        return words
    return words if words and words[0].endswith(".py") and os.path.isfile(words[0]) and words[0][0] != "-" else None


def ask(door: str, words: list[str]) -> int | None:
    """The program's status, or None if it was not forked."""
    if not target(words) or sorted(os.listdir("/proc/self/fd")) != ["0", "1", "2", "3"]:  # the last is the listing's
        return None
    request = {"words": words, "env": dict(os.environ), "cwd": os.getcwd(), "group": os.getpgrp()}
    with socket.socket(socket.AF_UNIX) as line, short_path(door) as path:
        line.connect(path)
        socket.send_fds(line, [b"."], [0, 1, 2])
        line.sendall(marshal.dumps(request | {"circumstances": circumstances()}))
        answers = line.makefile("rb")
        if not (pid := answers.readline()):
            return None
        for name in PASSED_ON:
            signal.signal(getattr(signal, f"SIG{name}"), lambda number, _: _pass_on(int(pid), number))
        with contextlib.suppress(OSError):
            os.setpgid(0, os.getsid(0))  # or a signal to the whole group would reach the program twice
            return int(answers.readline() or -signal.SIGKILL)
    return -signal.SIGKILL


def _pass_on(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, number)


def main(door: str, *words: str) -> None:
    try:
        status = ask(door, list(words))
    except OSError:
        status = None
    if status is None:
        os.execv(sys.executable, [sys.executable, *words])
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
