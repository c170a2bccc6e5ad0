from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class ContiguousInPlace(Rule):
    """Keep the result of `contiguous()`.

    On a Variable it worked in place, so its result could be thrown away.
    """

    name = "contiguous-in-place"
    changed_in = "torch 0.4"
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
        if not context.before((0, 4)):
            return None
        edit = context.edit.replace(call.parent, "$subject = $call", subject=subject, call=call)
        return fixed("It no longer works in place.", edit, certain=True)
