from collections.abc import Hashable, Iterator

from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.control_flow import function_of, is_gradient, is_zero_grad, next_after
from fixers.queries.graphs.forward_passes import computed_from
from fixers.queries.graphs.stale_passes import Stale, stale_uses
from fixers.queries.training.optimizers import optimizer_steps, stepped
from fixers.queries.training.weights import OptimizerStep, identity, steps_in, weights_of, weights_used
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_TRAINED = "[p for group in $optimizer.param_groups for p in group['params'] if p.requires_grad]"
_UNNOTICED = """\
# A later backward pass goes through these weights as they are after the step, which autograd would refuse.
with torch.autograd._unsafe_preserve_version_counter(tuple(p for g in $optimizer.param_groups for p in g['params'])):"""
_CURE = "Run every backward pass before any step, or the forward pass again; the results will change."


class StaleGraph(Rule):
    """Handle a backward pass through weights that an optimizer has stepped since the forward pass.

    It used the new weights without a word, and now raises. Where those gradients were thrown away, as a generator's are
    in a discriminator's step, `inputs=` leaves them out. If they were used, they were not the true gradients. The step
    is then hidden from autograd as it used to be, which keeps the results, and a note says so.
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

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        if call.receiver is None or call.argument(None, "inputs") or not context.predates("steps-noticed").maybe:
            return
        flag = call.arg(1, "retain_graph") or call.arg(None, "retain_variables")
        retains = flag is not None and context.value(flag).const is not False
        stale = stale_uses(call.receiver, retains, context)
        if not stale or not context.before("steps-noticed"):
            return
        if own := _only_one_that_counts(call, stale, context):
            edit = context.edit.add_argument(call, f"inputs={_TRAINED}", optimizer=own.optimizer.text)
            message = "Leave out the weights that have been stepped; their gradients were discarded."
            yield fixed(message, edit, certain=True)
            return
        steps = list(dict.fromkeys(step.call for step, _ in stale))
        cause = f"Line {steps[0].line} of {steps[0].file.path} changes weights that this pass needs"
        if not context.target_has("version-counters-preserved") or not all(_stands_alone(it) for it in steps):
            yield todo(f"{cause}, which now raises. {_CURE}")
            return
        edits = [
            context.edit.enclose([it.parent or it], _UNNOTICED, optimizer=it.func.children[0].text) for it in steps
        ]
        yield fixed(f"{cause}, which autograd did not notice.", edits)
        yield note(f"{cause}, so these are not the true gradients. That is kept. {_CURE}")


def _stands_alone(step: n.Call) -> bool:
    return isinstance(step.parent, n.ExprStatement | n.Assign) and not any(step.func.find(n.Call))


def _only_one_that_counts(backward: n.Call, stale: Stale, context: Context) -> OptimizerStep | None:
    """The next step, if it is all that uses this pass, and its gradients do not go through the stale weights."""
    statement, steps = backward.parent, steps_in(function_of(backward), context)
    if not isinstance(statement, n.ExprStatement) or not statement.parent or len(backward.args) > 1:
        return None
    own = next((it for it in steps if it.when.start > backward.end and statement.parent.contains(it.when)), None)
    if (
        own is None
        or own.when is not own.call
        or any(function_of(it.when) is not function_of(backward) for it, _ in stale)
    ):
        return None
    weights = weights_of(own.optimizer, context)
    upstream = (it.node for _, use in stale for it in computed_from(use, context))
    if not weights or any(weights_used(it, context) & weights for it in upstream):
        return None
    return own if _discarded(backward, own, context) else None


def _discarded(backward: n.Call, own: OptimizerStep, context: Context) -> bool:
    """Whether, on every path, the gradients of every other optimizer are cleared before anything uses them."""
    mine = identity(own.optimizer, context)
    for step in optimizer_steps(context):
        optimizer = stepped(step, context) or step
        theirs = identity(optimizer, context)
        other = step is not own.call and not (theirs and theirs <= mine)
        if other and _used_before_cleared(backward, step, [theirs, weights_of(optimizer, context)], context):
            return False
    return True


def _used_before_cleared(backward: n.Call, step: Node, owners: list[set[Hashable]], context: Context) -> bool:
    def cleared(node: Node) -> bool:
        owner = identity(node.children[0].children[0], context) if is_zero_grad(node) else set()
        return any(whole and whole <= owner for whole in owners)

    return bool(next_after(backward, lambda node: node is step or is_gradient(node, context), cleared, context))
