"""The loops that lie between the making of a scheduler and its `step`, and how to tell their first turn."""

from typing import NamedTuple

from fixers.context import Context
from fixers.queries.control_flow import earlier, function_of
from fixers.queries.purity import is_lookup
from fixers.queries.training.idle_parameters import reassigned
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class Counter(NamedTuple):
    name: str
    """As it is called where the scheduler steps."""
    start: str


def counters(step: n.Call, made: Node, context: Context) -> list[Counter] | None:
    """Counters that are all at their start in the first call of `step`, and only then. None if there are no such."""
    found: list[Counter] = []
    node: Node = step
    names: dict[str, str] | None = None  # the names of the present function, as they are called at the step
    for _ in range(3):
        for inner, owner in zip([node, *node.ancestors()], node.ancestors()):
            if owner.contains(made) or isinstance(owner, n.Module):
                return found[::-1] or None
            if isinstance(owner, n.FunctionDef):
                break
            if isinstance(owner, n.For) and not _picks_one(owner, step):
                counter = _counter(owner)
                if not counter or names is not None and (counter.name not in names or not counter.start.isdigit()):
                    return None
                found.append(counter if names is None else counter._replace(name=names[counter.name]))
            elif not _always_reaches(owner, inner, step, made, context):
                return None
        calls = context.facts.callers(function := function_of(node))
        if len(calls) != 1 or not isinstance(calls[0], n.Call) or not isinstance(function, n.FunctionDef):
            return None
        node, names = calls[0], _passed(calls[0], function, names)
    return None


def _counter(loop: n.For) -> Counter | None:
    call, target = loop.iterable, loop.target
    while isinstance(call, n.Call) and call.func.label == "tqdm" and call.args:
        call = call.args[0]
    if not isinstance(call, n.Call) or call.starred:
        return None
    if call.func.label in ("range", "xrange", "trange") and len(call.args) in (1, 2):
        start = call.args[0] if len(call.args) == 2 else None
    elif call.func.label == "enumerate" and isinstance(target, n.Tuple):
        start, target = call.arg(1, "start"), target.children[0]
    else:
        return None
    names = {target.label, *(it.label for it in (start.walk() if start else ()) if it.label)}
    if not isinstance(target, n.Name) or any(it.label in names and is_stored(it) for it in loop.body.walk()):
        return None
    simple = start is None or isinstance(start, n.Number) or is_lookup(start)
    return Counter(target.label, start.text if start else "0") if simple else None


def _picks_one(loop: n.For, step: n.Call) -> bool:
    """Whether the loop steps each scheduler once: it goes over schedulers, or over phases of which one trains."""
    if step.receiver and loop.target.text == step.receiver.text:
        return True
    tests = [it.test for it in step.ancestors() if isinstance(it, n.Branch) and loop.contains(it)]
    return any(_names_phase(test, loop) for test in tests)


def _names_phase(test: Node, loop: n.For) -> bool:
    if not (isinstance(test, n.Compare) and test.label == "==" and isinstance(loop.iterable, n.List | n.Tuple)):
        return False
    return test.left.text == loop.target.text and [it.text for it in loop.iterable.children].count(test.right.text) == 1


def _always_reaches(owner: Node, inner: Node, step: n.Call, made: Node, context: Context) -> bool:
    """Whether `inner` runs in every turn of the loops around it, if in any."""
    if isinstance(owner, n.Block):
        skips = (it for statement in earlier(inner) for it in statement.find(n.Keyword) if it.label == "continue")
        returns = (it for statement in earlier(inner) for it in statement.find(n.Return))
        if any(function_of(it) is function_of(owner) is not function_of(made) for it in returns):
            return False
        return not any(it.enclosing(n.For, n.While) is owner.enclosing(n.For, n.While) for it in skips)
    if not isinstance(owner, n.If):
        return not isinstance(owner, n.While | n.Lambda | n.Comprehension | n.Handler)
    loops = [it for it in owner.ancestors() if isinstance(it, n.For)]
    tests = [branch.test for branch in owner.branches if branch.start <= inner.start]
    varying = {it.label for it in (loops[-1] if loops else function_of(owner)).find(n.Name) if is_stored(it)}
    if function_of(owner) is not function_of(made):  # a global may be counted up by the caller
        varying |= {it.label for it in owner.file.of(n.Name) if is_stored(it) and it.enclosing(n.For, n.While)}
    varying -= {"self", step.receiver.text if step.receiver else ""}

    def varies(node: Node) -> bool:
        if isinstance(node, n.Attribute):
            return node.text != step.func.children[0].text and reassigned(node.label, context)
        return isinstance(node, n.Call) or isinstance(node, n.Name) and node.label in varying

    return all(any(_names_phase(test, loop) for loop in loops) or not any(map(varies, test.walk())) for test in tests)


def _passed(call: n.Call, function: n.FunctionDef, names: dict[str, str] | None) -> dict[str, str]:
    parameters = [it.name for it in function.parameters.items if it.name != "self"]
    given = {name: call.arg(position, name) for position, name in enumerate(parameters)}
    return {
        it.label: name if names is None else names[name]
        for name, it in given.items()
        if isinstance(it, n.Name) and (names is None or name in names)
    }
