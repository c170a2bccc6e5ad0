from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_RENAMED = {"retain_variables": "retain_graph", "grad_variables": "grad_tensors"}


class AutogradArguments(Rule):
    """Bring autograd's keywords and attributes up to date.

    `retain_variables`, `grad_variables` and `saved_variables` have new names, and `only_inputs` is ignored.
    """

    name = "autograd-arguments"
    labels = (*((n.Argument, name) for name in (*_RENAMED, "only_inputs")), (n.Attribute, "saved_variables"))
    before = "loss.backward(retain_variables=True)"
    after = "loss.backward(retain_graph=True)"

    def transform(self, node: Node, context: Context) -> Outcome:
        call, edit = node.parent, context.edit
        if isinstance(node, n.Attribute):
            if context.facts.defines(node.value, node.label):
                return None
            return fixed("saved_variables is now saved_tensors.", edit.rename(node, "saved_tensors"))
        if not isinstance(call, n.Call) or context.facts.callees(call):
            return None
        name = context.name(call.func)
        if node.label in _RENAMED and (call.method == "backward" or name == "torch.autograd.backward"):
            return fixed(f"{node.label} is now {_RENAMED[node.label]}.", edit.rename(node, _RENAMED[node.label]))
        if node.label != "only_inputs" or name != "torch.autograd.grad":
            return None
        if (
            node.children[0].label == "True" and not context.predates("torch-2").maybe
        ):  # current code, and it does not warn
            return None
        dropped = edit.remove_items(call, [node])
        if node.children[0].label != "True" and context.before("only-inputs-ignored"):
            return todo("only_inputs=False also filled in .grad of the other leaves. Call backward for that.", dropped)
        return fixed("only_inputs has no effect.", dropped)
