"""Compare the two sides module by module. The comparison itself is that of a command whose tests are the classes."""

import contextlib
from dataclasses import replace
from typing import Any

from migrate.progress import Progress
from migrate.project.tree import Overlay
from migrate.verify.by_command import check_limits, verify_command
from migrate.verify.modules import orders
from migrate.verify.modules.project import ModuleIndex
from migrate.verify.modules.recipes import Prospect, find_recipes
from migrate.verify.modules.signatures import Unfit, fit
from migrate.verify.modules.verdict import conclude
from migrate.verify.request import Request, Rewrite
from migrate.verify.verification import Verification

DEFAULT_SEEDS = 1


def verify_modules(request: Request, progress: Progress) -> Verification:
    check_limits(request.options)
    original, port = ModuleIndex(request.original), ModuleIndex(request.port)
    findings = find_recipes(original, request, progress) if original.targets else []
    findings = [_fitted(finding, original, port) for finding in findings]
    ready = [finding for finding in findings if finding.recipe]
    compared = verify_command(_as_command(request, ready, original, port), progress) if ready else None
    return conclude(request, findings, compared, original, port)


def _port_job(finding: Prospect, original: ModuleIndex, port: ModuleIndex) -> dict[str, Any]:
    """Raises Unfit."""
    assert finding.recipe
    if not (theirs := port.target(finding.target.key)):
        raise Unfit("the port has no class of this name in this file")
    recipe = fit(finding.recipe, finding.target, original, theirs, port)
    return orders.job_for(theirs) | {"recipe": recipe, "simulated": finding.simulated}


def _fitted(finding: Prospect, original: ModuleIndex, port: ModuleIndex) -> Prospect:
    try:
        if finding.recipe:
            _port_job(finding, original, port)
    except Unfit as error:
        return Prospect(finding.target, reason=str(error))
    return finding


def _as_command(request: Request, ready: list[Prospect], original: ModuleIndex, port: ModuleIndex) -> Request:
    options = request.options

    def files_for(project: ModuleIndex) -> Overlay:
        jobs = []
        for finding in ready:
            with contextlib.suppress(Unfit):
                jobs.append(_port_job(finding, original, project))
        return orders.order_files(project, "compare", jobs, options)

    def render(kept: frozenset[int]) -> Overlay:
        assert request.migration
        overlay = request.migration.render(kept)
        return {**overlay, **files_for(ModuleIndex(orders.with_files(request.original, overlay)))}

    migration = request.migration and Rewrite(
        [orders.moved(change, orders.script_path) for change in request.migration.edits],
        [orders.moved(change, orders.script_path) for change in request.migration.todos],
        render,
    )
    return Request(
        orders.with_files(request.original, files_for(original)),
        orders.with_files(request.port, files_for(port)),
        request.era,
        replace(
            options,
            run=orders.COMMAND,
            seeds=options.seeds or DEFAULT_SEEDS,
            steps=None,
            timeout=orders.seconds_in_all(options, len(ready)),
            speed=False,
            device="cpu",  # the worker simulates one for just the classes that need it
        ),
        migration,
    )
