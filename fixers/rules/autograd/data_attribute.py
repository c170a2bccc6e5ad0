from fixers.analysis.library.tensors import requires_grad
from fixers.analysis.values import INTEGRAL, Scalar, Tensor
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.graphs.volatile_runs import VARIABLE
from fixers.queries.graphs.writes import is_from_parameters
from fixers.queries.methods import MAY_SHARE_MEMORY
from fixers.queries.numbers.mask_uses import reshaped_uses
from fixers.queries.uses import call_taking, conversion, is_written, method_name, method_on, passed_to
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_IGNORE_HISTORY = {"item", "size", "dim", "numel", "nelement", "new", "tolist"}
_READERS = {"builtins.float", "builtins.int", "builtins.print", "builtins.len", "torch.max", "torch.min", "torch.sum"}
_READERS |= {"torchvision.utils.save_image", "torchvision.utils.make_grid"}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge", "equal")


class DataAttribute(Rule):
    """Read a tensor through `.detach()`, or directly, instead of through `.data`.

    Autograd cannot see changes made through `.data`. That is what old code relies on when it writes weights or
    gradients, and `.detach()` would raise there, so writes stay, and so does anything that may be written later.
    """

    name = "data-attribute"
    labels = ((n.Attribute, "data"),)
    before = "scores = nn.Linear(4, 3)(x)\nbest = scores.data.max(1)[1]"
    after = "scores = nn.Linear(4, 3)(x)\nbest = scores.detach().max(1)[1]"

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        value = context.value(node.value)
        rewrapped = passed_to(node, context) == VARIABLE
        if (
            not context.predates("torch-1").maybe
            or not value.is_tensor
            or is_stored(node)
            or node.value.label == "grad"
        ):
            return None
        if not rewrapped and value.dtype is None and value.common("grad") is None:
            return None  # `.data` is all that suggests a tensor
        if method_name(node) in _IGNORE_HISTORY or (
            isinstance(node.parent, n.Attribute) and node.parent.label == "shape"
        ):
            return fixed("`.data` is not needed here.", context.edit.replace(node, "$x", x=node.value))
        if rewrapped:
            wrapper = node.enclosing(n.Call)
            uses = context.facts.uses(wrapper) if wrapper else ()
            if _is_parameter(node.value, context) or any(is_written(use, context) for use in uses):
                return None
        elif not _only_read(node, context) and not (value.dtype in INTEGRAL and _never_written(node, context)):
            return None
        if value.dtype in INTEGRAL:  # a float may have a history for callers outside the project
            return fixed(
                "`.data` is not needed: integers have no history.", context.edit.replace(node, "$x", x=node.value)
            )
        return fixed("Use .detach().", context.edit.rename(node, "detach()"))


def _is_parameter(node: Node, context: Context) -> bool:
    """An optimizer changes it in place, and a detached view of it would take that for an error."""
    origins = context.facts.origins(node)
    made_leaf = any(isinstance(each, n.Call) and each.argument(None, "requires_grad") for each in origins)
    return made_leaf or is_from_parameters(node, context) or any(isinstance(each, n.Attribute) for each in origins)


def _only_read(node: Node, context: Context) -> bool:
    """Whether the expression at once turns into something that shares no memory with the tensor."""
    parent = node.parent
    if is_written(node, context):
        return False
    if call := method_on(node):
        if call.method in MAY_SHARE_MEMORY:
            return _only_read(call, context)
        return all(requires_grad(context.value(arg)) is False for arg in call.args)
    if isinstance(parent, n.Subscript) and node is parent.value:
        return context.value(parent).is_number or _only_read(parent, context)
    if isinstance(parent, n.BinOp | n.Compare) and conversion(node) is None:
        return all(requires_grad(context.value(operand)) is False for operand in parent.children)
    if isinstance(parent, n.AugAssign | n.Assign) and node is parent.children[-1]:
        target = parent.children[0]
        holder = context.value(target.value if isinstance(target, n.Subscript) else target)
        copied = isinstance(parent, n.AugAssign) or isinstance(target, n.Subscript)
        return copied and holder.only(Tensor, Scalar) and requires_grad(holder) is False
    callee, taker = passed_to(node, context), call_taking(node)
    compared = taker is not None and (operation := context.tensor_call(taker)) and operation.op in _COMPARISONS
    return conversion(node) is not None or callee in _READERS or bool(compared)


def _never_written(data: n.Attribute, context: Context) -> bool:
    """Whether no write reaches the tensor, through any name or view. Autograd would now notice one."""
    holders = (use for made in (data, *context.facts.origins(data.value)) for use in reshaped_uses(made, context))
    return not any(is_written(it, context) or _leaves_the_project(it) for it in holders)


def _leaves_the_project(use: Node) -> bool:
    return isinstance(use.parent, n.Return | n.Yield)
