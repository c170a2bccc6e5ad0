from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.rules.autograd.variable import VARIABLE
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored


class VolatileFlag(Rule):
    """Remove what sets or reads the `volatile` flag.

    It has no effect, and warns. For code written for 0.3, the rule `volatile` restores its meaning.
    """

    name = "volatile-flag"
    changed_in = "torch 0.4"
    labels = ((n.Attribute, "volatile"), (n.Argument, "volatile"))
    calls = ("builtins.hasattr",)
    before = "target = torch.zeros(3)\ntarget.volatile = False"
    after = "target = torch.zeros(3)"

    def transform(self, node: n.Attribute | n.Argument | n.Call, context: Context) -> Outcome:
        if isinstance(node, n.Call):
            return _presence_test(node, context)
        if isinstance(node, n.Argument):
            return _keyword(node, context)
        value = context.value(node.value)
        if context.facts.defines(node.value, "volatile") or not (value.tensors or value.unknown):
            return None
        if not value.tensors and ("torch" not in node.file.text or not is_stored(node)):
            return None
        if isinstance(node.parent, n.UnaryOp) and node.parent.label == "not":
            return fixed("Ask whether gradients are on.", context.edit.replace(node.parent, "torch.is_grad_enabled()"))
        if not is_stored(node):
            return fixed("Ask whether gradients are off.", context.edit.replace(node, "not torch.is_grad_enabled()"))
        statement = node.parent
        if not isinstance(statement, n.Assign) or len(statement.targets) > 1:
            return todo("`volatile` has no effect. Remove this assignment.")
        looped = any(
            isinstance(each.parent, n.For) and "parameters" in each.parent.iterable.text
            for each in context.facts.origins(node.value)
        )
        if looped and statement.value.label != "False" and context.before((0, 4)):
            return todo("Volatile parameters made every output volatile. Run the model under `with torch.no_grad():`.")
        return fixed("Remove the assignment, which has no effect.", context.edit.delete(statement))


def _presence_test(call: n.Call, context: Context) -> Outcome:
    match call.args:
        case [subject, n.String(value="volatile") as name] if context.value(subject).tensors:
            if not context.facts.defines(subject, "volatile"):
                renamed = name.text.replace("volatile", "requires_grad")
                return fixed("Ask for a flag that does not warn.", context.edit.replace(name, renamed))
    return None


def _keyword(argument: n.Argument, context: Context) -> Outcome:
    call = argument.parent
    if not isinstance(call, n.Call):
        return None
    if context.name(call.func) == VARIABLE:
        if context.dating.era.torch >= (0, 4) and argument.value.label != "False":
            return note("`volatile` already had no effect in this code's release. `torch.no_grad()` would save memory.")
        return fixed("Remove `volatile`.", context.edit.remove_items(call, [argument])) if call.starred else None
    helpers = context.facts.callees(call)
    named = any(parameter.name == "volatile" for helper in helpers for parameter in helper.parameters.items)
    passed_on = any(
        context.name(inner.func) == VARIABLE and inner.starred for helper in helpers for inner in helper.find(n.Call)
    )
    return fixed("Remove `volatile`.", context.edit.remove_items(call, [argument])) if passed_on and not named else None
