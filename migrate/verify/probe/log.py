"""Send events to the verifier: one file of pickled dicts for each process."""

from __future__ import absolute_import

import errno
import os
import pickle
import sys
import time

from .settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any, Callable

dumps = (__import__("cPickle") if sys.version_info[0] == 2 else pickle).dumps
_real_time = time.time
_part_enders = []  # type: list[Callable[[], None]]
_process_enders = []  # type: list[Callable[[], None]]


class State(object):
    name = ""  # of this process: the same on both sides
    descriptor = None  # type: int | None
    part = ""  # the test that is running
    ended = False
    forks = 0
    step = 0  # training steps completed
    muted = False  # loader workers run ahead by chance amounts, so what they compute is seen in the batches
    before_stopping = None  # type: Any
    notes = set()  # type: set[str]


def process_name():
    # type: () -> str
    """The script's name, and how many processes ran it before."""
    if not State.name:
        script = os.path.basename((getattr(sys, "argv", None) or ["python"])[0])
        script = "".join(letter for letter in script if letter.isalnum() or letter in "._") or "python"
        State.name = _numbered(script)
    return State.name


def _numbered(stem):
    # type: (str) -> str
    number = 0
    while True:
        try:
            os.mkdir(os.path.join(SETTINGS["out"], "{0}#{1}".format(stem, number)))
            return "{0}#{1}".format(stem, number)
        except OSError as error:
            if error.errno != errno.EEXIST:
                raise
        number += 1


def rename(stem):
    # type: (str) -> None
    """The new name holds for all that this process has sent, and is handed on to its children."""
    name = _numbered(stem)
    emit("renamed", name=name)
    State.name, State.forks = name, 0


def fork(native):
    # type: (Any) -> int
    """Around `os.fork`: a child is named after its place among its siblings."""
    name = process_name()
    # Python 2 forks for every subprocess.
    State.forks += sys._getframe(3).f_globals.get("__name__") != "subprocess"
    pid = native()  # type: int
    if pid == 0:
        State.name, State.forks = "{0}+{1}".format(name, State.forks), 0
        State.descriptor = None
    return pid


def emit(kind, **fields):
    # type: (str, **Any) -> None
    """Fields are plain data. They are written at once, so that a crash loses nothing."""
    if State.descriptor is None:
        path = os.path.join(SETTINGS["out"], process_name() + ".events")
        State.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        emit("start", time=_real_time(), part=State.part)
    fields["kind"], fields["step"] = kind, State.step
    os.write(State.descriptor, dumps(fields, 2))


def note(text):
    # type: (str) -> None
    """Add a sentence to the report, once."""
    if text not in State.notes:
        State.notes.add(text)
        emit("note", text=text)


def once(kind):
    # type: (str) -> None
    if kind not in State.notes:
        State.notes.add(kind)
        emit(kind)


def at_end_of_part(callback):
    # type: (Callable[[], None]) -> None
    """Call back whenever a test, or the stretch around the tests, ends."""
    _part_enders.append(callback)


def at_exit(callback):
    # type: (Callable[[], None]) -> None
    _process_enders.append(callback)


def begin_part(name):
    # type: (str) -> None
    for callback in _part_enders:
        callback()
    State.part, State.step = name, 0
    emit("part", name=name)


def end_process():
    # type: () -> None
    if not State.ended:
        State.ended = True
        for callback in ([] if State.muted else _part_enders) + _process_enders:
            callback()
        emit("end")


def stop():
    # type: () -> None
    """End the whole run: it has made the steps asked for. A test runs to its end, as it has yet to assert."""
    if State.part:
        return
    end_process()
    if State.before_stopping:
        State.before_stopping()
    mark_stopped()
    os._exit(0)


def mark_stopped():
    # type: () -> None
    open(os.path.join(SETTINGS["out"], "stopped"), "w").close()
