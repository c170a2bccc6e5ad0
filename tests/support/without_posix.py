"""The command line, as a script, in a Python that lacks what Windows lacks and has no default encoding to rely on."""

import multiprocessing
import os
import signal
import subprocess  # noqa: F401  (this and the next three choose their system when they are imported)
import sys
import warnings

import git  # noqa: F401
import psutil  # noqa: F401

MODULES = "fcntl resource termios tty pty pwd grp"
OS_NAMES = """fork forkpty killpg setsid getuid geteuid getgid getegid chown fchown lchown fchmod uname
sched_getaffinity mkfifo getloadavg statvfs register_at_fork O_NOFOLLOW O_NONBLOCK O_DIRECTORY O_CLOEXEC O_PATH"""
SIGNAL_NAMES = "SIGHUP SIGKILL SIGALRM SIGPIPE SIGUSR1 SIGCHLD SIGQUIT alarm setitimer"


def no_link(*_, **__):
    raise OSError(22, "A required privilege is not held by the client")


if __name__ == "__main__":
    import concurrent.futures.process  # noqa: F401  (these two ask for the names below)
    import multiprocessing.resource_tracker
    import random  # noqa: F401

    multiprocessing.set_start_method("spawn")
sys.modules.update(dict.fromkeys(MODULES.split()))
for owner, names in (os, OS_NAMES), (signal, SIGNAL_NAMES):
    for name in names.split():
        if hasattr(owner, name):
            delattr(owner, name)
os.symlink = no_link
warnings.filterwarnings("error", category=EncodingWarning, module="(migrate|fixers)")
warnings.filterwarnings("ignore", "only soft file lock")

if __name__ == "__main__":
    from migrate.cli import main

    main()
