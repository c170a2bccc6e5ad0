"""The parent of one shell command: it mounts the data folders, and keeps every descendant within reach.

Run as a script, with the standard library alone. The first line of its input is a JSON object: `command`, `cwd`,
`mounts`, `hidden` and `protected`. Its argument is a descriptor that receives the command's exit status. When its input
closes, because the verifier is done or has died, it kills what is left.
"""

import contextlib
import ctypes
import json
import os
import signal
import struct
import subprocess
import sys
import threading
from typing import Any

PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
WRITE_FILE, REFER, TRUNCATE = 1 << 1, 1 << 13, 1 << 14


def call(name: str, *arguments: object) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    if (answer := getattr(ctypes.CDLL(None, use_errno=True), name)(*words)) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return answer


def enter_private_namespace() -> None:
    """From here on, mounts are seen by this command alone and end with it."""
    user, group = os.getuid(), os.getgid()
    try:
        call("unshare", CLONE_NEWNS)
    except PermissionError:
        call("unshare", CLONE_NEWUSER | CLONE_NEWNS)
        for name, text in ("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1"):
            with open(f"/proc/self/{name}", "w") as stream:
                stream.write(text)
    call("mount", None, b"/", None, MS_REC | MS_PRIVATE, None)


def mount(mounts: list[dict[str, str]]) -> None:
    """Show each `source` beneath its scratch `folder`, which receives every write."""
    enter_private_namespace()
    for layer in mounts:
        # Descriptors spare us the quoting of commas and colons in mount options.
        paths = layer["source"], layer["folder"], layer["work"]
        lower, upper, work = (f"/proc/self/fd/{os.open(path, os.O_RDONLY)}" for path in paths)
        options = f"lowerdir={lower},upperdir={upper},workdir={work},userxattr"
        call("mount", b"overlay", os.fsencode(layer["view"]), b"overlay", 0, options.encode())
    for layer in mounts:
        call("mount", os.fsencode(layer["view"]), os.fsencode(layer["folder"]), None, MS_BIND, None)


def can_protect() -> bool:
    """Landlock needs no privilege, even in a container. Its third version (Linux 6.2) covers truncation."""
    with contextlib.suppress(OSError):
        return sys.platform == "linux" and call("syscall", LANDLOCK_CREATE_RULESET, None, 0, 1) >= 3
    return False


def protect(files: list[str]) -> None:
    """Forbid writes to these files. Landlock can only allow, so allow all that lies beside the way to them."""
    way = set(files)
    for path in files:
        while (path := os.path.dirname(path)) not in way:
            way.add(path)
    rules = call("syscall", LANDLOCK_CREATE_RULESET, struct.pack("=Q", WRITE_FILE | TRUNCATE | REFER), 8, 0)

    def allow(path: str, rights: int) -> None:
        with contextlib.suppress(OSError):
            handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            try:
                if (os.fstat(handle).st_dev, os.fstat(handle).st_ino) not in inodes:  # or a hard link would open it
                    call("syscall", LANDLOCK_ADD_RULE, rules, 1, struct.pack("=Qi", rights, handle), 0)
            finally:
                os.close(handle)

    inodes = {(facts.st_dev, facts.st_ino) for facts in map(os.stat, filter(os.path.exists, files))}
    allow("/", REFER)  # moving a file to another folder is otherwise forbidden
    for folder in way.difference(files):
        with contextlib.suppress(OSError):
            for path in {os.path.join(folder, name) for name in os.listdir(folder)} - way:
                allow(path, WRITE_FILE | TRUNCATE)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("syscall", LANDLOCK_RESTRICT_SELF, rules, 0)


def kill_adopted() -> None:
    """Kill our children until none is left: each death hands us the next generation."""
    with contextlib.suppress(OSError):
        while True:
            with open(f"/proc/self/task/{os.getpid()}/children") as stream:
                children = stream.read().split()
            for child in children:
                os.kill(int(child), signal.SIGKILL)
            os.wait()


def confine(job: dict[str, Any]) -> None:
    for number in signal.SIGTERM, signal.SIGHUP:  # it must outlive the command; unlike SIG_IGN, this is not inherited
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    if sys.platform == "linux":
        call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if job["mounts"]:
        mount(job["mounts"])
    for path in job["hidden"]:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
    if job["protected"] and can_protect():
        protect(job["protected"])


def main() -> None:
    job = json.loads(sys.stdin.readline())
    confine(job)
    shell = subprocess.Popen(
        ["/bin/sh", "-c", job["command"]], cwd=job["cwd"], stdin=subprocess.DEVNULL, start_new_session=True
    )
    waiter = threading.Thread(target=lambda: os.write(int(sys.argv[1]), b"%d" % shell.wait()), daemon=True)
    waiter.start()
    sys.stdin.read()
    with contextlib.suppress(OSError):
        os.killpg(shell.pid, signal.SIGKILL)
    waiter.join()
    kill_adopted()


if __name__ == "__main__":
    main()
