"""Sample how much of the time goes to the era layer. Every side is sampled, so that all pay for it alike."""

from __future__ import absolute_import

import os
import signal

from .. import log, sites
from .clock import CLOCK
from .laps import LapState

MYPY = False
if MYPY:
    from typing import Any

PERIOD = 0.001
PROMPT = 0.0001
"""A signal waits for the running native call to end. One that comes later than this met real work."""

_LAYER = sites.PROBE + "emulation" + os.sep
_armed = [0.0]


def install():
    # type: () -> None
    LapState.on_lap.append(_start)
    log.at_exit(lambda: signal.signal(signal.SIGALRM, signal.SIG_IGN))  # type: ignore[arg-type]


def _start():
    # type: () -> None
    LapState.on_lap.remove(_start)
    signal.signal(signal.SIGALRM, _sample)
    _arm(CLOCK.now())


def _arm(now):
    # type: (float) -> None
    _armed[0] = now
    signal.setitimer(signal.ITIMER_REAL, PERIOD)


def _sample(number, frame):
    # type: (int, Any) -> None
    now = CLOCK.now()
    passed = now - _armed[0]
    if frame is not None and passed > 0 and LapState.phase != "startup" and frame.f_code.co_filename.startswith(_LAYER):
        key = "layer " + LapState.phase if passed < PERIOD + PROMPT else "under layer"
        LapState.seconds[key] = LapState.seconds.get(key, 0.0) + passed
    _arm(now)
