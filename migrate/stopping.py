"""Let SIGTERM and SIGHUP unwind the program as Ctrl-C does, and keep all three from cutting a clean-up short."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


def stop_behind(error: BaseException | None) -> Stopped | None:
    """A clean-up can fail in turn, as on a terminal that has gone."""
    while error is not None and not isinstance(error, Stopped):
        error = error.__context__
    return error


@contextlib.contextmanager
def _handled(handler: Callable[[int, Any], None]) -> Iterator[dict[int, Any]]:
    """Yields the usual handlers. What is ignored, as under `nohup`, stays so. Only the main thread gets signals."""
    numbers: Iterable[int] = SIGNALS if threading.current_thread() is threading.main_thread() else ()
    usual = {number: old for number in numbers if (old := signal.getsignal(number)) not in (signal.SIG_IGN, None)}
    try:
        for number in usual:
            signal.signal(number, handler)
        yield usual
    finally:
        for number, old in usual.items():
            signal.signal(number, old)


def stop(number: int, _frame: Any) -> None:
    """`timeout` and a closing terminal send their signal twice, so one that comes during the unwinding is dropped."""
    if stop_behind(sys.exception()):
        return
    try:
        raise Stopped(number)
    finally:
        _end_children()


def _end_children() -> None:
    """First of all, so that none goes on writing into a folder that is being removed."""
    with contextlib.suppress(Exception):
        import psutil

        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.terminate()


def stoppable() -> contextlib.AbstractContextManager[object]:
    """Inside, a signal ends the child processes and raises `Stopped`."""
    return _handled(stop)


@contextlib.contextmanager
def undisturbed() -> Iterator[Callable[[], None]]:
    """Signals wait for the end of the block. It gets a function to call wherever an exception would do no harm."""
    waiting: list[int] = []

    def admit() -> None:
        while waiting and callable(handler := usual[waiting[0]]):
            handler(waiting.pop(0), None)

    try:
        with _handled(lambda number, _frame: waiting.append(number)) as usual:
            yield admit
    finally:
        for number in waiting:
            signal.raise_signal(number)


@contextlib.contextmanager
def temporary_folder(inside: Path | None = None, prefix: str = "torch-migrate-") -> Iterator[Path]:
    """It is removed whole, even if a signal comes just then."""
    import tempfile

    folder = tempfile.TemporaryDirectory(prefix=prefix, dir=inside, ignore_cleanup_errors=True)
    try:
        yield Path(folder.name).resolve()
    finally:
        with undisturbed():
            folder.cleanup()
