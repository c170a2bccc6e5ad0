"""Read, analyse, watch, rewrite, verify. Every command is this with another ending."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fixers.analysis.dating import Dating
from fixers.engine import Examined, Job, examine, migrate
from fixers.era import CURRENT_PYTHON, Era
from fixers.plan import Plan
from fixers.rule import Rule, choose
from migrate.custom_rules import all_rules
from migrate.eras import settle_eras
from migrate.errors import UsageError
from migrate.pins import RULE as PIN_RULE
from migrate.pins import pin_files, raise_pins
from migrate.port import Port
from migrate.record import NAME as RECORD
from migrate.record import OpenTodo, extended_record, read_records
from migrate.result import Result
from migrate.settings import Settings
from migrate.sources.workspace import QUICK, Workspace, open_workspace
from migrate.verify import verify
from migrate.verify.request import Options, Overlay, Progress, Request, Tree
from migrate.workers import Workers

if TYPE_CHECKING:
    from migrate.verify.result import Verification


def chosen_rules(settings: Settings) -> list[Rule]:
    try:
        return choose(all_rules(settings.rule_files), settings.select, settings.ignore)
    except KeyError as error:
        raise UsageError(f"no rule or family is called {error}; `torch-migrate rules` lists them") from None


class Run:
    """One migration of one project. Nothing here writes to the project."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        progress: Progress,
        overlay: Overlay | None = None,
        pinning: Sequence[str] = (),
    ) -> None:
        self.workspace, self.settings, self.progress = workspace, settings, progress
        self.original = Tree(workspace.root, overlay or {})
        self.rules = chosen_rules(settings)
        self.records = read_records(workspace.root, workspace.sources, self.original.overlay)
        self.eras = settle_eras(workspace, settings, self.records)
        pinning = pinning if any(rule.name == PIN_RULE for rule in self.rules) else ()
        self.pins = raise_pins(workspace.root, pinning, self.original.overlay, settings.to)
        self._datings: Mapping[str, Dating] = self.eras.datings
        """Rewriting may narrow them."""
        self._verified: dict[Plan, Verification] = {}

    @classmethod
    def open(
        cls, root: Path, paths: Sequence[Path], settings: Settings, progress: Progress, overlay: Overlay | None = None
    ) -> "Run":
        workspace = open_workspace(
            root, paths, settings.exclude, settings.jobs, overlay, not settings.no_cache, progress
        )
        return cls(workspace, settings, progress, overlay, pin_files(root, paths, settings.exclude))

    @property
    def era(self) -> Era:
        """One era for running the original: the commonest, and Python 2 if any file needs it."""
        eras = [dating.era for dating in self.eras.datings.values()]
        torch = Counter(era.torch for era in eras).most_common(1)
        python = min((era.python for era in eras), default=CURRENT_PYTHON)
        return Era(torch[0][0] if torch else self.settings.from_torch or self.settings.to, python)

    def rewrite(self) -> Port:
        """With `--run`, what the original is seen to do settles what the analysis could not."""
        workspace, settings = self.workspace, self.settings
        if workspace.project.size > QUICK:
            self.progress(f"analysing {len(workspace.sources)} file{'s' * (len(workspace.sources) != 1)}")
        job = Job(
            workspace.project,
            self.eras.datings,
            self.rules,
            workspace.editable,
            self.eras.done,
            settings.to,
            settings.unsafe,
            will_watch=settings.verify.run is not None,
        )
        made = migrate(job, self._examine)
        workspace.workers.cache.save()
        if made.doubtful:
            from migrate.verify.watch import watch

            if seen := watch(self.original, self.era, settings.verify, made.doubtful, self.progress):
                self.progress("rewriting with what was seen")
                made = migrate(job._replace(seen=seen, will_watch=False), self._examine)
        plan, self._datings = made.plan, made.datings
        if settings.verify.run is not None:
            plan = self._with_likely_edits(plan)
        if settings.verify.run is not None and any(rule.family == "speed" for rule in self.rules):
            from migrate.speed_edits import vet_speed_edits

            plan = vet_speed_edits(Port(plan, workspace, self.records), self.original, settings, self.progress)
        return Port(plan, workspace, self.records, self.pins)

    def _examine(self, jobs: Sequence[Job]) -> Sequence[Examined]:
        """Users' rules may read anything, and cannot be pickled. What a run saw is not worth keeping."""
        alone = self.settings.rule_files or any(job.seen for job in jobs)
        workers = Workers() if alone else self.workspace.workers
        return workers.map(examine, jobs, Job.inputs, lambda job: job.project.size)

    def _with_likely_edits(self, plan: Plan) -> Plan:
        from migrate.likely_edits import candidates, try_likely_edits

        if not candidates(plan):
            return plan
        port, options = Port(plan, self.workspace, self.records, self.pins), self.settings.verify
        found = self._verified[plan] = self._verify(port, options)
        untimed, era_is_sure = replace(options, speed=False), options.legacy_python is not None
        cured = try_likely_edits(port, found, lambda trial: self._verify(trial, untimed), era_is_sure, self.progress)
        return cured or plan

    def _verify(self, port: Port, options: Options) -> "Verification":
        ported = Tree(self.workspace.root, {**self.original.overlay, **port.overlay()})
        migration = port.migration(self.original.overlay)
        return verify(Request(self.original, ported, self.era, options, migration), self.progress)

    def result(self, command: str, port: Port | None) -> Result:
        workspace = self.workspace
        unreadable = {path: str(error) for path, error in workspace.unreadable.items()}
        return Result(
            command,
            workspace.root,
            self.settings.to,
            port.items if port else (),
            port.changes if port else {},
            len(workspace.editable),
            workspace.skipped | unreadable,
            {path: dating for path, dating in self._datings.items() if path in workspace.editable},
            list(self.eras.notices),
        )

    def finish(self, command: str, port: Port, always_verify: bool = False) -> Result:
        """The result, verified if there is a command to run."""
        result = self.result(command, port)
        if always_verify or self.settings.verify.run is not None:
            result.verification = self._verified.get(port.plan) or self._verify(port, self.settings.verify)
        return result

    def migrate(self, command: str, always_verify: bool = False) -> tuple[Port, Result]:
        port = self.rewrite()
        return port, self.finish(command, port, always_verify)

    def compare_with(self, port: Tree) -> Result:
        """Verify a port that somebody else made, or that an earlier run did."""
        result = self.result("verify", None)
        result.verification = verify(Request(self.original, port, self.era, self.settings.verify), self.progress)
        return result

    def files_to_write(self, port: Port) -> Mapping[str, tuple[bytes | None, bytes]]:
        """Old and new content of each changed file, after those of the record. Empty if nothing changes."""
        if not port.changes:
            return {}
        ports = {path: (self.eras.datings[path].era, port.text(path)) for path in sorted(self.workspace.editable)}
        rules = [rule.name for rule in self.rules]
        record = extended_record(self.workspace.root, ports, self.settings.to, rules, list(_open_todos(port)))
        return {RECORD: record} | {path: (change.before, change.after) for path, change in port.changes.items()}


def _open_todos(port: Port) -> Iterable[OpenTodo]:
    todos = (item for item in port.items if item.status == "todo" and item.group is not None)
    return (OpenTodo(item.path, item.code, item.rule, item.message) for item in todos)
