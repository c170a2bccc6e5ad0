from fixers.analysis.scopes import own_nodes, scope_of
from fixers.context import Context, remembered
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.rules.speed.base import SpeedRule, reachable
from fixers.rules.timing.steps import is_backward, is_forward
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_GRADIENT_WORDS = {"backward", "grad", "autograd", "requires_grad", "requires_grad_", "retain_grad", "register_hook"}
_MODE_WORDS = {"no_grad", "inference_mode", "set_grad_enabled", "enable_grad", "volatile"}
_LEAVES_GRAPH = {"item", "detach", "data", "tolist", "numpy", "argmax", "size", "shape"}
MOST_FOLLOWED = 500


class EvaluationGraph(SpeedRule):
    """Run an evaluation loop under `torch.no_grad()`.

    `model.eval()` does not stop autograd, which keeps every activation for a backward pass that never comes. The loop
    is left alone if it mentions gradients, or if one of its results may reach a backward pass.
    """

    name = "evaluation-graph"
    kinds = (n.For,)
    before = """
        model = nn.Linear(4, 2)
        model.eval()
        for batch in batches:
            print(model(batch).argmax(1))
    """
    after = """
        model = nn.Linear(4, 2)
        model.eval()
        with torch.no_grad():
            for batch in batches:
                print(model(batch).argmax(1))
    """

    def transform(self, loop: n.For, context: Context) -> Outcome:
        if not _follows_eval(loop, context) or _mode_is_set(loop, context):
            return None
        nodes = list(reachable(loop, context))
        passes = [node for node in nodes if is_forward(node, context)]
        if not passes or any(map(_needs_autograd, nodes)) or any(_is_yield(node) for node in own_nodes(loop)):
            return None
        if any(context.value(node).volatile for node in passes) or _reach_backward(passes, context):
            return None
        return fixed("Build no graph while evaluating.", context.edit.enclose([loop], "with torch.no_grad():"))


def _is_yield(node: Node) -> bool:
    return isinstance(node, n.Yield | n.Await)


def _follows_eval(loop: n.For, context: Context) -> bool:
    siblings = loop.parent.children if loop.parent else []
    calls = [each.value for each in siblings if isinstance(each, n.ExprStatement) and each.end <= loop.start]
    modes = [call for call in calls if isinstance(call, n.Call) and call.method in ("eval", "train")]
    return bool(modes) and modes[-1].method == "eval"


def _needs_autograd(node: Node) -> bool:
    return isinstance(node, n.Attribute | n.Name | n.Argument) and node.label in _GRADIENT_WORDS | _MODE_WORDS


@remembered
def _mode_is_set(node: Node, context: Context, depth: int = 3) -> bool:
    for ancestor in node.ancestors():
        heads = ancestor.items if isinstance(ancestor, n.With) else getattr(ancestor, "decorators", ())
        if any(part.label in _MODE_WORDS for head in heads for part in head.walk()):
            return True
    callers = context.facts.callers(scope_of(node)) if depth else []
    return bool(callers) and all(_mode_is_set(caller, context, depth - 1) for caller in callers)


def _reach_backward(passes: list[Node], context: Context) -> bool:
    """Follow each result through everything that is computed from it."""
    waiting, seen = list(passes), {node.site for node in passes}
    while waiting:
        for use in context.facts.uses(waiting.pop()):
            result = use.parent
            if isinstance(result, n.Attribute) and result.label in _LEAVES_GRAPH:
                continue
            while result is not None and result.site not in seen and not isinstance(result, n.Block | n.Branch):
                if is_backward(result) or _needs_autograd(getattr(result, "func", result)) or len(seen) > MOST_FOLLOWED:
                    return True
                seen.add(result.site)
                waiting += [result, *_filled_by(result, context)]
                result = None if isinstance(result, n.Statement) else result.parent
    return False


def _filled_by(node: Node, context: Context) -> list[Node]:
    """What made the list or tensor that `xs.append(y)` or `xs[i] = y` stores into."""
    owners = (
        [node.receiver] if isinstance(node, n.Call) and node.method in ("append", "extend", "add_", "copy_") else []
    )
    if isinstance(node, n.Assign | n.AugAssign):
        owners += [target.value for target in node.children[:-1] if isinstance(target, n.Subscript)]
    return [origin for owner in owners if owner for origin in context.facts.origins(owner)]
