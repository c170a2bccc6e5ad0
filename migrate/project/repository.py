"""A git repository, through GitPython and git's plumbing, with failures as plain messages."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import git

from migrate.errors import UsageError

LINK, SUBMODULE, EXECUTABLE, PLAIN = "120000", "160000", "100755", "100644"

_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
"""The first keeps `git status` from refreshing the index."""


class GitError(UsageError):
    pass


class TreeEntry(NamedTuple):
    mode: str
    id: str


def redacted(text: str) -> str:
    """Without the passwords and tokens that URLs may carry."""
    return re.sub(r"(https?://)[^/@\s]+@", r"\1", text)


def run_git(folder: Path, *arguments: str, feed: bytes = b"", environment: Mapping[str, str] | None = None) -> bytes:
    with tempfile.TemporaryFile() as given:
        given.write(feed)
        given.seek(0)
        try:
            status, output, complaint = git.Git(folder).execute(
                [git.Git.GIT_PYTHON_GIT_EXECUTABLE or "git", *arguments],
                istream=given,
                env={**_ENVIRONMENT, **(environment or {})},
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
            )
        except git.GitCommandNotFound:
            raise UsageError("git is not installed, or not on the PATH") from None
    if status:
        command = next(word for word in arguments if word != "-c" and "=" not in word)
        lines = (line.strip() for line in complaint.splitlines() if not line.startswith("hint:"))
        cause = " ".join(filter(None, lines)) or f"it gave no reason, and status {status}"
        raise GitError(redacted(f"{folder}: git {command} failed: {cause}"))
    return output


def split_names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


@dataclass(frozen=True)
class Repository:
    top: Path
    """The checkout's top folder, or the bare repository."""
    bare: bool
    prefix: str
    """The folder to migrate, with its final slash. Empty for the whole repository."""

    @classmethod
    def open(cls, folder: Path) -> "Repository":
        if not folder.is_dir():
            raise UsageError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
        try:
            inside = run_git(folder, "rev-parse", "--is-inside-work-tree").strip() == b"true"
        except GitError as error:
            if "not a git repository" in str(error):
                raise UsageError(f"{folder}: not in a git repository; `apply` migrates a plain folder") from None
            raise
        found = run_git(folder, "rev-parse", "--show-toplevel" if inside else "--absolute-git-dir")
        top = Path(os.fsdecode(found.removesuffix(b"\n"))).resolve()
        below = folder.resolve().relative_to(top).parts if inside else ()
        return cls(top, not inside, "".join(f"{part}/" for part in below))

    def run(self, *arguments: str, feed: bytes = b"", environment: Mapping[str, str] | None = None) -> bytes:
        return run_git(self.top, *arguments, feed=feed, environment=environment)

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """None where git says no."""
        try:
            return self.text(*arguments)
        except GitError:
            return None

    def commit(self, revision: str) -> str | None:
        return None if revision.startswith("-") else self.ask("rev-parse", "--verify", "-q", f"{revision}^{{commit}}")

    def required_commit(self, revision: str) -> str:
        if found := self.commit(revision):
            return found
        if revision == "HEAD":
            raise UsageError(f"{self.top}: HEAD has no commit yet; commit the code first, or name a revision")
        shallow = self.ask("rev-parse", "--is-shallow-repository") == "true"
        advice = "; the clone is shallow, so `git fetch --unshallow` may bring it" * shallow
        raise UsageError(f"{self.top}: no commit is called {revision!r}{advice}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def git_path(self, name: str) -> Path:
        return self.top / self.text("rev-parse", "--git-path", name)

    def entries(self, commit: str) -> dict[str, TreeEntry]:
        rows = (line.split("\t", 1) for line in split_names(self.run("ls-tree", "-r", "-z", "--full-tree", commit)))
        return {path: TreeEntry(*facts.split()[::2]) for facts, path in rows}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Those that the repository has or can fetch."""
        output = self.run("cat-file", "--batch", feed="".join(f"{each}\n" for each in dict.fromkeys(ids)).encode())
        found, at = {}, 0
        while at < len(output):
            end = output.index(b"\n", at)
            name, kind, *size = output[at:end].decode().split()
            at = end + 1
            if kind == "blob":
                found[name] = output[at : at + int(size[0])]
                at += int(size[0]) + 1
        return found

    def uncommitted(self) -> list[str]:
        """Changed, staged and untracked paths under the folder to migrate."""
        if self.bare:
            return []
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules")
        return [line[3:] for line in split_names(self.run("status", *options, "--", self.prefix or "."))]
