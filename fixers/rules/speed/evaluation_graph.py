from collections.abc import Iterator

from fixers.analysis.scopes import own_nodes, scope_of
from fixers.analysis.values import Array, Container, Scalar, Tensor
from fixers.bases.speed import SpeedRule
from fixers.context import Context, remembered
from fixers.findings import fixed, todo
from fixers.queries.control_flow import is_backward, reachable
from fixers.queries.training.steps import is_forward
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_GRADIENT_WORDS = {"backward", "grad", "autograd", "requires_grad", "requires_grad_", "retain_grad", "register_hook"}
_MODE_WORDS = {"no_grad", "inference_mode", "set_grad_enabled", "enable_grad", "volatile"}
_LEAVES_GRAPH = {"item", "detach", "data", "tolist", "numpy", "argmax", "size", "shape"}
_PLAIN_PACKAGES = ("torch.", "torchvision.", "builtins.", "math.", "numpy.", "logging.")
MOST_FOLLOWED = 500


class EvaluationGraph(SpeedRule):
    """Run an evaluation loop under `torch.no_grad()`.

    `model.eval()` does not stop autograd, which keeps every activation for a backward pass that never comes. The loop
    is left alone if it mentions gradients, or if one of its results may reach a backward pass. Where a result or
    the model goes to code that is out of sight, the edit is only proposed.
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
        if (
            not passes
            or any(_needs_autograd(it, context) for it in nodes)
            or any(_is_yield(node) for node in own_nodes(loop))
        ):
            return None
        results = list(_computed_from(passes, context))
        if any(context.value(node).volatile for node in passes) or len(results) > MOST_FOLLOWED:
            return None
        if any(is_backward(it) or _needs_autograd(getattr(it, "func", it), context) for it in results):
            return None
        edit = context.edit.enclose([loop], "with torch.no_grad():")
        models = (
            it for it in nodes if isinstance(it, n.Call) and any(context.facts.is_a(x, "torch.nn.") for x in it.args)
        )
        if unseen := next((it for it in (*results, *models) if _leaves_sight(it, context)), None):
            return todo(f"Building no graph is faster, and the same unless line {unseen.line} needs gradients.", edit)
        return fixed("Build no graph while evaluating.", edit)


def _is_yield(node: Node) -> bool:
    return isinstance(node, n.Yield | n.Await)


def _follows_eval(loop: n.For, context: Context) -> bool:
    siblings = loop.parent.children if loop.parent else []
    calls = [each.value for each in siblings if isinstance(each, n.ExprStatement) and each.end <= loop.start]
    modes = [call for call in calls if isinstance(call, n.Call) and call.method in ("eval", "train")]
    return bool(modes) and modes[-1].method == "eval"


def _needs_autograd(node: Node, context: Context) -> bool:
    word = (context.name(node) or "").rpartition(".")[2] if isinstance(node, n.Name) else node.label
    return isinstance(node, n.Attribute | n.Name | n.Argument) and word in _GRADIENT_WORDS | _MODE_WORDS


@remembered
def _mode_is_set(node: Node, context: Context, depth: int = 3) -> bool:
    for ancestor in node.ancestors():
        heads = ancestor.items if isinstance(ancestor, n.With) else getattr(ancestor, "decorators", ())
        if any(part.label in _MODE_WORDS for head in heads for part in head.walk()):
            return True
    callers = context.facts.callers(scope_of(node)) if depth else []
    return bool(callers) and all(_mode_is_set(caller, context, depth - 1) for caller in callers)


def _computed_from(passes: list[Node], context: Context) -> Iterator[Node]:
    """Follow each result through everything that is computed from it, to just past `MOST_FOLLOWED` nodes."""
    waiting, seen = list(passes), {node.site for node in passes}
    while waiting and len(seen) <= MOST_FOLLOWED + len(passes):
        for use in context.facts.uses(waiting.pop()):
            result = use.parent
            while result is not None and result.site not in seen and not isinstance(result, n.Block | n.Branch):
                if isinstance(result, n.Attribute) and result.label in _LEAVES_GRAPH:
                    break
                yield result
                seen.add(result.site)
                waiting += [result, *_filled_by(result, context)]
                result = None if isinstance(result, n.Statement) else result.parent


def _leaves_sight(node: Node, context: Context) -> bool:
    """Whether it hands a value to a caller, or to a function, that is not the project's and not known to be plain."""
    if isinstance(node, n.Return):
        value = context.value(node.value)
        return not context.facts.callers(scope_of(node)) and not value.is_number
    if not isinstance(node, n.Call) or context.facts.callees(node) or is_forward(node, context):
        return False
    if name := context.name(node.func):
        return not name.startswith(_PLAIN_PACKAGES)
    owner = context.value(node.receiver or node.func)
    return not owner.only(Tensor, Array, Container, Scalar) and any(
        context.value(it).tensors or context.facts.is_a(it, "torch.nn.") for it in node.args
    )


def _filled_by(node: Node, context: Context) -> list[Node]:
    """What made the list or tensor that `xs.append(y)` or `xs[i] = y` stores into."""
    owners = (
        [node.receiver] if isinstance(node, n.Call) and node.method in ("append", "extend", "add_", "copy_") else []
    )
    if isinstance(node, n.Assign | n.AugAssign):
        owners += [target.value for target in node.children[:-1] if isinstance(target, n.Subscript)]
    return [origin for owner in owners if owner for origin in context.facts.origins(owner)]
