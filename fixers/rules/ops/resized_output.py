from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.origins import made_by, steps_back
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_SELECTIONS = ("torch.index_select", "torch.masked_select", "torch.nonzero", "torch.gather")
_BUFFERS = [
    "new",
    "new_empty",
    "new_zeros",
    "empty",
    "zeros",
    "ones",
    "Tensor",
    "FloatTensor",
    "DoubleTensor",
    "LongTensor",
]


class ResizedOutput(Rule):
    """Empty an `out=` buffer whose size is about to change.

    Resizing one that has elements is deprecated. After `resize_(0)` its memory is reused without a warning.
    """

    name = "resized-output"
    labels = ((n.Argument, "out"),)
    before = """
        kept = torch.zeros(9)
        torch.index_select(scores, 0, keep, out=kept)
    """
    after = """
        kept = torch.zeros(9)
        torch.index_select(scores, 0, keep, out=kept.resize_(0))
    """

    def transform(self, argument: n.Argument, context: Context) -> Outcome:
        call, buffer = argument.parent, argument.value
        if not isinstance(call, n.Call) or not (name := context.name(call.func) or "").startswith("torch."):
            return None
        made = set(steps_back(buffer, context))
        others = (part for part in call.walk() if isinstance(part, n.Name | n.Attribute) and not buffer.contains(part))
        also_read = any(part.text == buffer.text or made & set(context.facts.origins(part)) for part in others)
        if also_read or not isinstance(buffer, n.Name | n.Attribute) or not made_by(buffer, context, *_BUFFERS):
            return None
        old, new = context.value(buffer).shape, context.value(call).shape
        starts_empty = all(isinstance(each, n.Call) and not each.arguments for each in steps_back(buffer, context))
        if old and new and None not in old + new:
            changes = old != new
        else:
            changes = name in _SELECTIONS and (not starts_empty or call.enclosing(n.For, n.While) is not None)
        if not changes:
            return None
        return fixed("The result may have another size than the buffer.", context.edit.wrap(buffer, "$it.resize_(0)"))
