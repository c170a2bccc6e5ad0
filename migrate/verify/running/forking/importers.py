"""Start, share and end the processes that have torch imported. There is one for each interpreter and environment."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fixers.releases.era import FORKING_PYTHON
from migrate.stopping import undisturbed
from migrate.verify.running.forking.variables import lasting

SWITCH = "TORCH_MIGRATE_NO_FORK"
GPUS = ("/dev/nvidia[0-9]*", "/dev/kfd", "/dev/dxg")
MOST_IMPORTERS = 4
IMPORT_SECONDS = 120
CALLER = Path(__file__).with_name("caller.py")


def can_fork(python: tuple[int, int]) -> bool:
    """Apple's libraries do not survive a fork, and neither does a GPU's driver."""
    wanted = sys.platform == "linux" and not os.environ.get(SWITCH)
    return wanted and python >= FORKING_PYTHON and not any(map(glob.glob, GPUS))


class Importer:
    """It ends when its socket closes, so also when the verifier is killed."""

    def __init__(self, python: str, env: Mapping[str, str]) -> None:
        self._lock = threading.Lock()
        self._home = tempfile.mkdtemp(prefix="torch-migrate-")
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.settimeout(IMPORT_SECONDS)
        with theirs:
            self.process = subprocess.Popen(
                [python, Path(__file__).with_name("start.py"), str(theirs.fileno())],
                env={**env, "PATH": os.environ.get("PATH", os.defpath), "TMPDIR": self._home},
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def fork_keeper(self, descriptors: Sequence[int]) -> int | None:
        """Waits for the import. The keeper's process id, or None if this torch cannot be forked."""
        with self._lock:
            try:
                socket.send_fds(self._socket, [b"."], descriptors)
                return int(self._socket.recv(32))
            except (OSError, ValueError):
                self.process.kill()
                return None

    def close(self) -> None:
        """The keepers that it has forked go on."""
        self.process.kill()
        self.process.wait()
        with self._lock:
            self._socket.close()
        shutil.rmtree(self._home, ignore_errors=True)


class Importers:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._keepers = 0
        self._running: dict[object, Importer] = {}
        """The one that was used last comes last."""

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """Importers last until the outermost of these blocks ends."""
        with self._lock:
            self._keepers += 1
        try:
            yield
        finally:
            with undisturbed(), self._lock:
                self._keepers -= 1
                while self._running and not self._keepers:
                    self._running.popitem()[1].close()

    def get(self, python: str, env: Mapping[str, str]) -> Importer:
        """For a run with this environment. A new one has only begun to import."""
        env = lasting(env)
        key = python, frozenset(env.items())
        with self._lock:
            importer = self._running.pop(key, None)
            if importer and (importer.process.poll() or 0) < 0:  # ended by a signal, and not for want of torch
                importer.close()
                importer = None
            if len(self._running) >= MOST_IMPORTERS:
                self._running.pop(next(iter(self._running))).close()
            self._running[key] = importer or Importer(python, env)
            return self._running[key]


IMPORTERS = Importers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=IMPORTERS.__init__)  # type: ignore[misc]
