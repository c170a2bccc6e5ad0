"""Process pools whose workers clean up when they are stopped, and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from migrate.stopping import SIGNALS, Stopped, stop

R = TypeVar("R")

_GRACE_SECONDS = 2
"""For an idle worker to be dismissed by its pool."""
_MOST_ON_WINDOWS = 61


def process_pool(
    size: int, method: str | None = None, prepare: Callable[[], None] | None = None
) -> ProcessPoolExecutor:
    """Submit work to it through `as_worker`."""
    settings = multiprocessing.get_context(method), _tie_to_parent, (prepare,)
    if not hasattr(signal, "SIGHUP"):
        return ProcessPoolExecutor(min(size, _MOST_ON_WINDOWS), *settings)
    # Python's resource tracker may start here. It inherits the mask, and so outlasts a hang-up as it does SIGTERM.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    try:
        return ProcessPoolExecutor(size, *settings)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


class _Worker:
    """The state of this process, if it belongs to a pool."""

    busy = False
    stopped_by = 0


def _tie_to_parent(prepare: Callable[[], None] | None) -> None:
    """Leave Ctrl-C to the parent, and end with the parent, however that ends."""

    def on_signal(number: int, frame: Any) -> None:
        _Worker.stopped_by = number
        if _Worker.busy:
            stop(number, frame)
        else:  # to die in the middle of sending a result would leave the pool waiting for the rest
            timer = threading.Timer(_GRACE_SECONDS, os._exit, [128 + number])
            timer.daemon = True
            timer.start()

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    for number in SIGNALS:
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, (lambda *_: None) if number == signal.SIGINT else on_signal)
    threading.Thread(target=watch, daemon=True).start()
    if prepare:
        prepare()


def as_worker(work: Callable[..., R], *arguments: Any) -> R:
    """Do one item in a pool's worker. If it is stopped, it unwinds the work and then exits."""
    try:
        _Worker.busy = True
        if _Worker.stopped_by:
            raise Stopped(_Worker.stopped_by)
        return work(*arguments)
    finally:
        _Worker.busy = False
        if _Worker.stopped_by:
            os._exit(128 + _Worker.stopped_by)
