"""Whether a person is working on a branch, in any worktree. These are the cases in which `git branch -f` refuses."""

import os
from pathlib import Path

from migrate.errors import UsageError
from migrate.project.repository import Repository

_REBASED = "is being rebased here; finish or abort the rebase"
_USES = {
    "rebase-merge/head-name": _REBASED,
    "rebase-merge/update-refs": _REBASED,
    "rebase-apply/head-name": _REBASED,
    "BISECT_START": "is being bisected here; end that with `git bisect reset`, and switch away",
    "HEAD": "is checked out here; switch away",
}
"""The files in a worktree's git folder that name a branch. During a rebase or a bisection, HEAD does not."""


def require_unused(repository: Repository, branch: str) -> None:
    """git has no command that asks this without moving the branch."""
    common = repository.top / repository.text("rev-parse", "--git-common-dir")
    is_bare = repository.ask("config", "--type=bool", "core.bare") == "true"
    for folder in [*[common] * (not is_bare), *sorted(common.glob("worktrees/*"))]:
        for name, use in _USES.items():
            if name == "HEAD":  # which is no file where refs are kept in a reftable
                lines = [repository.ask(f"--git-dir={folder}", "symbolic-ref", "--quiet", "HEAD") or ""]
            else:
                lines = _read(folder / name).splitlines()
            if {f"refs/heads/{branch}", branch} & set(lines):
                raise UsageError(f"{_checkout(folder)}: the branch {branch} {use}, or give another --name")


def _checkout(folder: Path) -> Path:
    """A linked worktree's git folder says where its `.git` is."""
    marker = (folder / _read(folder / "gitdir").strip()).resolve()
    return marker.parent if marker.name == ".git" else marker


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""
