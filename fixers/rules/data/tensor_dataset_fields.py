from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.arguments import bind_values
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_CLASS = "torch.utils.data.TensorDataset"
_FIELDS = ("data_tensor", "target_tensor")


class TensorDatasetFields(Rule):
    """Replace `data_tensor` and `target_tensor` of `TensorDataset`.

    It now takes any number of tensors by position, and holds them in the tuple `tensors`.
    """

    name = "tensor-dataset-fields"
    labels = ((n.Argument, "target_tensor"), *((n.Attribute, field) for field in _FIELDS))
    before = "pairs = torch.utils.data.TensorDataset(data_tensor=x, target_tensor=y)"
    after = "pairs = torch.utils.data.TensorDataset(x, y)"

    def transform(self, node: n.Argument | n.Attribute, context: Context) -> Outcome:
        facts = context.facts
        if isinstance(node, n.Argument):
            call = node.parent
            given = bind_values(call, " ".join(_FIELDS)) if isinstance(call, n.Call) else None
            if not isinstance(call, n.Call) or not given or len(given) < 2 or not _constructs(call, context):
                return None
            edit = context.edit.replace(call, "$f($data_tensor, $target_tensor)", f=call.func, **given)
            return fixed("Pass the tensors by position.", edit)
        owner, position = node.value, _FIELDS.index(node.label)
        known = facts.is_a(owner, _CLASS)
        if is_stored(node):
            relied_on = known and not facts.defines(owner, "__getitem__")
            return todo("TensorDataset no longer reads this. Assign the tuple `tensors`.") if relied_on else None
        likely = context.value(owner).unknown and "TensorDataset" in facts.project.mentioned
        if not (known or likely) or facts.defines(owner, node.label):
            return None
        edit = context.edit.rename(node, f"tensors[{position}]")
        if known:
            return fixed(f"Read tensors[{position}].", edit)
        return (
            todo(f"If this is a TensorDataset, read tensors[{position}].", edit)
            if context.before("tensor-dataset-variadic")
            else None
        )


def _constructs(call: n.Call, context: Context) -> bool:
    owner = call.receiver if call.method == "__init__" and call.receiver else call.func
    inherited = context.facts.is_a(owner, _CLASS) and not context.facts.defines(owner, "__init__")
    return context.name(owner) == _CLASS or inherited
