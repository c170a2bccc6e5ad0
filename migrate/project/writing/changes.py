"""Change a project's files, all or none, with a journal that can restore them."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from migrate.errors import UsageError
from migrate.project.writing.journal import Journal, is_record
from migrate.project.writing.swaps import NotSwapped, Swap, content, swap_all
from migrate.stopping import undisturbed
from migrate.words import some


def read(path: Path) -> bytes | None:
    try:
        return content(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot read: {error.strerror}") from None


def write_changes(root: Path, changes: Mapping[str, tuple[bytes | None, bytes]]) -> list[Path]:
    """`changes` has each file's expected content and its new one. Returns where any late edit was kept."""
    for name, (before, _) in changes.items():
        if read(root / name) != before:
            raise UsageError(f"{root / name}: the file changed while it was being migrated; nothing was written")
    swaps = {name: Swap(root / name, *changes[name]) for name in sorted(changes, key=is_record, reverse=True)}
    with undisturbed() as admit_signals:
        journal = None
        try:
            journal = Journal.begin(root)
            journal.fill(changes)
        except BaseException as error:
            with contextlib.suppress(OSError):
                if journal:
                    journal.narrow([])
            if not isinstance(error, OSError):
                raise
            raise UsageError(f"{root}: cannot write the undo folder: {error.strerror}; nothing was changed") from None
        return transact(journal, swaps, lambda: [name for name, swap in swaps.items() if swap.done], admit_signals)


def transact(
    journal: Journal, swaps: Mapping[str, Swap], undoable: Callable[[], Sequence[str] | None], admit: Callable[[], None]
) -> list[Path]:
    """Make the swaps, or take them back. Either way, the journal is left with the files that are then `undoable`.

    If that is None, the journal stays marked as unfinished. Returns where any displaced edits were kept.
    """
    failure = None
    try:
        swap_all(list(swaps.values()), admit)
    except BaseException as error:
        failure = error
        stuck = False
        for name, swap in reversed(list(swaps.items())):
            if not (stuck and is_record(name)):  # a port that stays must stay recorded
                swap.take_back()
            stuck |= swap.done
    kept = journal.keep({spare: swap.path for swap in swaps.values() if (spare := swap.release())})
    told = [f"an edit is kept as {place}" for place in kept]
    try:
        if (names := undoable()) is not None:
            journal.narrow(names)
    except OSError as error:
        told.append(f"{journal.folder}: cannot write: {error.strerror}; run `undo` once that is mended")
        failure = failure or UsageError("; ".join(told))
    if isinstance(failure, NotSwapped):
        stayed = some([name for name, swap in swaps.items() if swap.done and not is_record(name)], 10)
        outcome = f"the files were put back, but for {stayed}, already written" if stayed else "nothing was changed"
        raise UsageError("; ".join([str(failure), outcome, *told]))
    if failure:
        raise failure
    return kept
