"""Replace files that an editor may be saving at the same moment.

A check before a write always leaves a gap. So the file that is displaced is held under a temporary name, and looked
at afterwards. If it was edited, it goes back; and it is deleted only if it holds nothing that is unknown.
"""

import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from migrate.project.writing.atomic import name_beside, remove, write_beside

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
"""Linux's values. The second is also that of RENAME_SWAP on macOS."""


class NotSwapped(Exception):
    """The message names the file and the cause."""


def content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


@dataclass
class Swap:
    """One file's change from `old` to `new`, where None is no file."""

    path: Path
    old: bytes | None
    new: bytes | None
    like: Path | None = None
    """Says who may use a file that does not exist yet."""
    old_is_precious: bool = False
    """There is no other copy of it."""
    done: bool = False
    _spare: Path | None = None
    """What is not in place: first the new file, then the displaced one."""

    def stage(self) -> None:
        if self.new is not None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._spare = write_beside(self.path.resolve(), self.new, self.like if self.old is None else None)

    def make(self) -> None:
        with contextlib.suppress(FileExistsError, FileNotFoundError):
            self._trade(self.old)
        self.check()

    def check(self) -> None:
        if not self.done or (self._spare and content(self._spare)) != self.old:
            raise NotSwapped(f"{self.path}: another program changed this file meanwhile")

    def take_back(self) -> None:
        """A file that was saved over the new one stays, and so `done` stays true."""
        if self.done:
            with contextlib.suppress(OSError):
                self._trade(self.new)

    def release(self) -> Path | None:
        """Delete the temporary file. If it holds somebody's work, return it instead."""
        if self._spare:
            with contextlib.suppress(OSError):
                if content(self._spare) in (self.new, None if self.old_is_precious else self.old):
                    remove(self._spare)
        return self._spare if self._spare and os.path.lexists(self._spare) else None

    def _trade(self, expected: bytes | None) -> None:
        if content(path := self.path.resolve()) == expected:
            self._spare = _put(self._spare, path, expected is not None)
            self.done = not self.done


def swap_all(swaps: Sequence[Swap], admit_signals: Callable[[], None]) -> None:
    """The slow part, which can fail for lack of space, is over before the first file changes.

    The last pass finds what a program wrote through a handle that it had opened before its file was displaced.
    """
    for step in (Swap.stage, Swap.make, Swap.check):
        for swap in swaps:
            admit_signals()
            try:
                step(swap)
            except OSError as error:
                raise NotSwapped(f"{swap.path}: cannot write: {error.strerror}") from None


def _put(spare: Path | None, path: Path, occupied: bool) -> Path | None:
    """Move `spare` to `path`, and return where the file that was there is now."""
    displaced = name_beside(path)
    if spare is None:
        os.replace(path, displaced)
        return displaced
    if not occupied:
        if _link(spare, path):
            with contextlib.suppress(OSError):
                remove(spare)
        else:
            os.rename(spare, path)
        return None
    if _exchanger()(os.fsencode(spare), os.fsencode(path)) == 0:
        return spare
    if not _link(path, displaced):
        displaced = write_beside(path, path.read_bytes())
    try:
        os.replace(spare, path)
    except BaseException:
        remove(displaced)
        raise
    return displaced


def _link(source: Path, name: Path) -> bool:
    """Unlike a rename, it never overwrites. False on a file system that has no hard links."""
    try:
        os.link(source, name)
    except (FileExistsError, FileNotFoundError):
        raise
    except OSError:
        return False
    return True


@cache
def _exchanger() -> Callable[[bytes, bytes], int]:
    """The call that exchanges two names in one step, which `os` lacks. Network file systems refuse it."""
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import ctypes

        if sys.platform == "linux":
            renameat2 = ctypes.CDLL(None).renameat2
            return lambda one, other: renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE)
        if sys.platform == "darwin":
            renamex = ctypes.CDLL(None).renamex_np
            return lambda one, other: renamex(one, other, _RENAME_EXCHANGE)
    return lambda one, other: -1
