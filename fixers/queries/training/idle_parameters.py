"""Whether some parameter can get a gradient in one step and none in a later one."""

from fixers.analysis.values import NOTHING, Instance, Object
from fixers.context import Context
from fixers.queries.control_flow import executed, function_of, is_backward, loops_around, runs_once
from fixers.queries.uses import mentioning
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_DRAWS = {"random", "rand", "randn", "randint", "randrange", "choice", "sample", "uniform", "bernoulli", "item"}


def reason_to_idle(start: Node, context: Context) -> Node | None:
    """A choice, in the training step that `start` belongs to, of what takes part in the loss."""
    nodes = list(executed([_step_around(start, context)], context))
    last = max((i for i, node in enumerate(nodes) if is_backward(node)), default=len(nodes))
    forward = {node.site for node in nodes[: last + 1]}
    choices = (node for node in nodes if _chooses(node, forward, context))
    return next(choices, None) or _late_freeze(start, context)


def _step_around(node: Node, context: Context) -> Node:
    """The body of the nearest loop or function that runs a backward pass."""
    seen = set()
    while (scope := function_of(node)) not in seen:
        seen.add(scope)
        for body in [*(loop.body for loop in loops_around(node)), getattr(scope, "body", scope)]:
            if any(map(is_backward, executed([body], context))):
                return body
        node = next(iter(context.facts.callers(scope)), node)
    return node


def _chooses(node: Node, forward: set[int], context: Context) -> bool:
    parts: list[Node]
    match node:
        case n.If():
            tests, parts = [branch.test for branch in node.branches], [branch.body for branch in node.branches]
        case n.IfExp():
            tests, parts = [node.test], [node.body, node.orelse]
        case n.For(iterable=n.Call() | n.Subscript() as counted):
            drawn = any(_draws(it) for x in (counted, *_origins(counted, context)) for it in x.walk())
            tests, parts = [counted] if drawn or isinstance(counted, n.Subscript) else [], [node.body]
        case n.Subscript() if _learns(node, context) or _one_of_several_results(node, context):
            return node.site in forward and _varies(node.index, context) and not _goes_through_all(node)
        case n.Call(func=n.Name(label="getattr")) if len(node.args) > 1:
            return node.site in forward and context.value(node.args[1]).const is None
        case n.Call(func=n.Name() as layer) if _learns(layer, context):
            return len(context.value(layer).atoms - {NOTHING}) > 1 and _is_parameter(layer)
        case _:
            return False
    inside = (it for part in parts for it in part.walk() if it.site in forward)
    return any(_varies(test, context) for test in tests) and any(_joins_graph(it, context) for it in inside)


def _draws(node: Node) -> bool:
    return isinstance(node, n.Call) and node.func.label in _DRAWS


def _origins(node: Node, context: Context) -> list[Node]:
    return [origin for name in node.find(n.Name) for origin in context.facts.origins(name)]


def _learns(node: Node, context: Context) -> bool:
    value = context.value(node)
    atoms = [*value.of(Object), *value.of(Instance)]
    return any(
        name.startswith("torch.nn.") and "Loss" not in name for it in atoms for name in context.facts.classes(it)
    )


def _one_of_several_results(node: n.Subscript, context: Context) -> bool:
    return not context.value(node.value).tensors and any(it.grad for it in context.value(node).tensors)


def _goes_through_all(node: n.Subscript) -> bool:
    """`layers[i]` in a loop over `i` that holds no backward pass."""
    names = {it.label for it in node.index.find(n.Name)}
    loops = [it for it in loops_around(node) if isinstance(it, n.For) and not any(map(is_backward, it.walk()))]
    return any(names & {name.label for name in loop.target.find(n.Name)} for loop in loops)


def _is_parameter(name: Node) -> bool:
    bound = [it for it in function_of(name).find(n.Name) if it.label == name.label and is_stored(it)]
    loops = [it.enclosing(n.For, n.Parameter, n.Assign) for it in bound]
    return any(
        isinstance(it, n.Parameter) or isinstance(it, n.For) and any(map(is_backward, it.walk())) for it in loops
    )


def _joins_graph(node: Node, context: Context) -> bool:
    if is_backward(node) or isinstance(node, n.Keyword) and node.label in ("continue", "break"):
        return True
    return isinstance(node, n.Call | n.Name) and any(it.grad for it in context.value(node).tensors)


def _varies(test: Node, context: Context) -> bool:
    """Whether the expression can differ from one step to the next."""
    if context.value(test).const is not None:
        return False
    if isinstance(test, n.Compare) and test.right.label == "None":
        atoms = context.value(test.left).atoms
        return NOTHING in atoms and len(atoms) > 1 and isinstance(test.left, n.Name)
    scope, loops = function_of(test), loops_around(test)
    region = scope if isinstance(scope, n.FunctionDef) else loops[-1] if loops else test
    changing = {it.label for it in region.find(n.Name) if is_stored(it)}
    for node in test.walk():
        if _draws(node) or isinstance(node, n.Attribute) and reassigned(node.label, context):
            return True
        if isinstance(node, n.Name) and node.label in changing and not isinstance(node.parent, n.Attribute):
            return True
        if isinstance(node, n.Call) and node.receiver and context.value(node.receiver).tensors:
            return node.method not in ("dim", "size")
    return False


def reassigned(attribute: str, context: Context) -> bool:
    """Whether an attribute of this name may change once the program is set up."""
    stores = (it for it in mentioning(attribute, context) if isinstance(it, n.Attribute) and is_stored(it))
    return any(loops_around(it) or function_of(it).label != "__init__" and not runs_once(it, context) for it in stores)


def _late_freeze(start: Node, context: Context) -> Node | None:
    """A parameter that is frozen once training has begun."""
    for node in (*mentioning("requires_grad", context), *mentioning("requires_grad_", context)):
        if node.file is start.file and _may_freeze(node, context):
            places = [node, *context.facts.callers(function_of(node))]
            if any(_after_training_starts(place, context) for place in places):
                return node
    return None


def _may_freeze(attribute: Node, context: Context) -> bool:
    match attribute.parent:
        case n.Assign(value=flag) if is_stored(attribute):
            return not context.value(flag).const
        case n.Call(method="requires_grad_", arguments=[argument]):
            return not context.value(argument.value).const
    return False


def _after_training_starts(node: Node, context: Context) -> bool:
    scope = function_of(node)
    before = [it for it in getattr(scope, "body", scope).children if it.start <= node.start]
    return any(map(is_backward, executed(before, context)))
