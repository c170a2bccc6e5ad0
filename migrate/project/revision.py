"""A past revision, as an overlay on the working tree."""

import os
from pathlib import Path

from migrate.errors import UsageError
from migrate.project.record.storage import NAME as RECORD
from migrate.project.repository import LINK, SUBMODULE, Repository, split_names
from migrate.project.tree import Overlay


def overlay_of(root: Path, rev: str) -> Overlay:
    """What turns the files under `root` into those of `rev`. Untracked files stay, as in `git checkout`."""
    repository = Repository.open(root)
    if repository.bare:
        raise UsageError(f"{root}: a bare repository has no files to compare with {rev}")
    commit, prefix = repository.required_commit(rev), repository.prefix
    entries = repository.entries(commit)
    # This also lists files that were merely touched, so contents decide.
    suspects = split_names(repository.run("diff-index", "--name-only", "-z", commit, "--", prefix or "."))
    blobs = repository.blobs(entries[path].id for path in suspects if path in entries)
    overlay: dict[str, bytes | None] = {}
    for path in [*suspects, *({prefix + RECORD} - entries.keys())]:
        file, entry = repository.top / path, entries.get(path)
        if entry is None:
            if file.is_file() or file.is_symlink():
                overlay[path] = None
        elif entry.mode != SUBMODULE and entry.id not in blobs:
            raise UsageError(f"{file}: this partial clone lacks the file's content at {rev}")
        elif entry.mode == LINK:
            if not file.is_symlink() or os.readlink(os.fsencode(file)) != blobs[entry.id]:
                raise UsageError(
                    f"{file}: the link has changed since {rev}; check that revision out, and give it as PATH"
                )
        elif entry.mode != SUBMODULE and (now := file.read_bytes() if file.is_file() else None) != blobs[entry.id]:
            as_checked_out = repository.run("cat-file", "--filters", f"--path={path}", entry.id)
            if as_checked_out != now:
                overlay[path] = as_checked_out
    return {path.removeprefix(prefix): content for path, content in overlay.items()}
