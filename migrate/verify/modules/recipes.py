"""Search the original for arguments that each of its classes accepts."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from fixers.analysis.facts import analyse_default_run
from fixers.dating.ranges import Dating
from migrate.progress import Progress
from migrate.verify.modules import orders
from migrate.verify.modules.hints import depths, hints_for
from migrate.verify.modules.project import ModuleIndex, Target
from migrate.verify.request import Request
from migrate.verify.running.runtime import open_bench
from migrate.words import count


@dataclass(frozen=True)
class Prospect:
    """Has a recipe, or the key of the class that it runs inside, or else a reason."""

    target: Target
    recipe: dict[str, Any] | None = None
    inside: str | None = None
    reason: str = ""
    static: bool = False
    """Whether it is a Function that is used through `apply`."""
    simulated: bool = False
    gaps: list[str] = field(default_factory=list)

    @property
    def call(self) -> str:
        """The recipe as code, for the report."""
        recipe = self.recipe or {}
        built, called = (
            ", ".join(code if name == "*" else f"{name}={code}" for name, code in recipe[part])
            for part in ("init", "call")
        )
        assumed = ", ".join(f"{name} = {code}" for name, code in recipe["globals"])
        head = f"{self.target.name}.apply" if self.static else f"{self.target.name}({built})"
        return f"{head}({called})" + (f", assuming {assumed}" if assumed else "")


def find_recipes(project: ModuleIndex, request: Request, progress: Progress) -> list[Prospect]:
    """`project` is the request's original."""
    facts = analyse_default_run(project.linked, dict.fromkeys(project.modules, Dating.exactly(request.era)))
    depth = depths(project)
    jobs = [
        {**orders.job_for(target), "depth": depth[target.key], "hints": hints_for(target, project, facts)}
        for target in project.targets
    ]
    for job in jobs:
        job["simulated"] = request.options.device == "simulated"
    # Nested classes come last: they can only run inside another.
    jobs.sort(key=lambda job: (bool(job["nested_in"]), job["depth"], job["path"], -job["line"]))
    tree = orders.with_files(request.original, orders.order_files(project, "search", jobs, request.options))
    options = replace(request.options, device="cpu")
    with open_bench(request._replace(original=tree, options=options), progress) as workspace:
        progress(f"Finding inputs for {count(len(jobs), 'module')}")
        limits = replace(workspace.limits, seconds=orders.seconds_in_all(request.options, len(jobs)))
        run = workspace.run(workspace.original(), orders.COMMAND, probe={"record": False}, limits=limits)
        record = run.out / "found.jsonl"
        found = dict(map(json.loads, record.read_text().splitlines())) if record.exists() else {}
    missing = {"reason": f"the search {run.exit.describe()}"} if not run.exit.ok else {}
    return [_finding(target, found.get(target.key, missing)) for target in project.targets]


def _finding(target: Target, outcome: dict[str, Any]) -> Prospect:
    known = {name: value for name, value in outcome.items() if name not in ("forwards", "classes")}
    known["reason"] = known.get("reason", "").replace(orders.NOTEBOOK_SUFFIX, "")
    return Prospect(target, **known)
