"""A virtual clock for the user's code, so that what it derives from the time is the same on both sides."""

from __future__ import absolute_import, division

import functools
import time

from .. import hooks, sites
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

START = 2e9
# The twin's clock runs faster, which shows the verifier what depends on it.
TICK = 0.0173 * (37.3 if SETTINGS["twin"] else 1)
_elapsed = [0.0]


def install():
    # type: () -> None
    for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
        start = START if name == "time" else 1.0
        hooks.wrap(time, name, functools.partial(_read, start, False))
        hooks.wrap(time, name + "_ns", functools.partial(_read, start, True))
    hooks.wrap(time, "sleep", _sleep)


def _read(start, in_nanoseconds, native):
    # type: (float, bool, Any) -> Any
    if sites.calling_module():
        return native()
    now = start + _elapsed[0]
    _elapsed[0] += TICK
    return int(now * 1e9) if in_nanoseconds else now


def _sleep(native, seconds):
    # type: (Any, float) -> None
    native(seconds)
    if not sites.calling_module():
        _elapsed[0] += seconds
