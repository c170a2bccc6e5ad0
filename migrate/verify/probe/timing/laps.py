"""Keep the time in laps. One begins with each batch, forward pass, backward pass and optimizer step."""

from __future__ import absolute_import, division

import json
import os
import resource
import sys
import threading
import time

from .. import log, sites
from ..settings import SETTINGS
from .clock import CLOCK, cuda_in_use, settled
from .turns import Turns

MYPY = False
if MYPY:
    from typing import Any, Callable

TURN_SECONDS = 0.02
FEWEST_LAPS, MOST_LAPS = 24, 50000

_thread = getattr(threading, "get_ident", None) or threading._get_ident  # type: ignore[attr-defined]
_OWNER = os.getpid(), _thread()
_BEGAN = time.time()


class LapState(object):
    phase = "other"
    since = CLOCK.now()
    seconds = {}  # type: dict[str, float]
    laps = [["start", None, seconds]]  # type: list[list[Any]]
    turns = None  # type: Turns | None
    turn_began = worked = 0.0
    steps = 0
    timed = True
    extras = {}  # type: dict[str, Any]
    on_lap = []  # type: list[Callable[[], None]]


def is_timed():
    # type: () -> bool
    return LapState.timed and (os.getpid(), _thread()) == _OWNER


def switch(phase):
    # type: (str) -> None
    now = settled()
    LapState.seconds[LapState.phase] = LapState.seconds.get(LapState.phase, 0.0) + now - LapState.since
    LapState.phase, LapState.since = phase, now


def begin_lap(phase):
    # type: (str) -> None
    switch(phase)
    if LapState.turns is None or LapState.since - LapState.turn_began > TURN_SECONDS or len(LapState.laps) > MOST_LAPS:
        _wait_for_turn()
    LapState.seconds = {}
    LapState.laps.append([phase, sites.user_site(), LapState.seconds])
    for callback in list(LapState.on_lap):
        callback()


def count_step():
    # type: () -> None
    LapState.steps += 1
    if LapState.steps == SETTINGS["steps"]:
        log.stop()


def _wait_for_turn():
    # type: () -> None
    timing = SETTINGS["timing"]
    if LapState.turns is None:
        LapState.turns = Turns(timing["turns"], timing["side"])
        LapState.timed = LapState.turns.claim()
        if LapState.timed:
            LapState.turns.join(timing["sides"])
    else:
        LapState.worked += LapState.since - LapState.turn_began
        if len(LapState.laps) > (FEWEST_LAPS if LapState.worked > timing["seconds"] else MOST_LAPS):
            LapState.extras["cut"] = True
            log.stop()
        LapState.turns.give_way()
    CLOCK.skipped += CLOCK.now() - LapState.since
    LapState.turn_began = LapState.since


def finish():
    # type: () -> None
    if not is_timed():
        return
    switch("other")
    LapState.timed = False
    found = dict(LapState.extras, laps=LapState.laps, began=_BEGAN)
    found["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if "torch" in sys.modules:
        found["threads"] = sys.modules["torch"].get_num_threads()
    if cuda_in_use():
        found["device_memory"] = getattr(sys.modules["torch.cuda"], "max_memory_allocated", int)()
    with open(os.path.join(SETTINGS["out"], "{0}.timing".format(os.getpid())), "w") as stream:
        json.dump(found, stream)
