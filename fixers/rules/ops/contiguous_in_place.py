from fixers.analysis.scopes import bindings, scope_of
from fixers.analysis.values import Items, Stream
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import is_written
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ContiguousInPlace(Rule):
    """Keep the result of `contiguous()`.

    On a Variable it worked in place, so its result could be thrown away.
    """

    name = "contiguous-in-place"
    methods = ("contiguous",)
    before = "output.contiguous()"
    after = "output = output.contiguous()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        subject = call.receiver
        if not isinstance(call.parent, n.ExprStatement) or not isinstance(subject, n.Name | n.Attribute | n.Subscript):
            return None
        if isinstance(subject, n.Subscript) and context.value(subject.value).tensors:
            return None
        if not context.tensor_call(call) or context.value(subject).common("variable") is False:
            return None
        if not context.before("contiguous-returns"):
            return None
        edit = context.edit.replace(call.parent, "$subject = $call", subject=subject, call=call)
        if not _can_be_rebound(subject, context):
            return todo("It no longer works in place. Use its result.")
        later = (it for it in scope_of(call).walk() if it.start > call.end and it.text == subject.text)
        if any(is_written(it, context) and not isinstance(it.parent, n.Assign) for it in later):
            if not context.value(subject).common("variable"):
                return todo("On a Variable this worked in place. On a Tensor, later writes reached the original.", edit)
            return fixed("It no longer works in place.", edit)
        return fixed("It no longer works in place.", edit, certain=True)


def _can_be_rebound(subject: Node, context: Context) -> bool:
    if isinstance(subject, n.Subscript):
        return not context.value(subject.value).of(Items) and not context.value(subject.value).of(Stream)
    scope = scope_of(subject)
    return not isinstance(subject, n.Name) or type(scope) is n.Module or subject.label in bindings(scope).names
