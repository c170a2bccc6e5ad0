"""Which expressions are optimizers: by their class, or else by what the code does with them."""

from fixers.analysis.values import Container, Object, Value
from fixers.context import Context
from fixers.queries.control_flow import binding, function_of, is_backward
from fixers.queries.uses import call_taking, mentioning, passed_to
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

SCHEDULERS = "torch.optim.lr_scheduler."
_SCALERS = {"torch.cuda.amp.GradScaler", "torch.amp.GradScaler"}


def classes_of(node: Node, context: Context) -> set[str]:
    return {name for atom in context.value(node).atoms for name in context.facts.classes(atom)}


def members_used(node: Node, context: Context) -> frozenset[str]:
    """The attributes that the project asks of this same object, anywhere. A scheduler asks for `param_groups`."""

    def members() -> frozenset[str]:
        target = binding(node) if isinstance(node, n.Name) else None
        home = function_of(target) if target else node.enclosing(n.ClassDef) or node.file.nodes[-1]
        places = [it for it in home.find(type(node)) if it.text == node.text]
        places += [it for origin in context.facts.origins(node) for it in context.facts.appearances(origin)]
        scheduled = ["param_groups" for it in places if passed_to(it, context).startswith(SCHEDULERS) and _is_first(it)]
        return frozenset([*scheduled, *(it.parent.label for it in places if isinstance(it.parent, n.Attribute))])

    return context.once(("members", node.site), members)


def is_optimizer(node: Node, context: Context) -> bool:
    """Whether it may be one of torch's, or is of another class and is used as one."""
    if of_torch := [name for name in classes_of(node, context) if name.startswith("torch.")]:
        return any(name.startswith("torch.optim.") and not name.startswith(SCHEDULERS) for name in of_torch)
    members = members_used(node, context)
    return bool(members & {"param_groups", "add_param_group"}) or members >= {"zero_grad", "step"}


def stepped(node: Node, context: Context) -> Node | None:
    """The optimizer, if this call steps one."""
    if not _is_step(node) or not isinstance(node, n.Call) or node.receiver is None:
        return None
    if classes_of(node.receiver, context) & _SCALERS:
        return node.arg(0, "optimizer")
    return node.receiver if is_optimizer(node.receiver, context) or _ends_a_pass(node, context) else None


def optimizer_steps(context: Context) -> list[Node]:
    """Every call in the project that steps an optimizer."""

    def sites() -> list[int]:
        return [it.parent.site for it in mentioning("step", context) if it.parent and stepped(it.parent, context)]

    return list(map(context.facts.project.node, context.once("optimizer steps", sites)))


def may_be_same(first: Node, second: Node, context: Context) -> bool:
    one, other = context.value(first), context.value(second)
    return one.unknown or other.unknown or bool(one.atoms & other.atoms)


def is_plain_sgd(optimizer: Value, context: Context) -> bool:
    """To any other optimizer, a zero gradient and none are not the same."""
    held = context.facts.held
    settings = (held(optimizer, name) for name in ("momentum", "weight_decay", "<open>"))
    grouped = any(it.kind == "dict" for it in context.facts.elements(held(optimizer, "params")).of(Container))
    plain = optimizer.every(lambda atom: type(atom) is Object and atom.name == "torch.optim.SGD")
    return plain and not grouped and not any(setting and setting.const != 0 for setting in settings)


def _is_first(argument: Node) -> bool:
    call = call_taking(argument)
    return call is not None and call.arg(0, "optimizer") is argument


def _is_step(node: Node) -> bool:
    return isinstance(node, n.Call) and node.method == "step"


def _ends_a_pass(step: n.Call, context: Context) -> bool:
    """A bare `step()` on something unknown is the optimizer's, if no other step can use the backward pass above it."""
    if (
        step.arguments
        or not isinstance(step.parent, n.ExprStatement)
        or not context.value(step.func.children[0]).unknown
    ):
        return False
    calls = [it for it in function_of(step).find(n.Call) if is_backward(it) or _is_step(it)]
    above = [it for it in calls if it.end <= step.start]
    below = calls[len(above) + 1 :]
    rival = below and _is_step(below[0]) and is_optimizer(below[0].func.children[0], context)
    return bool(above) and is_backward(above[-1]) and not rival


ADAMS = ("torch.optim.Adam", "torch.optim.AdamW")
