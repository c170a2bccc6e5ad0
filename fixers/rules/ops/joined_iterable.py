from fixers.analysis.values import Stream
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.control_flow import function_of
from fixers.queries.origins import steps_back
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class JoinedIterable(Rule):
    """Give `cat` and `stack` a list or a tuple.

    They used to take any iterable, such as a generator, or a tensor for its rows.
    """

    name = "joined-iterable"
    calls = ("torch.cat", "torch.stack")
    before = "joined = torch.cat(head(x) for head in heads)"
    after = "joined = torch.cat([head(x) for head in heads])"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        parts, edit = call.arg(0, "tensors") or call.arg(None, "seq"), context.edit
        if not parts:
            return None
        value, message = context.value(parts), "It takes only a list or a tuple."
        if isinstance(parts, n.Comprehension) and parts.label in ("bare", "generator"):
            width, start, end = int(parts.label == "generator"), parts.start, parts.end
            return fixed(
                message, edit.splice(call, start, start + width, "["), edit.splice(call, end - width, end, "]")
            )
        if value.is_tensor:
            return fixed(message, edit.wrap(parts, "tuple($it)"))
        if context.predates("join-sequences-only").maybe and _is_sometimes_a_tensor(parts, call, context):
            return fixed(f"{message} This is sometimes a tensor.", edit.wrap(parts, "tuple($it)"))
        lazy = value.every(lambda atom: type(atom) is Stream and atom.kind in ("iterator", "view"))
        was_list = context.python2 and not any(
            isinstance(each, n.Comprehension) for each in context.facts.origins(parts)
        )
        return fixed(message, edit.wrap(parts, "list($it)")) if lazy and not was_list else None


def _is_sometimes_a_tensor(parts: Node, join: n.Call, context: Context) -> bool:
    """After `self.rows = torch.cat(self.rows)` the attribute holds a tensor, which never comes back here."""
    if not context.value(parts).tensors:
        return False
    made = (it for it in steps_back(parts, context) if context.value(it).tensors)
    return any(function_of(it) is not function_of(join) or it.end < join.start for it in made)
