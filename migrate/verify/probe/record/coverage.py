"""Report which of the edited lines run. Tracing covers only code that still has such a line."""

from __future__ import absolute_import

import dis
import sys
import threading

from .. import log, sites
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

_waiting = {}  # type: dict[str, dict[int, list[int]]]
_by_filename = {}  # type: dict[str, dict[int, list[int]] | None]
_lines_of = {}  # type: dict[tuple[str, Any], set[int | None]]


def install():
    # type: () -> None
    for path, groups in SETTINGS["lines"].items():
        key = path if isinstance(path, str) else path.encode("utf-8")
        _waiting[key] = {line: group for group in groups for line in group}
    threading.settrace(_on_call)
    sys.settrace(_on_call)
    log.at_exit(_check_tracer)


def _on_call(frame, event, argument):
    # type: (Any, str, Any) -> Any
    try:
        waiting = _by_filename[frame.f_code.co_filename]
    except KeyError:
        filename = frame.f_code.co_filename
        waiting = _by_filename[filename] = _waiting.get(sites.user_path(filename) or "")
    if not waiting:
        return None
    key = frame.f_code.co_filename, frame.f_code
    if key not in _lines_of:
        _lines_of[key] = {line for _, line in dis.findlinestarts(frame.f_code)}
    return None if _lines_of[key].isdisjoint(waiting) else _on_line


def _on_line(frame, event, argument):
    # type: (Any, str, Any) -> Any
    waiting = _by_filename[frame.f_code.co_filename]
    if event == "line" and waiting and frame.f_lineno in waiting:
        group = waiting[frame.f_lineno]
        log.emit("ran", path=sites.user_path(frame.f_code.co_filename), lines=group)
        for line in group:
            waiting.pop(line, None)
        if not any(_waiting.values()):
            sys.settrace(None)
    return _on_line


def _check_tracer():
    # type: () -> None
    if any(_waiting.values()) and sys.gettrace() is not _on_call:
        log.note("The program installs a tracer of its own, so edits listed as never run may have run.")
    sys.settrace(None)
