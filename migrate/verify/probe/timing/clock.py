"""A clock that stands still while this thread waits for a core, or for its turn."""

from __future__ import absolute_import, division

import os
import sys
import timeit

_wall = timeit.default_timer


class Clock(object):
    def __init__(self):
        # type: () -> None
        self.skipped = 0.0
        try:
            self._statistics = os.open("/proc/self/schedstat", os.O_RDONLY)
        except OSError:
            self._statistics = -1

    def now(self):
        # type: () -> float
        queued = self._queued()
        while True:
            wall, before, queued = _wall(), queued, self._queued()
            if queued == before:  # or we lost the core between the two readings
                return wall - queued - self.skipped

    def _queued(self):
        # type: () -> float
        """Linux counts how long a thread was ready to run while others had the cores."""
        if self._statistics < 0:
            return 0.0
        return int(_read_start(self._statistics).split()[1]) / 1e9


def _read_start(descriptor):
    # type: (int) -> bytes
    if hasattr(os, "pread"):  # one call, as the sampler's signal may come between two
        return os.pread(descriptor, 64, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return os.read(descriptor, 64)


def cuda_in_use():
    # type: () -> bool
    return bool(getattr(sys.modules.get("torch.cuda"), "_initialized", False))


def settled():
    # type: () -> float
    """The time once the device has done all that it was asked to."""
    if cuda_in_use():
        sys.modules["torch.cuda"].synchronize()
    return CLOCK.now()


CLOCK = Clock()
