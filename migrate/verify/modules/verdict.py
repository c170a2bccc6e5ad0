"""Turn the comparison of the classes into a verdict that claims no more than they showed."""

import shlex
from dataclasses import replace

from migrate.verify.modules import orders
from migrate.verify.modules.project import ModuleIndex, Target, lines_of
from migrate.verify.modules.recipes import Prospect
from migrate.verify.reference.doubts import rests_on
from migrate.verify.request import Change, Request
from migrate.verify.verification import Difference, ModuleResult, TestResult, Verification
from migrate.words import count

USE_RUN = "Give a command with --run to verify the rest."
SCOPE_NOTE = (
    "Without --run, only the modules' constructors and their forward and backward passes ran, on made-up inputs."
    " Data loading, training loops and everything else did not."
)


def conclude(
    request: Request, findings: list[Prospect], compared: Verification | None, original: ModuleIndex, port: ModuleIndex
) -> Verification:
    options = request.options
    result = compared or Verification(
        "inconclusive",
        "real" if options.legacy_python or options.legacy_env else "emulated",
        edits_never_run=tuple(request.migration.edits) if request.migration else (),
    )
    tests = {test.name: test for test in result.tests}
    difference = result.first_difference and _placed(result.first_difference, tests, port)
    by_key = {finding.target.key: finding for finding in findings}
    modules = tuple(_module(finding, by_key, tests, difference, port) for finding in findings)
    unread = [f"{path} was not examined: {why}" for path, why in (port.unread | original.unread).items()]
    result = replace(
        result,
        first_difference=difference,
        notes=(*([SCOPE_NOTE] if compared else []), *map(_plain, result.notes), *unread),
        steps=0,
        original_losses=(),
        port_losses=(),
        edits_run=tuple(map(_at_source, result.edits_run)),
        edits_never_run=tuple(map(_at_source, result.edits_never_run)),
        culprit=result.culprit and replace(result.culprit, change=_at_source(result.culprit.change)),
        tests=(),
        modules=modules,
    )
    for path in port.unread.keys() & original.modules.keys():
        broken = Difference("failure", f"the port's {path} cannot be read: {port.unread[path]}", path)
        return replace(result, verdict="differs", reason=f"Only {broken.message}.", first_difference=broken)
    return replace(result, reason=_reason(result))


def _reason(result: Verification) -> str:
    total = len(result.modules)
    agreed = sum(module.status == "equivalent" for module in result.modules)
    if not total:
        return "Nothing ran: the project has no nn.Module class or autograd Function. Give a command with --run."
    if result.verdict == "differs" and result.first_difference:
        return result.first_difference.sentence
    if not agreed and not result.reason.startswith(("The original", "The project's")):
        return f"No module could be compared ({total} found). Give a command with --run."
    tally = f"{agreed} of {count(total, 'module')} agreed in forward and backward passes on made-up inputs"
    if result.verdict == "equivalent":
        assumed = f" {rests_on(result.assumed)}" if result.assumed else ""
        return f"{tally}. Nothing outside the modules ran.{assumed}"
    if "none of the edits" in result.reason:
        return f"{tally}, but none of the edits is in code that they ran. {USE_RUN}"
    return _plain(result.reason)


def _module(
    finding: Prospect,
    findings: dict[str, Prospect],
    tests: dict[str, TestResult],
    difference: Difference | None,
    port: ModuleIndex,
) -> ModuleResult:
    target = port.target(finding.target.key) or finding.target
    host = findings[finding.inside] if finding.inside else finding
    test = tests.get(host.target.key)
    result = ModuleResult(target.name, target.path, target.line, "not verified")
    if finding.inside and not (test and test.status == "equivalent"):
        if difference and _holds(target, difference):
            return replace(result, status="differs", detail=difference.message)
        return replace(result, detail=f"it ran only inside {host.target.name}, which was not found equivalent")
    if not test:
        return replace(result, detail=finding.reason or "the comparison did not reach it")
    if test.status == "equivalent":
        how = f"inside {host.target.name}" if finding.inside else finding.call
        return replace(result, status="equivalent", detail="; ".join([how, *host.gaps]))
    if test.status in ("differs", "broken"):
        return replace(result, status="differs", detail=f"{_plain(test.detail)}; in {finding.call}")
    if test.status == "inconclusive":
        return replace(result, detail=_plain(test.detail))
    return replace(result, detail=f"the original fails on other values: {_plain(test.detail)}")


def _holds(target: Target, difference: Difference) -> bool:
    return difference.path == target.path and difference.line in lines_of(target.node)


def _placed(difference: Difference, tests: dict[str, TestResult], port: ModuleIndex) -> Difference:
    """A difference that was seen from the harness belongs to the class that it called."""
    failing = [test for test in tests.values() if test.status in ("differs", "broken")]
    test = next((test for test in failing if test.detail and difference.message.endswith(test.detail)), None)
    target = port.target(test.name) if test else None
    path, line, message = difference.path, difference.line, difference.message
    if test and target:
        message = f"in {target.name}, {'the port fails with ' * (test.status == 'broken')}{test.detail}"
    if not path or path.startswith(orders.HARNESS):
        path, line = (target.path, _likeliest_line(target, difference)) if target else (None, None)
    return replace(difference, message=_plain(message), path=path and orders.source_path(path), line=line, step=None)


def _likeliest_line(target: Target, difference: Difference) -> int:
    names = {"gradient": ("backward", "forward"), "parameter": ("__init__",)}.get(difference.kind, ("forward",))
    methods = target.node.methods
    return next((methods[name].name.line for name in names if name in methods), target.line)


def _plain(text: str) -> str:
    return text.replace(orders.NOTEBOOK_SUFFIX, "").replace(f" --run {shlex.quote(orders.COMMAND)}", "")


def _at_source(change: Change) -> Change:
    return orders.moved(change, orders.source_path)
