"""Push a branch, never over commits that somebody else pushed."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from migrate.errors import UsageError
from migrate.git.commits import standing
from migrate.git.draft import Draft
from migrate.project.repository import GitError, Repository, redacted
from migrate.words import count


class Published(NamedTuple):
    """The branch as the remote has it."""

    tip: str | None
    same: bool


@dataclass(frozen=True)
class Remote:
    repository: Repository
    name: str
    url: str
    """Where pushes go, without credentials."""
    written: str
    """The same before any `insteadOf`."""

    @classmethod
    def find(cls, repository: Repository, name: str) -> "Remote":
        url = repository.ask("remote", "get-url", "--push", "--", name)
        if url is None:
            known = ", ".join(repository.text("remote").split()) or "none"
            raise UsageError(
                f"{repository.top}: no remote is called {name!r} (it has: {known}); name one with --remote"
            )
        stated = (repository.ask("config", "--get", f"remote.{name}.{key}") for key in ("pushurl", "url"))
        return cls(repository, name, redacted(url), redacted(next(filter(None, stated), url)))

    def _target(self) -> str:
        """By its name, git would read from the URL for fetching, which may be another repository."""
        fetched, pushed = (self.repository.text("remote", "get-url", *way, "--", self.name) for way in ([], ["--push"]))
        return self.name if fetched == pushed else pushed

    def default_branch(self) -> str | None:
        answer = self.repository.text("ls-remote", "--symref", "--", self._target(), "HEAD")
        return found[1] if (found := re.match(r"ref: refs/heads/(\S+)", answer)) else None

    def examine(self, branch: str, base: str, draft: Draft) -> Published:
        """Raises UsageError if the draft could not be pushed without losing somebody's work."""
        repository, ref = self.repository, f"refs/heads/{branch}"
        target = self._target()
        rows = (line.split("\t") for line in repository.text("ls-remote", "--", target, ref).splitlines())
        tip = next((commit for commit, name in rows if name == ref), None)
        if tip is None:
            return Published(None, False)
        if not repository.commit(tip):
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
            repository.run("fetch", *options, "--", target, ref)
        found = standing(repository, tip, base, draft)
        if not found.same:
            found.require_ours(f"{self.url}: the branch {branch}")
        return Published(tip, found.same)

    def unpublished(self, base: str) -> list[str]:
        """A notice, if the branch takes along commits that the remote is not known to have."""
        if not self.repository.text("for-each-ref", "--count=1", f"refs/remotes/{self.name}/"):
            return []
        number = int(self.repository.text("rev-list", "--count", base, "--not", f"--remotes={self.name}"))
        return [f"The branch takes along {count(number, 'commit')} of the base that {self.name} lacked."] * bool(number)

    def push(self, branch: str, commit: str, there: Published) -> str:
        if there.tip and there.same and (there.tip == commit or not self.repository.is_ancestor(there.tip, commit)):
            return "unchanged"
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{there.tip or ''}"
        try:
            self.repository.run(
                "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", lease, self.name, f"{commit}:{ref}"
            )
        except GitError as error:
            raise UsageError(f"{error}; the local branch {branch} is complete") from None
        return "updated" if there.tip else "created"
