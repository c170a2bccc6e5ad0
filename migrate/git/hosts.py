"""Open and update pull requests through the user's own `gh` or `glab`.

No shell is involved, and every value is joined to its option by `=`, so that none can be taken for an option.
"""

import json
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from fixers.era import show_version
from migrate.errors import UsageError
from migrate.git.description import describe, read_mark
from migrate.git.draft import Draft
from migrate.git.remote import Remote

_ADDRESS = re.compile(r"(?:\w+://(?:[^@/]+@)?([^/:]+)(?::\d+)?/|(?:[^@/]+@)?([^/:]+):(?!//))/?(.+?)(?:\.git)?/?")
_TIMEOUT = 120


class Open(NamedTuple):
    number: str
    url: str
    is_draft: bool
    body: str


@dataclass(frozen=True)
class Host(ABC):
    remote: Remote

    program: ClassVar[str]
    noun: ClassVar[str]
    limit: ClassVar[int]
    """Bytes of description."""

    def publish(self, branch: str, base: str | None, draft: Draft, prefix: str) -> tuple[str, str]:
        """The request's address, and what happened to it. Its title is set once, and is then the reviewers' own."""
        body, differs = describe(draft, prefix, self.limit), draft.verdict == "differs"
        found = self.find(branch)
        if found is None:
            title = f"Migrate to PyTorch {show_version(draft.result.target)}"
            said = self.create(branch, base, title, body, differs)
            return [said.strip(), *re.findall(r"https?://\S+", said)][-1], "was opened" + " as a draft" * differs
        earlier = read_mark(found.body)
        if earlier == read_mark(body):
            return found.url, "is unchanged"
        self.update(found, body)
        mended = earlier is not None and earlier.verdict == "differs" and draft.verdict == "equivalent"
        if mended if found.is_draft else differs:
            self.set_draft(found, differs)
        return found.url, "was updated"

    @abstractmethod
    def find(self, branch: str) -> Open | None: ...

    @abstractmethod
    def create(self, branch: str, base: str | None, title: str, body: str, is_draft: bool) -> str: ...

    @abstractmethod
    def update(self, request: Open, body: str) -> None: ...

    @abstractmethod
    def set_draft(self, request: Open, is_draft: bool) -> None: ...

    def _call(self, *arguments: str, feed: str = "") -> str:
        # Left to itself in a fork, the program would choose the upstream repository, to which we did not push.
        named = [f"--repo={self.remote.url}"] if _ADDRESS.fullmatch(self.remote.url) else []
        try:
            done = subprocess.run(
                [self.program, *arguments, *named],
                cwd=self.remote.repository.top,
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
            raise self._failure(arguments, " ".join(done.stderr.split()))
        return done.stdout

    def _listing(self, *arguments: str) -> list[dict[str, Any]]:
        try:
            return json.loads(self._call(*arguments)) or []
        except ValueError:
            raise self._failure(arguments, "its answer is not JSON; it may need an upgrade") from None

    def _failure(self, arguments: tuple[str, ...], cause: str) -> UsageError:
        return UsageError(f"`{self.program} {' '.join(arguments[:2])}` failed: {cause}; the branch is pushed")


class GitHub(Host):
    program, noun, limit = "gh", "pull request", 65_536

    def find(self, branch: str) -> Open | None:
        fields = "--json=number,url,isDraft,isCrossRepository,body"
        for each in self._listing("pr", "list", f"--head={branch}", "--state=open", fields):
            if not each["isCrossRepository"]:  # a fork may have a branch of the same name
                return Open(str(each["number"]), each["url"], each["isDraft"], each["body"])
        return None

    def create(self, branch: str, base: str | None, title: str, body: str, is_draft: bool) -> str:
        more = [f"--base={base}"] * bool(base) + ["--draft"] * is_draft
        return self._call("pr", "create", f"--head={branch}", f"--title={title}", "--body-file=-", *more, feed=body)

    def update(self, request: Open, body: str) -> None:
        self._call("pr", "edit", request.number, "--body-file=-", feed=body)

    def set_draft(self, request: Open, is_draft: bool) -> None:
        self._call("pr", "ready", request.number, *["--undo"] * is_draft)


class GitLab(Host):
    # GitLab takes more, but glab wants the description as an argument, which Linux limits to 128 KiB.
    program, noun, limit = "glab", "merge request", 100_000

    def find(self, branch: str) -> Open | None:
        for each in self._listing("mr", "list", f"--source-branch={branch}", "--output=json"):
            if each["source_project_id"] == each["target_project_id"]:
                return Open(str(each["iid"]), each["web_url"], each["draft"], each["description"] or "")
        return None

    def create(self, branch: str, base: str | None, title: str, body: str, is_draft: bool) -> str:
        more = [f"--target-branch={base}"] * bool(base) + ["--draft"] * is_draft
        words = (f"--source-branch={branch}", f"--title={title}", f"--description={body}")
        return self._call("mr", "create", *words, "--yes", *more)

    def update(self, request: Open, body: str) -> None:
        self._call("mr", "update", request.number, f"--description={body}", "--yes")

    def set_draft(self, request: Open, is_draft: bool) -> None:
        self._call("mr", "update", request.number, "--draft" if is_draft else "--ready", "--yes")


HOSTS: dict[str, type[Host]] = {"github": GitHub, "gitlab": GitLab}


def find_host(remote: Remote, kind: str | None) -> Host:
    address = _ADDRESS.fullmatch(remote.url)
    server = (address[1] or address[2]).lower() if address else ""
    kind = kind or next((name for name in HOSTS if name in server), None)
    if kind is None:
        raise UsageError(f"--pr: cannot tell what serves {remote.url}; give --host github or --host gitlab")
    if shutil.which(HOSTS[kind].program) is None:
        raise UsageError(f"--pr needs `{HOSTS[kind].program}`, installed and logged in; --push works without it")
    return HOSTS[kind](remote)
