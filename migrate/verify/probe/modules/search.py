"""Find arguments with which a class of the original can be built and called: a best-first search, led by errors."""

from __future__ import absolute_import

import heapq
import itertools
import linecache
import os
import re
import sys

from .. import sites
from ..settings import SETTINGS
from . import guesses, layers, limits
from .repairs import repairs
from .slots import Slots
from .specs import OMIT, is_sensible
from .subject import Unusable, failure_site, is_real, tensors_in

MYPY = False
if MYPY:
    from typing import Any, Iterator

    from .repairs import State
    from .subject import Subject

MAX_FRUITLESS_ATTEMPTS = 500
_UNSET = re.compile(r"name '(\w+)' is not defined|the options have no '(\w+)'")


class Progress(object):
    """How far an attempt gets: the number of different lines of the project that it runs."""

    def __init__(self):
        # type: () -> None
        self.lines = set()  # type: set[tuple[str, int]]

    def __call__(self, frame, event, argument):
        # type: (Any, str, Any) -> Any
        if event == "line":
            self.lines.add((frame.f_code.co_filename, frame.f_lineno))
        return self if sites.user_path(frame.f_code.co_filename) else None


class Search(object):
    def __init__(self, subject, hints, stop):
        # type: (Subject, dict[str, Any], Any) -> None
        """`stop(error)` says whether no choice of arguments can cure an error."""
        self.subject, self.hints, self.stop = subject, hints, stop
        self.slots = Slots(subject, hints)
        self.lines = set()  # type: set[Any]
        """Those that the latest attempt ran."""
        self.queue = []  # type: list[tuple[float, int, tuple[int, int], State]]
        self.seen = set()  # type: set[Any]
        self.order = itertools.count()
        self.built = (None, None, set())  # type: tuple[Any, Any, set[Any]]

    def run(self, seconds):
        # type: (float) -> dict[str, Any]
        """The recipe. Raises Unusable with the error of the attempt that came furthest."""
        for rank, state in enumerate(self.slots.starts()):
            self._offer(0.7 * rank, (0, 0), state)
        deadline, furthest = limits.cpu_seconds() + seconds, ((-1, 0), "")
        fruitless = 0
        while self.queue and fruitless < MAX_FRUITLESS_ATTEMPTS and limits.cpu_seconds() < deadline:
            cost, _, before, state = heapq.heappop(self.queue)
            reached, error, site = self._attempt(state)
            if error is None:
                return self.slots.recipe(self._switched_on(state, limits.cpu_seconds() + seconds / 2))
            if self.stop(error):
                raise error
            fruitless += 1
            if reached > furthest[0]:
                furthest, fruitless = (reached, describe(error, site)), 0
            # Getting further earns a fresh start; anything else is only followed when nothing better is left.
            cost = min(cost, 0) - 1.5 if reached > before else cost + (0.3 if reached == before else 3)
            for extra, change in self._changes(state, error, site):
                self._offer(cost + extra, reached, dict(list(state.items()) + list(change.items())))
        raise Unusable("no arguments found; the best attempt ended in " + furthest[1])

    def _offer(self, cost, reached, state):
        # type: (float, tuple[int, int], State) -> None
        state = self.slots.completed(state)
        key = frozenset(state.items())
        if key not in self.seen and all(is_sensible(spec) for spec in state.values()):
            self.seen.add(key)
            heapq.heappush(self.queue, (cost, next(self.order), reached, state))

    def _changes(self, state, error, site):
        # type: (State, BaseException, Any) -> Iterator[tuple[float, State]]
        unset = _UNSET.search(str(error))
        if unset:
            slot = ("globals", unset.group(1)) if unset.group(1) else ("config", unset.group(2))
            if slot[0] == "globals" and slot[1] not in self.hints["globals"]:
                return
            if slot not in state:
                for rank, spec in enumerate(self.slots.options(slot)[:3]):
                    yield rank - 1.0, {slot: spec}
                return
        for repair in repairs(state, error):
            yield repair
        words = (
            set(re.findall(r"\w+", linecache.getline(os.path.join(SETTINGS["root"], site[0]), site[1])))
            if site
            else set()
        )
        building = self.built[1] is None
        for slot, spec in sorted(state.items()):
            if building and slot[0].startswith("call"):
                continue
            cost = 1.0 if slot[1] in words else 1.6 if building or slot[0] == "call" else 3.0
            for rank, option in enumerate(self.slots.options(slot)):
                yield cost + 0.25 * rank + 2 * (spec == OMIT), {slot: option}

    def _switched_on(self, state, deadline):
        # type: (State, float) -> State
        """Take each other value that runs more lines and loses none. A rate of 0 switches off what no line shows."""
        lines = self.lines
        for slot, spec in self.slots.livelier(state):
            if limits.cpu_seconds() > deadline:
                break
            other = dict(state)
            other[slot] = spec
            if self._attempt(other)[1] is None and (self.lines > lines or self.lines == lines and spec == guesses.RATE):
                state, lines = other, self.lines
        return state

    def _attempt(self, state):
        # type: (State) -> tuple[tuple[int, int], BaseException | None, Any]
        recipe, progress = self.slots.recipe(state), Progress()
        key = recipe["init"], recipe["globals"]
        try:
            self.subject.names_for(recipe)  # loading a file is no progress
            sys.settrace(progress)
            if self.built[0] != key or self.built[1] is None or self.subject.is_function:
                self.built = key, None, set()
                self.built = key, self.subject.build(recipe), set(progress.lines)
                if not self.subject.is_function:
                    layers.watch(self.built[1])
            _check(self.subject.call(self.built[1], recipe, 0))
        except (Exception, SystemExit) as error:
            sys.settrace(None)
            return (len(progress.lines | self.built[2]), _instruction()), error, failure_site()
        finally:
            sys.settrace(None)
        self.lines = progress.lines | self.built[2]
        return (0, 0), None, None


def _instruction():
    # type: () -> int
    """How far into its innermost frame of the project the exception being handled came."""
    found, traceback = 0, sys.exc_info()[2]
    while traceback:
        if sites.user_path(traceback.tb_frame.f_code.co_filename):
            found = traceback.tb_lasti
        traceback = traceback.tb_next
    return found


def _check(result):
    # type: (Any) -> None
    tensors = [tensor for tensor in tensors_in(result) if tensor.numel()]
    if not tensors:
        raise ValueError("forward returned no tensor")
    if any(is_real(tensor) and (tensor.data != tensor.data).any() for tensor in tensors):
        raise ValueError("forward returned NaN")


def describe(error, site):
    # type: (BaseException, Any) -> str
    message = " ".join(str(error).split())[:200]
    kind = "" if isinstance(error, (Unusable, layers.Mismatch, limits.Exceeded)) else type(error).__name__ + ": "
    return kind + message + (" ({}:{})".format(*site) if site else "")
