from fixers.analysis.library.tensors import requires_grad
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.graphs.volatile_runs import VARIABLE
from fixers.queries.graphs.writes import is_from_parameters
from fixers.queries.uses import mentioning
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored


class VolatileFlag(Rule):
    """Remove what sets or reads the `volatile` flag.

    It has no effect, and warns. For code written for 0.3, the rule `volatile` restores its meaning.
    """

    name = "volatile-flag"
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
        if not is_stored(node):
            return _read(node, context) if value.tensors else None
        if not value.tensors and (not context.predates("volatile-attribute").maybe or _read_elsewhere(context)):
            return None
        statement = node.parent
        if not isinstance(statement, n.Assign) or len(statement.targets) > 1:
            return todo("`volatile` has no effect. Remove this assignment.")
        removal, cleared = context.edit.delete(statement), statement.value.label == "False"
        if not cleared and is_from_parameters(node.value, context) and context.before("volatile-attribute"):
            return todo("Volatile parameters made every output volatile. Run the model under `with torch.no_grad():`.")
        if not cleared and not value.tensors and context.before("volatile-attribute"):
            return todo("If this is a Variable, compute what follows from it under `with torch.no_grad():`.", removal)
        if (
            cleared
            and value.volatile is False
            and requires_grad(value) is not False
            and context.before("volatile-attribute")
        ):
            detach = context.edit.replace(statement, "$x = $x.detach()", x=node.value.text)
            return todo("If this was volatile, it had no history. Detach it, or gradients now flow through it.", detach)
        return fixed("Remove the assignment, which has no effect.", removal)


def _read(flag: n.Attribute, context: Context) -> Outcome:
    negated = isinstance(flag.parent, n.UnaryOp) and flag.parent.label == "not"
    whole = flag.parent if negated and flag.parent else flag
    if not context.predates("volatile-attribute").maybe:
        return fixed("It was already always False.", context.edit.replace(whole, str(negated)))
    if context.value(flag.value).volatile:  # the test may stand outside the block that turns gradients off
        return fixed("It is always volatile here.", context.edit.replace(whole, str(not negated)))
    edit = context.edit.replace(whole, "not " * (not negated) + "torch.is_grad_enabled()")
    return fixed(f"Ask whether gradients are {'on' if negated else 'off'}.", edit)


def _read_elsewhere(context: Context) -> bool:
    """Whether the project reads a `volatile` of something that may be no tensor, such as an option."""
    reads = (it for it in mentioning("volatile", context) if isinstance(it, n.Attribute) and not is_stored(it))
    return any(not context.value(it.value).tensors for it in reads)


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
        if not context.predates("volatile-attribute").maybe and argument.value.label != "False":
            return note("`volatile` already had no effect in this code's release. `torch.no_grad()` would save memory.")
        return fixed("Remove `volatile`.", context.edit.remove_items(call, [argument])) if call.starred else None
    helpers = context.facts.callees(call)
    named = any(parameter.name == "volatile" for helper in helpers for parameter in helper.parameters.items)
    passed_on = any(
        context.name(inner.func) == VARIABLE and inner.starred for helper in helpers for inner in helper.find(n.Call)
    )
    return fixed("Remove `volatile`.", context.edit.remove_items(call, [argument])) if passed_on and not named else None
