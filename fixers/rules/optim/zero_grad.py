from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries.control_flow import is_backward, is_gradient, next_after
from fixers.queries.training.idle_parameters import reason_to_idle
from fixers.queries.training.optimizers import is_plain_sgd, stepped
from fixers.queries.uses import mentioning
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class ZeroGrad(Rule):
    """Keep `zero_grad` writing zeros where something depends on them.

    It now sets gradients to None. Code that reads or adds to `.grad` then fails, and a parameter that sits out a step
    no longer moves by momentum or weight decay. Ordinary loops are the same either way, and stay as they are.
    """

    name = "zero-grad"
    methods = ("zero_grad",)
    before = """
        optimizer.zero_grad()
        weight.grad += update
    """
    after = """
        optimizer.zero_grad(set_to_none=False)
        weight.grad += update
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner = call.receiver
        if owner is None or call.arguments or not context.predates("zero-grad-none").maybe:
            return None
        value, maybe_own = context.value(owner), context.facts.defines(owner, "zero_grad")
        if not value.unknown and (maybe_own or not context.facts.is_a(owner, "torch.", "torchvision.")):
            return None
        reason = _reason(call, context, only_direct=maybe_own)
        if not reason or not context.before("zero-grad-none"):
            return None
        edit = context.edit.add_argument(call, "set_to_none=False")
        return fixed(reason, edit, _accepting_the_flag(context) if maybe_own else [])


def _accepting_the_flag(context: Context) -> list[Edit]:
    """An optimizer of unknown class may be one of the project's own, whose method must then take the argument."""
    edits = []
    for name in mentioning("zero_grad", context):
        method = name.parent
        if isinstance(method, n.FunctionDef) and name is method.name and method.parameters.items:
            last = method.parameters.items[-1]
            if last.label != "**" and all(it.name != "set_to_none" for it in method.parameters.items):
                edits.append(context.edit.splice(method.parameters, last.end, last.end, ", set_to_none=False"))
    return edits


def _reason(call: n.Call, context: Context, only_direct: bool) -> str | None:
    def depends(node: Node) -> bool:
        return is_gradient(node, context) or _moves_on_zeros(node, context)

    def refills(node: Node) -> bool:
        with_closure = (
            len(node.children) > 1 and (optimizer := stepped(node, context)) and optimizer.start == node.start
        )
        return is_backward(node) or bool(with_closure)

    if found := next_after(call, depends, refills, context):
        return f"Line {found.line} of {found.file.path} can see the zeros, which are now None."
    if only_direct:
        return None
    if context.once("shared gradients", lambda: _shared_gradient(context)):
        return "The project shares gradient tensors, so they must outlive this call."
    noticed = next_after(call, depends, lambda node: False, context)
    if noticed and (found := reason_to_idle(call, context) or _second_loss(call, context)):
        return f"A parameter can sit out a step (line {found.line} of {found.file.path}), with a zero gradient."
    return None


def _moves_on_zeros(node: Node, context: Context) -> bool:
    """Whether this is the step of an optimizer to which a zero gradient and none are not the same."""
    optimizer = stepped(node, context)
    return optimizer is not None and not is_plain_sgd(context.value(optimizer), context)


def _shared_gradient(context: Context) -> bool:
    stores = (it for word in ("grad", "_grad") for it in mentioning(word, context) if is_stored(it))
    return any(isinstance(it.parent, n.Assign) and is_gradient(it.parent.value, context) for it in stores)


def _second_loss(call: n.Call, context: Context) -> Node | None:
    """Another place that steps the same optimizer, presumably for a loss that involves other parameters."""
    step = next_after(call, lambda node: stepped(node, context), lambda node: False, context)
    optimizer = step and stepped(step, context)
    if not optimizer or context.value(optimizer).unknown:
        return None
    others = (it for it in mentioning("step", context) if it.children and it.parent is not step)
    return next((it for it in others if context.value(it.children[0]).atoms == context.value(optimizer).atoms), None)
