"""Send events to the verifier: one file of pickled dicts for each process."""

from __future__ import absolute_import

import errno
import itertools
import os
import pickle
import sys

from .settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

_dumps = (__import__("cPickle") if sys.version_info[0] == 2 else pickle).dumps


class State(object):
    name = ""  # of this process: the same on both sides
    descriptor = None  # type: int | None
    pid = os.getpid()
    forks = 0
    step = 0  # training steps completed
    muted = False  # loader workers run ahead by chance amounts, so what they compute is seen in the batches
    notes = set()  # type: set[str]


def process_name():
    # type: () -> str
    """The script's name, and how many processes ran it before."""
    if not State.name:
        script = os.path.basename((getattr(sys, "argv", None) or ["python"])[0])
        script = "".join(letter for letter in script if letter.isalnum() or letter in "._") or "python"
        for number in itertools.count():
            try:
                os.mkdir(os.path.join(SETTINGS["out"], "{0}#{1}".format(script, number)))
            except OSError as error:
                if error.errno != errno.EEXIST:
                    raise
            else:
                State.name = "{0}#{1}".format(script, number)
                break
    return State.name


def fork(native):
    # type: (Any) -> int
    """Around `os.fork`: a child is named after its place among its siblings."""
    name = process_name()
    # Python 2 forks for every subprocess.
    State.forks += sys._getframe(3).f_globals.get("__name__") != "subprocess"
    pid = native()  # type: int
    if pid == 0:
        State.name, State.forks = "{0}+{1}".format(name, State.forks), 0
        State.descriptor, State.pid = None, os.getpid()
    return pid


def emit(kind, **fields):
    # type: (str, **Any) -> None
    """Fields are plain data. They are written at once, so that a crash loses nothing."""
    if State.descriptor is None:
        path = os.path.join(SETTINGS["out"], process_name() + ".events")
        State.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    fields["kind"], fields["step"] = kind, State.step
    os.write(State.descriptor, _dumps(fields, 2))


def note(text):
    # type: (str) -> None
    """Add a sentence to the report, once."""
    if text not in State.notes:
        State.notes.add(text)
        emit("note", text=text)
