"""Charge time to the user's innermost running line, and to the image transform that runs under it."""

from __future__ import absolute_import

import sys

from .. import log, sites
from .clock import settled
from .laps import LapState

MYPY = False
if MYPY:
    from typing import Any

_places = []  # type: list[tuple[str, int, str | None]]
_costs = {}  # type: dict[tuple[int, tuple[str, int, str | None], str], float]
_last = [0.0]


def install():
    # type: () -> None
    LapState.on_lap.append(_start)
    log.at_exit(_finish)


def _start():
    # type: () -> None
    """Begin with the work, in the frames that are running by then."""
    LapState.on_lap.remove(_start)
    frame = sys._getframe(1)  # type: Any
    while frame is not None:
        path = sites.user_path(frame.f_code.co_filename)
        if path is not None:
            _places.insert(0, (path, frame.f_lineno, None))
            frame.f_trace = _in_user_code
        frame = frame.f_back
    _last[0] = settled()
    sys.settrace(_called)


def _charge():
    # type: () -> None
    now = settled()
    if _places:
        key = len(LapState.laps) - 1, _places[-1], LapState.phase
        _costs[key] = _costs.get(key, 0.0) + now - _last[0]
    _last[0] = now


def _called(frame, event, argument):
    # type: (Any, str, Any) -> Any
    code = frame.f_code
    path = sites.user_path(code.co_filename)
    if path is not None:
        _charge()
        _places.append((path, frame.f_lineno, None))
        return _in_user_code
    if code.co_name == "switch" and frame.f_globals.get("LapState") is LapState:
        _charge()
    elif code.co_name in ("__call__", "forward") and _places and "torchvision/transforms" in code.co_filename:
        _charge()
        _places.append(_places[-1][:2] + (type(frame.f_locals.get("self")).__name__,))
        return _in_transform
    return None


def _in_user_code(frame, event, argument):
    # type: (Any, str, Any) -> Any
    _charge()
    if event == "return":
        del _places[-1:]
    elif event == "line" and _places:
        _places[-1] = _places[-1][0], frame.f_lineno, None
    return _in_user_code


def _in_transform(frame, event, argument):
    # type: (Any, str, Any) -> Any
    if event == "return":
        _charge()
        del _places[-1:]
    return _in_transform


def _finish():
    # type: () -> None
    sys.settrace(None)
    LapState.extras["lines"] = [(lap,) + place + (phase, cost) for (lap, place, phase), cost in _costs.items()]
