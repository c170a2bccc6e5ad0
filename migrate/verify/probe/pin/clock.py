"""A virtual clock for the user's code, so that what it derives from the time is the same on both sides."""

from __future__ import absolute_import, division

import datetime
import functools
import gc
import time

from .. import hooks, sites
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

START = 2e9
# The twin's clock runs faster, and its calendar shows another day and hour, which tells what depends on them.
LATER = 35555555.5 if SETTINGS["twin"] else 0
TICK = 0.0173 * (37.3 if SETTINGS["twin"] else 1)
_elapsed = [0.0]


def install():
    # type: () -> None
    for name in ("time", "perf_counter", "monotonic", "process_time", "clock"):
        start = START if name == "time" else 1.0
        hooks.wrap(time, name, functools.partial(_read, start, False))
        hooks.wrap(time, name + "_ns", functools.partial(_read, start, True))
    hooks.wrap(time, "sleep", _sleep)
    for name in ("localtime", "gmtime", "ctime"):
        hooks.wrap(time, name, _of_now)
    hooks.wrap(time, "asctime", functools.partial(_of_today, 0))
    hooks.wrap(time, "strftime", functools.partial(_of_today, 1))
    _patch_dates()


def _now():
    # type: () -> float
    return time.time() + (0 if sites.calling_module() else LATER)


def _of_now(native, seconds=None):
    # type: (Any, Any) -> Any
    return native(_now() if seconds is None else seconds)


def _of_today(position, native, *args):
    # type: (int, Any, *Any) -> Any
    return native(*(args + (time.localtime(),) if len(args) == position else args))


def _patch_dates():
    # type: () -> None
    """The class takes no attributes, and a subclass in its place would break pickles and compiled code."""

    def now(kind, tz=None):
        # type: (Any, Any) -> Any
        return kind.fromtimestamp(_now(), tz)

    try:
        import ctypes

        forget_methods = ctypes.pythonapi.PyType_Modified
    except (ImportError, AttributeError):
        return
    gc.get_referents(vars(datetime.datetime))[0]["now"] = classmethod(now)
    forget_methods(ctypes.py_object(datetime.datetime))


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
