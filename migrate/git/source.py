"""Open the repository that a path or URL names, and settle the commit to start from."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from migrate.errors import UsageError
from migrate.project.repository import Repository, redacted, run_git
from migrate.stopping import temporary_folder

_URL = re.compile(r"(https?|ssh|git|file)://|[\w.][\w.@-]+:(?!:)")


@dataclass(frozen=True)
class Origin:
    repository: Repository
    name: str
    base: str
    base_branch: str | None
    """What a pull request would be merged into. None if the base is no branch."""
    cloned: bool


def is_url(location: str) -> bool:
    return bool(_URL.match(location)) and not Path(location).exists()


def own_folder(folder: Path) -> Path:
    """Make a folder for our clones and journals, which git then ignores."""
    try:
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_bytes(b"*\n")
    except OSError as error:
        raise UsageError(f"{folder}: cannot be made: {error.strerror}; give another --work-dir") from None
    return folder.resolve()


def open_source(location: str, base: str | None, work_dir: Path) -> Origin:
    cloned = is_url(location)
    repository = _clone(location, work_dir) if cloned else Repository.open(Path(location))
    revision = base or "HEAD"
    # Nobody pulls in our own clone, so its branches are stale.
    if cloned and repository.commit(f"refs/remotes/origin/{revision}"):
        revision = f"refs/remotes/origin/{revision}"
    commit = repository.required_commit(revision)
    ref = re.fullmatch(
        r"refs/(?:heads|remotes/[^/]+)/(.+)", repository.ask("rev-parse", "--symbolic-full-name", revision) or ""
    )
    name = _name(location) if cloned else _name(str(repository.top)) if repository.bare else repository.top.name
    return Origin(repository, name, commit, ref[1] if ref else None, cloned)


def _name(location: str) -> str:
    last = re.split(r"[/:]", location.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.+-]", "_", last).strip(".") or "repository"


def _clone(url: str, work_dir: Path) -> Repository:
    """The clone is kept, since it holds the branch. A later run fetches into it."""
    folder = own_folder(work_dir) / f"{_name(url)}-{hashlib.sha256(redacted(url).encode()).hexdigest()[:8]}"
    if (folder / ".git").is_dir():
        repository = Repository.open(folder)
        repository.run("remote", "set-url", "--", "origin", url)
        repository.run("fetch", "--quiet", "--prune", "origin")
        repository.ask("remote", "set-head", "origin", "--auto")
        return repository
    with temporary_folder(folder.parent, ".cloning-") as unfinished:
        run_git(folder.parent, "clone", "--quiet", "--origin=origin", "--", url, f"{unfinished}/clone")
        Path(unfinished, "clone").rename(folder)
    return Repository.open(folder)
