"""Open and update pull requests through the user's own `gh` or `glab`.

No shell is involved, and every value is joined to its option by `=`, so that none can be taken for an option.
"""

import json
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from fixers.releases.era import show_version
from migrate.errors import UsageError
from migrate.git.address import Address, ssh_command, web_address
from migrate.git.description import describe, read_mark
from migrate.git.draft import Draft
from migrate.git.remote import Remote
from migrate.project.repository import redacted

_TIMEOUT = 120
_ENDED: dict[str, Literal["closed", "merged"]] = {"closed": "closed", "merged": "merged"}

Outcome = Literal["opened", "opened as a draft", "updated", "unchanged", "closed", "merged"]


class PullRequest(NamedTuple):
    number: str
    url: str
    is_draft: bool
    body: str
    ended: Literal["closed", "merged"] | None


@dataclass(frozen=True)
class Host(ABC):
    remote: Remote
    address: Address | None
    """None if the remote is a folder. The program must then find the project by itself."""

    program: ClassVar[str]
    noun: ClassVar[str]
    limit: ClassVar[int]
    """Bytes of description."""

    def find(self, branch: str) -> PullRequest | None:
        """The branch's open request, or else the last that was closed or merged."""
        return max(self.requests(branch), key=lambda each: (not each.ended, int(each.number)), default=None)

    def publish(
        self, found: PullRequest | None, branch: str, base: str | None, draft: Draft, prefix: str
    ) -> tuple[str, Outcome]:
        """The request's address, and what happened to it. Its title is set once, and is then the reviewers' own."""
        if found and found.ended:
            return found.url, found.ended
        body, differs = describe(draft, prefix, self.limit), draft.verdict == "differs"
        if found is None:
            title = f"Migrate to PyTorch {show_version(draft.result.target)}"
            said = self.create(branch, base or self.remote.default_branch(), title, body, differs)
            return [said.strip(), *re.findall(r"https?://\S+", said)][-1], "opened as a draft" if differs else "opened"
        earlier = read_mark(found.body)
        if earlier == read_mark(body):
            return found.url, "unchanged"
        self.update(found, body)
        mended = earlier is not None and earlier.verdict == "differs" and draft.verdict == "equivalent"
        if mended if found.is_draft else differs:
            self.set_draft(found, differs)
        return found.url, "updated"

    @abstractmethod
    def spell(self, address: Address) -> str:
        """The project, in the form in which the program keeps a port."""

    @abstractmethod
    def requests(self, branch: str) -> Iterator[PullRequest]:
        """In any state, but not those from a fork, which may have a branch of the same name."""

    @abstractmethod
    def create(self, branch: str, base: str | None, title: str, body: str, is_draft: bool) -> str: ...

    @abstractmethod
    def update(self, request: PullRequest, body: str) -> None: ...

    @abstractmethod
    def set_draft(self, request: PullRequest, is_draft: bool) -> None: ...

    def environment(self) -> dict[str, str]:
        """Answers are wanted without colour, and `git status` must not refresh the index."""
        return {"CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GIT_OPTIONAL_LOCKS": "0"}

    def _call(self, *arguments: str, feed: str = "") -> str:
        # Left to itself in a fork, the program would choose the upstream repository, to which we did not push.
        named = [f"--repo={self.spell(self.address)}"] if self.address else []
        try:
            done = subprocess.run(
                [self.program, *arguments, *named],
                cwd=self.remote.repository.top,
                env={**os.environ, **self.environment()},
                input=feed,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = getattr(error, "strerror", None) or f"no answer in {_TIMEOUT} seconds"
            raise self._failure(arguments, cause) from None
        if done.returncode:
            raise self._failure(arguments, " ".join(done.stderr.split()) or f"status {done.returncode}")
        return done.stdout

    def _listing(self, *arguments: str) -> list[dict[str, Any]]:
        try:
            return json.loads(self._call(*arguments)) or []
        except ValueError:
            raise self._failure(arguments, "its answer is not JSON; it may need an upgrade") from None

    def _failure(self, arguments: tuple[str, ...], cause: str) -> UsageError:
        state = "nothing was pushed" if arguments[1] == "list" else "the branch is pushed"
        return UsageError(f"`{self.program} {' '.join(arguments[:2])}` failed: {redacted(cause)}; {state}")


class GitHub(Host):
    program, noun, limit = "gh", "pull request", 65_536

    def spell(self, address: Address) -> str:
        return f"{address.server}/{address.path}"

    def requests(self, branch: str) -> Iterator[PullRequest]:
        fields = "--json=number,url,state,isDraft,isCrossRepository,body"
        for each in self._listing("pr", "list", f"--head={branch}", "--state=all", "--limit=100", fields):
            if not each["isCrossRepository"]:
                ended = _ENDED.get(each["state"].lower())
                yield PullRequest(str(each["number"]), each["url"], each["isDraft"], each["body"], ended)

    def create(self, branch: str, base: str | None, title: str, body: str, is_draft: bool) -> str:
        more = [f"--base={base}"] * bool(base) + ["--draft"] * is_draft
        return self._call("pr", "create", f"--head={branch}", f"--title={title}", "--body-file=-", *more, feed=body)

    def update(self, request: PullRequest, body: str) -> None:
        self._call("pr", "edit", request.number, "--body-file=-", feed=body)

    def set_draft(self, request: PullRequest, is_draft: bool) -> None:
        self._call("pr", "ready", request.number, *["--undo"] * is_draft)


class GitLab(Host):
    # GitLab takes more, but glab wants the description as an argument, which Linux limits to 128 KiB.
    program, noun, limit = "glab", "merge request", 100_000

    def spell(self, address: Address) -> str:
        return str(address)

    def environment(self) -> dict[str, str]:
        """glab adds a remote to the repository unless it recognises one, so it is shown one that is not stored.

        The user's name in that URL keeps `insteadOf` from matching it.
        """
        if self.address is None:
            return super().environment()
        number = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        return super().environment() | {
            "GIT_CONFIG_COUNT": str(number + 1),
            f"GIT_CONFIG_KEY_{number}": "remote.torch-migrate-request.url",
            f"GIT_CONFIG_VALUE_{number}": str(self.address).replace("://", "://torch-migrate@", 1),
        }

    def requests(self, branch: str) -> Iterator[PullRequest]:
        for each in self._listing(
            "mr", "list", f"--source-branch={branch}", "--all", "--per-page=100", "--output=json"
        ):
            if each["source_project_id"] == each["target_project_id"]:
                ended = _ENDED.get(each["state"])
                yield PullRequest(str(each["iid"]), each["web_url"], each["draft"], each["description"] or "", ended)

    def create(self, branch: str, base: str | None, title: str, body: str, is_draft: bool) -> str:
        more = [f"--target-branch={base}"] * bool(base) + ["--draft"] * is_draft
        words = (f"--source-branch={branch}", f"--title={title}", f"--description={body}")
        more += [f"--head={self.address}"] * bool(self.address)  # or it guesses one from the remotes' names
        return self._call("mr", "create", *words, "--yes", *more)

    def update(self, request: PullRequest, body: str) -> None:
        self._call("mr", "update", request.number, f"--description={body}", "--yes")

    def set_draft(self, request: PullRequest, is_draft: bool) -> None:
        self._call("mr", "update", request.number, "--draft" if is_draft else "--ready", "--yes")


HOSTS: dict[str, type[Host]] = {"github": GitHub, "gitlab": GitLab}


def find_host(remote: Remote, kind: str | None) -> Host:
    """`insteadOf` may expand a short name, or lead to a mirror: of the two URLs, the first that names a host counts."""
    ssh = ssh_command(remote.repository)
    addresses = [address for url in dict.fromkeys([remote.url, remote.written]) if (address := web_address(url, ssh))]
    named = [
        (each, address)
        for address in addresses
        for name in (address.server, address.written)
        for each in HOSTS
        if each in name and kind in (each, None)
    ]
    kind, address = named[0] if named else (kind, next(iter(addresses), None))
    if kind is None:
        raise UsageError(f"--pr: cannot tell what serves {remote.url}; give --host github or --host gitlab")
    if shutil.which(HOSTS[kind].program) is None:
        raise UsageError(f"--pr needs `{HOSTS[kind].program}`, installed and logged in; --push works without it")
    return HOSTS[kind](remote, address)
