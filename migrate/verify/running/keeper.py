"""The parent of one shell command: it mounts the data folders, and keeps every descendant within reach.

Run as a script, with the standard library alone. Its argument is a JSON object: `command`, `cwd`, `mounts`, and
`status`, a descriptor that receives the command's exit status. When standard input closes, because the verifier
is done or has died, it kills what is left.
"""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import threading

PR_SET_CHILD_SUBREAPER = 36
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


def call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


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


def kill_adopted() -> None:
    """Kill our children until none is left: each death hands us the next generation."""
    with contextlib.suppress(OSError):
        while True:
            with open(f"/proc/self/task/{os.getpid()}/children") as stream:
                children = stream.read().split()
            for child in children:
                os.kill(int(child), signal.SIGKILL)
            os.wait()


def main() -> None:
    job = json.loads(sys.argv[1])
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
    shell = subprocess.Popen(
        ["/bin/sh", "-c", job["command"]], cwd=job["cwd"], stdin=subprocess.DEVNULL, start_new_session=True
    )
    waiter = threading.Thread(target=lambda: os.write(job["status"], b"%d" % shell.wait()), daemon=True)
    waiter.start()
    sys.stdin.read()
    with contextlib.suppress(OSError):
        os.killpg(shell.pid, signal.SIGKILL)
    waiter.join()
    kill_adopted()


if __name__ == "__main__":
    main()
