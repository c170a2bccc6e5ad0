"""Write a draft as commits, and tell our commits from a person's.

Each of ours ends in a seal over its message and the files that it changed. An amended commit no longer fits its seal.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from migrate.errors import UsageError
from migrate.git.draft import Draft, Step
from migrate.project.repository import GitError, Repository

Changes = frozenset[tuple[str, str, str]]
"""The path, mode and blob id of each file that a commit changed."""

_SEAL = "Torch-Migrate-Seal"
_SCRATCH_REF = b"refs/torch-migrate/draft"
_STAND_IN = {"NAME": "torch-migrate", "EMAIL": "torch-migrate@localhost"}
_LOOK_BACK = 200


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    message: str
    changes: Changes

    def trailer(self, name: str) -> str | None:
        found = re.findall(rf"^Torch-Migrate-{name}: (.*)$", self.message, re.MULTILINE)
        return found[-1] if found else None

    @property
    def ours(self) -> bool:
        text, _, seal = self.message.rstrip("\n").rpartition(f"\n{_SEAL}: ")
        return len(self.parents) == 1 and seal == _seal(text, self.changes)


@dataclass(frozen=True)
class Standing:
    """How an existing branch relates to a draft."""

    same: bool
    """It starts with the very commits that the draft would make."""
    foreign: Sequence[Commit]
    """What others made, newest first."""

    def require_ours(self, branch: str) -> None:
        if self.foreign:
            newest = self.foreign[0]
            more = f" and {len(self.foreign) - 1} more" * (len(self.foreign) > 1)
            raise UsageError(
                f"{branch} has work that torch-migrate did not write ({newest.id[:10]}"
                f" {newest.message.partition(chr(10))[0]!r}{more}), so it was left as it is; give another --name"
            )


def _seal(message: str, changes: Changes) -> str:
    return hashlib.sha256(ascii((message, sorted(changes))).encode()).hexdigest()[:16]


def _changes(step: Step, base: str) -> Changes:
    algorithm = hashlib.sha1 if len(base) == 40 else hashlib.sha256
    return frozenset(
        (path, mode, algorithm(b"blob %d\0%b" % (len(content), content)).hexdigest())
        for path, (mode, content) in step.files.items()
    )


def _read(repository: Repository, *revisions: str) -> list[Commit]:
    ids = repository.text("rev-list", "--topo-order", "--ignore-missing", f"--max-count={_LOOK_BACK}", *revisions)
    options = ("--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--encoding=UTF-8")
    output = repository.run("diff-tree", *options, "--format=%x00%x00%x00%H %P%n%B", feed=f"{ids}\n".encode())
    return [_parsed(each.lstrip(b"\0")) for each in output.split(b"\0\0\0") if each.strip(b"\0\n")]


def _parsed(record: bytes) -> Commit:
    head, *rest = record.split(b"\0")
    ids, _, message = head.decode("utf-8", "replace").partition("\n")
    rows = [(facts.decode().split(), os.fsdecode(path)) for facts, path in zip(rest[::2], rest[1::2]) if path]
    name, *parents = ids.split()
    return Commit(name, tuple(parents), message, frozenset((path, facts[1], facts[3]) for facts, path in rows))


def standing(repository: Repository, tip: str, base: str, draft: Draft) -> Standing:
    commits = _read(repository, tip, "--not", base)
    bases = {commit.trailer("Base") or base for commit in commits if commit.ours} - {base}
    if bases:  # the history beneath an earlier run is not this branch's work
        commits = _read(repository, tip, "--not", base, *filter(re.compile("[0-9a-f]+").fullmatch, bases))
    if not commits:
        return Standing(False, [commit for commit in _read(repository, "--max-count=1", tip) if not commit.ours])
    series = [commit for commit in reversed(commits) if commit.ours]
    same = (
        [commit.changes for commit in series] == [_changes(step, base) for step in draft.steps]
        and series[0].parents == (base,)
        and series[-1].trailer("Verdict") == draft.verdict
    )
    return Standing(same, [commit for commit in commits if not commit.ours])


def identity(repository: Repository) -> dict[str, str]:
    """The environment that stands in for a missing git identity. Empty if there is one."""
    missing = [role for role in ("AUTHOR", "COMMITTER") if not _known(repository, role)]
    return {f"GIT_{role}_{part}": value for role in missing for part, value in _STAND_IN.items()}


def _known(repository: Repository, role: str) -> bool:
    """An address that git would guess from the host's name does not count."""
    return repository.ask("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT") is not None


def write_commits(repository: Repository, base: str, draft: Draft, environment: dict[str, str]) -> str:
    """Store the commits, and return the last. No ref moves."""
    sign = ["-S"] * (repository.text("config", "--type=bool", "--default=false", "commit.gpgSign") == "true")
    tip = base
    for step, tree in zip(draft.steps, _write_trees(repository, base, draft.steps)):
        message = f"{step.message}\n\nTorch-Migrate-Base: {base}"
        message += f"\nTorch-Migrate-Verdict: {draft.verdict}" * (step is draft.steps[-1])
        message += f"\n{_SEAL}: {_seal(message, _changes(step, base))}\n"
        command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *sign, "-p", tip, tree)
        try:
            tip = repository.run(*command, feed=message.encode(), environment=environment).decode().strip()
        except GitError as error:
            signing = "; commit.gpgSign is on, so the commits must be signed" * bool(sign)
            raise GitError(f"{error}{signing}; the branch was not written") from None
    return tip


def _write_trees(repository: Repository, base: str, steps: Iterable[Step]) -> list[str]:
    """fast-import needs no index, runs no filter, and asks a partial clone for none of the blobs that it lacks."""
    output = repository.run("fast-import", "--quiet", "--done", feed=b"".join(_import_stream(base, steps)))
    return [line.split()[2] for line in output.decode().splitlines()]


def _import_stream(base: str, steps: Iterable[Step]) -> Iterator[bytes]:
    yield b"reset %b\nfrom %b\n" % (_SCRATCH_REF, base.encode())
    for mark, step in enumerate(steps, 1):
        yield b"commit %b\nmark :%d\ncommitter <> 0 +0000\ndata 0\n" % (_SCRATCH_REF, mark)
        for path, (mode, content) in step.files.items():
            quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            yield b'M %b inline "%b"\ndata %d\n%b\n' % (mode.encode(), quoted, len(content), content)
        yield b'\nls :%d ""\n' % mark
    yield b"reset %b\n\ndone\n" % _SCRATCH_REF  # emptied, so the ref is never made
