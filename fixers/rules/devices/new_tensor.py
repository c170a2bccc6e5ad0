from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import is_legacy
from fixers.queries.origins import is_whole_size
from fixers.queries.uses import is_in_place, method_name, method_on
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_FILLS = {"zero_()": "zeros", "fill_(0)": "zeros", "fill_(0.0)": "zeros", "fill_(1)": "ones", "fill_(1.0)": "ones"}


class NewTensor(Rule):
    """Replace `x.new(...)` by `new_zeros`, `new_ones` or `new_empty`.

    Each makes a tensor of the dtype and on the device of `x`, and says what is in it. `new` still works, so it stays
    where its argument may be data and not a size.
    """

    name = "new-tensor"
    methods = ("new",)
    run_order = 7
    before = "weight = torch.ones(3)\nhidden = weight.new(2, 4).zero_()"
    after = "weight = torch.ones(3)\nhidden = weight.new_zeros(2, 4)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        found = context.tensor_call(call)
        if not found or not is_legacy(context) or not are_sizes(call, context):
            return None
        whole, fill = filled(call)
        # A call of `new` is itself taken as a sign of a tensor, so it cannot be the only one.
        made = [each for each in context.facts.origins(found.subject) if isinstance(each, n.Call | n.BinOp)]
        known = context.value(found.subject).is_tensor and made
        if not known and not is_in_place(method_name(call)):
            return None
        edits = [context.edit.rename(call.func, f"new_{fill}")]
        if whole is not call:
            edits.append(context.edit.splice(whole, call.end, whole.end, ""))
        return fixed(f"Use new_{fill}.", edits)


def are_sizes(call: n.Call, context: Context) -> bool:
    """Whether the arguments of a legacy constructor are a shape, and not data."""
    if not call.args or len(call.args) < len(call.arguments):
        return False
    first = call.args[0]
    return (
        len(call.args) > 1
        or is_whole_size(first, context)
        or first.label == "shape"
        and _of_tensor(first, context)
        or _is_int(call, context)
    )


def _of_tensor(shape: Node, context: Context) -> bool:
    """An array's shape is a plain tuple, which a constructor takes as data."""
    return isinstance(shape, n.Attribute) and context.value(shape.value).is_tensor


def _is_int(call: n.Call, context: Context) -> bool:
    value = context.value(call.args[0])
    return value.is_int and not value.common("boxed")


def filled(call: n.Call) -> tuple[n.Call, str]:
    """The call with the `zero_()` or `fill_(1)` that follows it, and the factory that does both."""
    following = None if call.parenthesised else method_on(call)
    fill = following and _FILLS.get(call.file.text[call.end : following.end].removeprefix("."))
    return (following, fill) if following and fill else (call, "empty")
