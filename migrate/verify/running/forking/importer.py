"""Import torch, then fork a keeper for each run. Such a keeper also forks the Python programs of its command."""

import atexit
import contextlib
import gc
import json
import marshal
import os
import select
import signal
import socket
import struct
import subprocess
import traceback
from collections.abc import Callable
from typing import Any

from .. import keeper
from . import caller, program
from .hidden import Hidden

CAPABILITIES_3 = 0x20080522


def serve(descriptor: int) -> Callable[[], object]:
    """Returns only in a fork that is to run a program. An error ends the importer, and runs then start afresh."""
    os.close(os.pidfd_open(os.getpid()))
    preloaded: set[str] = set()
    atexit.register(program.before_the_end, preloaded)  # the first, so that it runs last
    gc.disable()
    hidden = Hidden()
    preloaded |= hidden.modules - {"__main__", "__mp_main__"}
    gc.freeze()  # or each fork would copy the whole heap as it collects
    gc.enable()
    signal.signal(signal.SIGCHLD, _reap)
    verifier = socket.socket(fileno=descriptor)
    while descriptors := socket.recv_fds(verifier, 1, 4)[1]:
        if not (pid := os.fork()):
            verifier.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return _as_keeper(descriptors, hidden)
        for each in descriptors:
            os.close(each)
        verifier.send(b"%d" % pid)
    os._exit(0)


def _reap(*_: object) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _as_keeper(descriptors: list[int], hidden: Hidden) -> Callable[[], object]:
    """As keeper.py does it. The descriptors are the three streams and the status."""
    try:
        os.setsid()
        for number, each in enumerate(descriptors[:3]):
            os.dup2(each, number)
            os.close(each)
        with open(0, "rb", closefd=False) as stream:
            job = json.loads(stream.readline())
        request = _ForkingKeeper(job, descriptors[3], hidden).keep()
    except BaseException:
        traceback.print_exc()
        request = None
    if request is None:
        keeper.kill_adopted()
        os._exit(0)
    return program.become(request, hidden)


class _ForkingKeeper:
    """It has no thread, as it forks: `_waiting` says what to do when a descriptor is ready."""

    def __init__(self, job: dict[str, Any], status: int, hidden: Hidden) -> None:
        self._status, self._hidden = status, hidden
        keeper.confine(job)
        if os.getuid():  # what a private namespace granted is otherwise only dropped by `exec`
            keeper.call("capset", struct.pack("=Ii", CAPABILITIES_3, 0), bytes(24))
        self._door = socket.socket(socket.AF_UNIX)
        with caller.short_path(job["door"]) as path:
            self._door.bind(path)
        self._door.listen()
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", job["command"]],
            cwd=job["cwd"],
            env=job["env"],
            stdin=subprocess.DEVNULL,
            preexec_fn=os.setpgrp,
        )
        self._waiting: dict[int, Callable[[], object]] = {os.pidfd_open(self._shell.pid): self._report}

    def _report(self) -> None:
        os.write(self._status, b"%d" % self._shell.wait())

    def keep(self) -> dict[str, Any] | None:
        """Until the verifier is done. In a new fork, it returns what that is to run."""
        door = self._door.fileno()
        while 0 not in (ready := select.select([0, door, *self._waiting], [], [])[0]):
            if door not in ready:
                self._waiting.pop(ready[0])()
                os.close(ready[0])
            elif request := self._answer():
                self._door.close()
                for each in self._status, *self._waiting:
                    os.close(each)
                return request
        with contextlib.suppress(OSError):
            os.killpg(self._shell.pid, signal.SIGKILL)
        return None

    def _answer(self) -> dict[str, Any] | None:
        """A caller that gets no process id starts a real Python."""
        with self._door.accept()[0] as line, contextlib.suppress(OSError, EOFError):
            streams = socket.recv_fds(line, 1, 3)[1]
            with line.makefile("rb") as stream:
                request = marshal.load(stream)
            if request["circumstances"] == caller.circumstances() and self._hidden.suits(request["env"]):
                if not (pid := os.fork()):
                    return {**request, "streams": streams}
                os.setpgid(pid, request["group"])
                self._tend(pid, line)
            for each in streams:
                os.close(each)
        return None

    def _tend(self, pid: int, line: socket.socket) -> None:
        """The caller learns how its program ended, and the program ends if its caller is killed."""
        process, own = os.pidfd_open(pid), line.dup().detach()

        def ended() -> None:
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            if self._waiting.pop(own, None):
                with contextlib.suppress(OSError):
                    os.write(own, b"%d\n" % status)
                os.close(own)

        self._waiting |= {process: ended, own: lambda: os.kill(pid, signal.SIGKILL)}
        line.sendall(b"%d\n" % pid)
