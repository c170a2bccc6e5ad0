from fixers.analysis.values import Container
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax.base import Node
from fixers.syntax.nodes import Call, Name


class TensorFromTensor(Rule):
    """Copy a tensor with `detach().clone()`.

    `torch.tensor(x)` and `y.new_tensor(x)` do the same, with a warning.
    """

    name = "tensor-from-tensor"
    calls = ("torch.tensor", "torch.Tensor")
    methods = ("new_tensor",)
    example_era = ((1, 0), (3, 6))
    before = "copy = torch.tensor(torch.ones(3), requires_grad=True)"
    after = "copy = torch.ones(3).detach().clone().requires_grad_(True)"

    def transform(self, call: Call, context: Context) -> Outcome:
        data, like = call.arg(0, "data"), call.receiver if call.method == "new_tensor" else None
        if not data or call.starred or call.argument(None, "pin_memory"):
            return None
        if not context.value(data).is_tensor:
            return None if like else _from_losses(data, context)
        if (like and not context.tensor_call(call)) or (not like and context.name(call.func) != "torch.tensor"):
            return None
        options = [argument for argument in call.arguments if argument.label in ("dtype", "device")]
        flag = call.arg(None, "requires_grad")
        if like and options:
            return None
        template = "$data.detach().clone()" + ".to($options)" * bool(like or options)
        template += ".requires_grad_($flag)" * bool(flag and flag.text != "False")
        edit = context.edit.replace(call, template, data=data, options=like or options, flag=flag)
        return fixed("Copy the tensor without the warning.", edit)


def _from_losses(data: Node, context: Context) -> Outcome:
    """A list of 0-dim tensors is read as numbers, which warns of those that require grad."""
    value = context.value(data)
    held = context.facts.elements(value)
    if not isinstance(data, Name) or not value.only(Container) or not held.is_tensor or held.rank != 0:
        return None
    if not any(tensor.grad for tensor in held.tensors):
        return None
    return fixed("Leave the graph without the warning.", context.edit.wrap(data, "[each.detach() for each in $it]"))
