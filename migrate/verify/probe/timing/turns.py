"""Let the sides work by turns of a few milliseconds, so that they meet the same machine and never compete for it."""

from __future__ import absolute_import

import errno
import fcntl
import os
import signal
import sys
import time

MYPY = False
if MYPY:
    from typing import Sequence


class Turns(object):
    """The locks are the system's, so a side that dies frees them."""

    def __init__(self, folder, side):
        # type: (str, str) -> None
        self._folder, self._side = folder, side
        self._own, self._queue, self._turn = (self._open(name) for name in (side + ".timed", "queue", "turn"))

    def claim(self):
        # type: () -> bool
        """One process of a side is timed at a time: a parent that holds the turn may be waiting for its child."""
        try:
            fcntl.lockf(self._own, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (IOError, OSError):  # noqa: B014
            return False
        return True

    def join(self, sides):
        # type: (Sequence[str]) -> None
        """Wait until every side has started up, or ended."""
        os.close(self._open(self._side + ".ready"))
        while not all(os.path.exists(os.path.join(self._folder, side + ".ready")) for side in sides):
            time.sleep(0.01)
        self._take()

    def give_way(self):
        # type: () -> None
        """Loader workers pause too, or they would fetch batches in the other side's time."""
        workers = sys.modules["multiprocessing"].active_children() if "multiprocessing" in sys.modules else []
        _signal([worker.pid for worker in workers], signal.SIGSTOP)
        fcntl.lockf(self._turn, fcntl.LOCK_UN)
        self._take()
        _signal([worker.pid for worker in workers], signal.SIGCONT)

    def _take(self):
        # type: () -> None
        """Whoever waits for the turn holds the queue, so the side that just gave way cannot take it back."""
        for lock in (self._queue, self._turn):
            _lock(lock)
        fcntl.lockf(self._queue, fcntl.LOCK_UN)

    def _open(self, name):
        # type: (str) -> int
        return os.open(os.path.join(self._folder, name), os.O_RDWR | os.O_CREAT)


def _lock(descriptor):
    # type: (int) -> None
    while True:
        try:
            return fcntl.lockf(descriptor, fcntl.LOCK_EX)
        except (IOError, OSError) as error:  # noqa: B014
            if error.errno != errno.EINTR:  # Python 2 does not try again by itself
                raise


def _signal(processes, number):
    # type: (Sequence[int], int) -> None
    for process in processes:
        try:
            os.kill(process, number)
        except OSError:
            pass
