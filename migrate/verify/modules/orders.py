"""The files that tell the probe's worker what to do, added to a side's scratch copy."""

import json
import os
from collections.abc import Callable
from typing import Any

from migrate.project.settings import Options
from migrate.project.tree import Overlay, Tree
from migrate.verify.modules.definitions import loading_plans
from migrate.verify.modules.project import ModuleIndex, Target, lines_of
from migrate.verify.request import Change
from migrate.verify.running.process import default_memory
from migrate.verify.running.runtime import PROBE_PACKAGE

HARNESS = "_torch_migrate_harness"
COMMAND = f"python {HARNESS}.py"
SECONDS_PER_MODULE = 60.0
MAX_WORKERS = 4
NOTEBOOK_SUFFIX = ".as-script.py"

# It lies in the scratch copy so that the era layer treats these calls as it treats the program's own.
HARNESS_SOURCE = f"""import sys
import torch


def variable(tensor, requires_grad):
    return torch.autograd.Variable(tensor, requires_grad=requires_grad)


def copy(tensor):
    return tensor.clone()


def call(function, args, kwargs):
    return function(*args, **kwargs)


def apply(function, args, kwargs):
    return function.apply(*args, **kwargs)


def backward(outputs, gradients):
    torch.autograd.backward(outputs, gradients)


from {PROBE_PACKAGE}.modules.worker import main

main(sys.modules[__name__])
"""


def script_path(path: str) -> str:
    """Where the scratch copy has the file as something that Python can import."""
    return path if path.endswith(".py") else path + NOTEBOOK_SUFFIX


def source_path(path: str) -> str:
    return path.removesuffix(NOTEBOOK_SUFFIX)


def moved(change: Change, rename: Callable[[str], str]) -> Change:
    lines = {rename(path): lines for path, lines in change.port_lines.items()}
    return change._replace(path=rename(change.path), port_lines=lines)


def seconds_per_module(options: Options) -> float:
    return options.timeout or SECONDS_PER_MODULE


def seconds_in_all(options: Options, count: int) -> float:
    """The worker limits each module itself; this only ends a worker that hangs."""
    return 120 + 10 * count * seconds_per_module(options)


def job_for(target: Target) -> dict[str, Any]:
    forward = target.node.methods.get("forward")
    return {
        "key": target.key,
        "path": script_path(target.path),
        "name": target.name,
        "line": target.line,
        "nested_in": target.nested_in,
        "forward": forward and (forward.line, lines_of(forward)[-1]),
        "simulated": False,
    }


def order_files(project: ModuleIndex, task: str, jobs: list[dict[str, Any]], options: Options) -> Overlay:
    named = [pair for job in jobs for pair in _named_in(job)]
    plans = {script_path(path): plan for path, plan in loading_plans(project, named).items()}
    workers = min(os.cpu_count() or 1, MAX_WORKERS)
    order = {
        "task": task,
        "jobs": [{**job, "number": number} for number, job in enumerate(jobs)],
        "plans": plans,
        "libraries": sorted({name for job in jobs for _, name in plans[job["path"]]["imports"]}),
        "may_simulate": options.device != "cpu",
        "workers": workers,
        "seconds": seconds_per_module(options),
        "memory": (options.memory or default_memory()) // workers,
    }
    scripts = {
        script_path(path): module.file.text.encode("utf-8", "surrogateescape")
        for path, module in project.modules.items()
        if script_path(path) != path
    }
    return {**scripts, f"{HARNESS}.py": HARNESS_SOURCE.encode(), f"{HARNESS}.json": json.dumps(order).encode()}


def _named_in(job: dict[str, Any]) -> list[tuple[str, str]]:
    """The project's classes and functions that may be arguments, as names and paths."""
    own = (
        job["recipe"].get("own", []) if "recipe" in job else [(k, it["path"]) for k, it in job["hints"]["own"].items()]
    )
    return [(name, source_path(path)) for name, path in own]


def with_files(tree: Tree, files: Overlay) -> Tree:
    return tree._replace(overlay={**tree.overlay, **files})
