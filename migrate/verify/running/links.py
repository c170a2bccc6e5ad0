"""Data that the project only links to. It is never copied: where no mount shows it, a scratch copy links to it too.

The probe turns such a link into a file of the copy before Python writes to it. The kernel, if it can, refuses any
other write.
"""

import os
from collections.abc import Mapping

from migrate.verify.running.keeper import can_protect
from migrate.words import count, some

Stamp = tuple[int, int] | None


def stamp(path: str) -> Stamp:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns


def link_notes(linked: Mapping[str, Stamp], went_well: bool) -> list[str]:
    """`linked` has the user's files, as they were before any run."""
    if not linked:
        return []
    which = f"{count(len(linked), 'linked file')} ({some(list(linked), 2)})"
    notes = []
    if not can_protect():
        notes.append(
            f"The runs used your own {which}. Python's writes to them stay in the scratch copy, but on this system a"
            " write by the shell or by compiled code would reach yours."
        )
    elif not went_well:
        notes.append(
            f"To protect {which}, the shell and compiled code could not write to them, and no program could write a"
            " new file in the folders above them. That may explain a 'Permission denied'."
        )
    if changed := [path for path, before in linked.items() if stamp(path) != before]:
        notes.append(f"These files of yours changed during the runs: {some(changed, 10)}.")
    return notes
