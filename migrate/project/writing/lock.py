"""Let one run at a time change a folder and all that is below it.

A run holds a claim: a lock file in the user's cache, beside a file with the folder's name. So nothing is left in the
project, and the system frees the claim of a run that was killed.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import cache_home
from migrate.project.writing.journal import digest

PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 0.1


@contextlib.contextmanager
def locked(folder: Path, progress: Progress) -> Iterator[None]:
    """Waits for a run on this folder, or on one above or below it.

    With no cache folder to write to, it goes ahead: the later of two runs then finds its files changed, and stops.
    """
    with contextlib.ExitStack() as held:
        deadline, told = time.monotonic() + PATIENCE_SECONDS, False
        while rival := _claim(folder, held):
            if time.monotonic() > deadline:
                raise UsageError(f"{rival}: another `apply` or `undo` is at work here; try again when it has ended")
            if not told:
                progress(f"waiting for another `apply` or `undo` in {rival}")
            told = True
            time.sleep(_POLL_SECONDS)
        yield


def _claim(folder: Path, held: contextlib.ExitStack) -> Path | None:
    """Returns the folder of a run that is in the way."""
    try:
        # A Python without system locks takes any lock file for a held lock, so it must not see the others' files.
        home = cache_home() / "locks" / FileLock.__name__
        home.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(home / "claiming.lock", timeout=PATIENCE_SECONDS):
            (home / ".gitignore").write_bytes(b"*\n")  # CI often keeps its cache inside the checkout
            if rival := next((other for other in _claimed(home) if _overlap(folder, other)), None):
                return rival
            claim = home / f"{digest(os.fsencode(folder))[:32]}.folder"
            claim.write_bytes(os.fsencode(folder))
            held.enter_context(_lock(claim))
    except Timeout:
        return folder
    except (OSError, RuntimeError):  # the second if there is no home folder
        pass
    return None


def _lock(claim: Path) -> BaseFileLock:
    return FileLock(claim.with_suffix(".lock"), timeout=0)


def _claimed(home: Path) -> Iterator[Path]:
    """The folders of the runs at work. The claims of those that have ended are removed."""
    for claim in list(home.glob("*.folder")):
        try:
            with _lock(claim):
                claim.unlink()
            claim.with_suffix(".lock").unlink(missing_ok=True)
        except Timeout:
            yield Path(os.fsdecode(claim.read_bytes()))


def _overlap(one: Path, other: Path) -> bool:
    """Case does not count, as on most laptops."""
    return all(mine.casefold() == theirs.casefold() for mine, theirs in zip(one.parts, other.parts))
