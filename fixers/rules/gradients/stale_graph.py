from collections.abc import Hashable

from fixers.analysis.values import Instance, Object
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.control_flow import bound_to, earlier, function_of, is_gradient, is_zero_grad, later, next_after
from fixers.queries.graphs.writes import without_grad
from fixers.queries.training.optimizers import optimizer_steps, stepped
from fixers.queries.training.schedulers import makers
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_CUTS = ("detach", "data", "item", "size", "shape", "numpy")
_TRAINED = "[p for group in $optimizer.param_groups for p in group['params'] if p.requires_grad]"


class StaleGraph(Rule):
    """Handle a backward pass through weights that an optimizer has stepped since the forward pass.

    It used the new weights without a word, and now raises. Where those gradients were thrown away, as a generator's are
    in a discriminator's step, `inputs=` leaves them out. If they were used they were wrong, and a person must choose.
    """

    name = "stale-graph"
    methods = ("backward",)
    before = """
        G, D = nn.Linear(2, 2), nn.Linear(2, 1)
        opt_g, opt_d = optim.Adam(G.parameters()), optim.Adam(D.parameters())
        score = D(G(noise)).mean()
        opt_g.step()
        score.backward()
        opt_d.step()
    """
    after = before.replace("backward()", f"backward(inputs={_TRAINED.replace('$optimizer', 'opt_d')})")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        statement = call.parent
        if call.receiver is None or not isinstance(statement, n.ExprStatement) or call.argument(None, "inputs"):
            return None
        steps = [it for line in earlier(statement) for it in line.find(n.Call) if stepped(it, context)]
        graph = _graph(call.receiver, context) if steps else []
        stale = {it: step for step in steps for it in graph if it.end < step.start and _trained_by(it, step, context)}
        if not stale or not context.before("steps-noticed"):
            return None
        own = [it for line in later(statement) for it in line.find(n.Call) if stepped(it, context)][:1]
        upstream = [it for node in stale for it in _graph(node.parent or node, context)]
        needed = not own or any(_trained_by(it, own[0], context) for it in upstream)
        if needed or not _weights(own[0], context) or not _discarded(call, own[0], context):
            return todo(
                f"Line {min(it.line for it in stale.values())} changes weights that this pass needs, which now raises. "
                "Run both backward passes before either step, or the forward pass again; the results will change."
            )
        edit = context.edit.add_argument(call, f"inputs={_TRAINED}", optimizer=_optimizer(own[0], context).text)
        return fixed(
            "Leave out the weights that have been stepped; their gradients were discarded.", edit, certain=True
        )


def _graph(result: Node, context: Context) -> list[Node]:
    """The names and attributes, within its function, that a result is computed from with a gradient."""
    found: dict[Node, None] = {}
    waiting = [result]
    while waiting:
        node = waiting.pop()
        if node in found or isinstance(node, n.Attribute) and node.label in _CUTS:
            continue
        if without_grad(node, context) or context.value(node).is_number:
            continue
        found[node] = None
        source = None if _is_model(node, context) else bound_to(node)
        waiting += [source] if source and function_of(source) is function_of(result) else node.children
    return [node for node in found if isinstance(node, n.Name | n.Attribute) and _is_operand(node, result)]


def _is_model(node: Node, context: Context) -> bool:
    """The expression that built or wrapped a model is no part of a forward pass."""
    parent, value = node.parent, context.value(node)
    called = isinstance(parent, n.Call) or isinstance(parent, n.Attribute) and parent.label == "forward"
    return called or bool(value.of(Object) or value.of(Instance)) and not value.tensors


def _is_operand(node: Node, result: Node) -> bool:
    """`self` in `self.net(x)` is none."""
    return not isinstance(node.parent, n.Attribute) or node.parent.label == "forward" or node is result


def _optimizer(step: Node, context: Context) -> Node:
    return stepped(step, context) or step


def _identity(node: Node, context: Context) -> set[Hashable]:
    value = context.value(node)
    if value.is_tensor:
        return set(value.sources)
    return {*value.of(Object), *value.of(Instance)}


def _weights(step: Node, context: Context) -> set[Hashable]:
    """The modules and tensors that the stepping optimizer was given."""
    given = [it.arg(0, "params") for it in makers(_optimizer(step, context), context) if isinstance(it, n.Call)]
    given += [bound_to(name) for it in given if it for name in it.find(n.Name) if name.parent and not name.parent.label]
    found: set[Hashable] = set()
    for node in (node for it in given if it for node in it.walk()):
        owner = isinstance(node.parent, n.Attribute) and node.parent.label in ("parameters", "named_parameters")
        if owner or isinstance(node.parent, n.List | n.Tuple) and context.value(node).is_tensor:
            found |= _identity(node, context)
    return found


def _trained_by(node: Node, step: n.Call, context: Context) -> bool:
    return bool(_identity(node, context) & _weights(step, context))


def _discarded(backward: n.Call, own: n.Call, context: Context) -> bool:
    """Whether, on every path, the gradients of every other optimizer are cleared before anything uses them."""
    mine = _identity(_optimizer(own, context), context)
    for step in optimizer_steps(context):
        optimizer = _identity(_optimizer(step, context), context)
        other = step is not own and not (optimizer and optimizer <= mine)
        if other and _used_before_cleared(backward, step, optimizer, context):
            return False
    return True


def _used_before_cleared(backward: n.Call, step: Node, optimizer: set[Hashable], context: Context) -> bool:
    weights = _weights(step, context)

    def cleared(node: Node) -> bool:
        owner = _identity(node.children[0].children[0], context) if is_zero_grad(node) else set()
        return any(whole and whole <= owner for whole in (optimizer, weights))

    return bool(next_after(backward, lambda node: node is step or is_gradient(node, context), cleared, context))
