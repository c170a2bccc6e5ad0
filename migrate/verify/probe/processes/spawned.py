"""A process that multiprocessing spawns is named as one that it forks: after its place among its siblings."""

from __future__ import absolute_import

import sys

from .. import hooks, log
from ..record import endings

MYPY = False
if MYPY:
    from typing import Any

KEY = "torch-migrate"


def install(spawn):
    # type: (Any) -> None
    hooks.wrap(spawn, "get_preparation_data", _in_the_parent)
    hooks.wrap(spawn, "prepare", _in_the_child)


def _in_the_parent(native, name):
    # type: (Any, str) -> Any
    log.State.forks += name != "ignore"  # which is how a fork server asks for itself
    return dict(native(name), **{KEY: ("{0}+{1}".format(log.process_name(), log.State.forks), log.State.part)})


def _in_the_child(native, data):
    # type: (Any, Any) -> None
    if KEY in data:
        log.State.name, log.State.part = data[KEY]
        log.State.descriptor, log.State.forks = None, 0
    native(data)


def report_failures(spawn):
    # type: (Any) -> None
    """Torch's `spawn` catches what a child raises, and the parent raises only its text."""

    def run(native, function, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> Any
        def reporting(*args):
            # type: (*Any) -> Any
            try:
                return function(*args)
            except Exception:
                log.emit("error", **endings.describe_failure(sys.exc_info()))
                raise

        return native(reporting, *args, **kwargs)

    hooks.wrap(spawn, "_wrap", run)
