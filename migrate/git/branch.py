"""Put a migration on a branch, and on request push it and open a pull request."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from migrate.errors import UsageError
from migrate.git.commits import identity, standing, write_commits
from migrate.git.draft import Draft, make_draft
from migrate.git.hosts import Outcome, find_host
from migrate.git.remote import Remote
from migrate.git.snapshot import Snapshot, take_snapshot
from migrate.git.source import Origin, open_source
from migrate.git.worktrees import require_unused
from migrate.progress import Progress
from migrate.project.repository import Repository
from migrate.project.settings import runs_code
from migrate.run.result import Result
from migrate.system import require_posix
from migrate.words import count, some

State = Literal["created", "updated", "unchanged", "nothing to migrate"]
Elsewhere = Callable[[Snapshot, Mapping[str, Any]], Draft]


@dataclass(frozen=True)
class Order:
    """What to do with one repository."""

    location: str
    given: Mapping[str, Any] = field(default_factory=dict)
    """The rewriting and verifying options, as `load_settings` takes them."""
    base: str | None = None
    name: str = "torch-migrate"
    push: bool = False
    pr: bool = False
    remote: str = "origin"
    host: str | None = None
    dry_run: bool = False
    work_dir: Path = Path("torch-migrate-work")

    @classmethod
    def of(cls, location: str, options: Mapping[str, Any]) -> "Order":
        """From options by their names on the command line, None or empty where absent."""
        stated = {name: value for name, value in options.items() if value not in (None, ())}
        if runs_code(stated):
            require_posix()
        own = {each.name: stated.pop(each.name) for each in fields(cls) if each.name in stated}
        return cls(location, stated, **own)

    def open(self) -> Origin:
        return open_source(self.location, self.base, self.work_dir)


@dataclass
class MadeBranch:
    repository: str
    name: str
    base: str
    state: State = "nothing to migrate"
    """In a dry run, what it would be."""
    commit: str | None = None
    commits: int = 0
    pushed: str | None = None
    pull_request: str | None = None
    pull_request_state: Outcome | None = None


def make_branch(
    order: Order, progress: Progress, source: Origin | None = None, elsewhere: Elsewhere | None = None
) -> tuple[MadeBranch, Result]:
    """`elsewhere` makes the draft on another machine. All writing happens here."""
    progress("reading the repository")
    source = source or order.open()
    repository = source.repository
    if repository.ask("check-ref-format", "--branch", order.name) != order.name:
        raise UsageError(f"--name: {order.name!r} is not a valid branch name")
    remote = Remote.find(repository, order.remote) if order.push or order.pr else None
    host = find_host(remote, order.host) if remote and order.pr else None
    snapshot = take_snapshot(repository, source.name, source.base, runs_code(order.given), bool(elsewhere))
    draft = elsewhere(snapshot, order.given) if elsewhere else make_draft(snapshot, order.given, progress)

    result, branch = draft.result, MadeBranch(str(repository.top), order.name, source.base)
    result.root = repository.top / repository.prefix
    result.notices += _left_out(source, snapshot)
    if draft.steps:
        progress("committing")
        if order.name == source.base_branch:
            raise UsageError(f"--name: {order.name} is the branch to start from; give another name, or another --base")
        there = remote.examine(order.name, source.base, draft) if remote else None
        _commit(order, repository, draft, branch, there.tip if there and there.same else None)
        result.written = not order.dry_run
        if remote and there and branch.commit and not order.dry_run:
            request = host.find(order.name) if host else None
            if order.push or not (request and request.ended):  # or a branch that was deleted with it would return
                progress("pushing")
                result.notices += remote.unpublished(source.base)
                branch.pushed = remote.push(order.name, branch.commit, there)
            if host:
                published = host.publish(request, order.name, source.base_branch, draft, repository.prefix)
                branch.pull_request, branch.pull_request_state = published
                result.notices.append(_request_summary(host.noun, *published))
    result.notices.append(_summary(branch, order))
    result.extra["branch"] = asdict(branch)
    return branch, result


def _commit(order: Order, repository: Repository, draft: Draft, branch: MadeBranch, published: str | None) -> None:
    """`published` is a commit of the remote that holds this result already, and is taken over."""
    ref, notices = f"refs/heads/{order.name}", draft.result.notices
    old = repository.commit(ref)
    branch.commits, branch.state = len(draft.steps), "updated" if old else "created"
    if old:
        found = standing(repository, old, branch.base, draft)
        if found.same:
            branch.state, branch.commit = "unchanged", old
            notices += [f"The branch also has {count(len(found.foreign), 'commit')} by others."] * bool(found.foreign)
            return
        found.require_ours(f"{repository.top}: the branch {order.name}")
    require_unused(repository, order.name)
    if order.dry_run:
        return
    stand_in = identity(repository)
    branch.commit = published or write_commits(repository, branch.base, draft, stand_in)
    if stand_in and not published:
        notices.append("git has no user.name and user.email here, so the commits are by torch-migrate.")
    # Given the old value, git refuses if somebody has moved the branch meanwhile.
    repository.run(
        "update-ref", "--no-deref", "-m", "torch-migrate", ref, branch.commit, old or "", environment=stand_in
    )


def _left_out(source: Origin, snapshot: Snapshot) -> list[str]:
    notices = []
    if not source.cloned and (paths := source.repository.uncommitted()):
        notices.append(f"Uncommitted work was left out: {some(paths, 5)}.")
    if snapshot.borrowed:
        notices.append(f"The run could also read these from the checkout: {some(sorted(snapshot.borrowed), 5)}.")
    return notices


def _request_summary(noun: str, url: str, outcome: Outcome) -> str:
    if outcome in ("closed", "merged"):
        return f"The {noun} {url} was {outcome}, so it was left alone; for a new one, give another --name."
    return f"The {noun} {'is' if outcome == 'unchanged' else 'was'} {outcome}: {url}"


def _summary(branch: MadeBranch, order: Order) -> str:
    if branch.state == "nothing to migrate":
        return f"There is no edit to make at {branch.base[:10]}, so no branch was written."
    verb = "is" if branch.state == "unchanged" else "would be" if order.dry_run else "was"
    return (
        f"The branch {branch.name} {verb} {branch.state} in {branch.repository}:"
        f" {count(branch.commits, 'commit')} on {branch.base[:10]}"
        + (f"; on {order.remote}: {branch.pushed}." if branch.pushed else ".")
    )
