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


class State(object):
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
    return State.timed and (os.getpid(), _thread()) == _OWNER


def switch(phase):
    # type: (str) -> None
    now = settled()
    State.seconds[State.phase] = State.seconds.get(State.phase, 0.0) + now - State.since
    State.phase, State.since = phase, now


def begin_lap(phase):
    # type: (str) -> None
    switch(phase)
    if State.turns is None or State.since - State.turn_began > TURN_SECONDS or len(State.laps) > MOST_LAPS:
        _wait_for_turn()
    State.seconds = {}
    State.laps.append([phase, sites.user_site(), State.seconds])
    for callback in list(State.on_lap):
        callback()


def count_step():
    # type: () -> None
    State.steps += 1
    if State.steps == SETTINGS["steps"]:
        log.stop()


def _wait_for_turn():
    # type: () -> None
    timing = SETTINGS["timing"]
    if State.turns is None:
        State.turns = Turns(timing["turns"], timing["side"])
        State.timed = State.turns.claim()
        if State.timed:
            State.turns.join(timing["sides"])
    else:
        State.worked += State.since - State.turn_began
        if len(State.laps) > (FEWEST_LAPS if State.worked > timing["seconds"] else MOST_LAPS):
            State.extras["cut"] = True
            log.stop()
        State.turns.give_way()
    CLOCK.skipped += CLOCK.now() - State.since
    State.turn_began = State.since


def finish():
    # type: () -> None
    if not is_timed():
        return
    switch("other")
    State.timed = False
    found = dict(State.extras, laps=State.laps, began=_BEGAN)
    found["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if "torch" in sys.modules:
        found["threads"] = sys.modules["torch"].get_num_threads()
    if cuda_in_use():
        found["device_memory"] = getattr(sys.modules["torch.cuda"], "max_memory_allocated", int)()
    with open(os.path.join(SETTINGS["out"], "{0}.timing".format(os.getpid())), "w") as stream:
        json.dump(found, stream)
