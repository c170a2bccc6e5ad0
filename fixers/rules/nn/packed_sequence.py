from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries.control_flow import function_of
from fixers.queries.devices.guards import mentions_cuda
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_RNN = "torch.nn.utils.rnn."
_PACKED = f"{_RNN}PackedSequence"


class PackedSequence(Rule):
    """Follow the changes to packed sequences.

    One has four fields now, not two. Its batch sizes, and the lengths from `pad_packed_sequence`, were lists in torch
    0.3. The lengths to pack must be on the CPU.
    """

    name = "packed-sequence"
    kinds = (n.Assign,)
    labels = ((n.Attribute, "batch_sizes"),)
    calls = (_PACKED, f"{_RNN}pack_padded_sequence", f"{_RNN}pad_packed_sequence")
    before = "data, sizes = nn.utils.rnn.pack_padded_sequence(x, [2, 1])"
    after = "data, sizes = nn.utils.rnn.pack_padded_sequence(x, [2, 1])[:2]"

    def transform(self, node: Node, context: Context) -> Outcome:
        if isinstance(node, n.Assign):
            pair = node.targets[0].children if isinstance(node.targets[0], n.Tuple | n.List) else ()
            if len(pair) != 2 or n.Starred in map(type, pair) or not _is_packed(node.value, context):
                return None
            return fixed("It has four fields.", context.edit.wrap(node.value, "$it[:2]"), _listed(node, context))
        if isinstance(node, n.Attribute):
            if _is_packed(node.value, context) and _wants_list(node, context) and context.before("packed-sizes-tensor"):
                return fixed("The batch sizes were a list.", context.edit.wrap(node, "$it.tolist()"))
            return None
        assert isinstance(node, n.Call)
        if context.name(node.func) == _PACKED:
            sizes = node.arg(1, "batch_sizes")
            if not sizes or sizes.label == "batch_sizes" and isinstance(sizes, n.Attribute):
                return None
            if not context.predates("packed-sizes-tensor").maybe or context.value(sizes).is_tensor:
                return None
            return fixed("The batch sizes must be a tensor.", context.edit.wrap(sizes, "torch.as_tensor($it)"))
        if context.name(node.func) == f"{_RNN}pack_padded_sequence":
            return _on_cpu(node.arg(1, "lengths"), context)
        user = node.parent
        if isinstance(user, n.Subscript) and user.index.text in ("1", "-1") and context.before("packed-sizes-tensor"):
            return fixed("The lengths were a list.", context.edit.wrap(user, "$it.tolist()"))
        edits = _listed(user, context) if isinstance(user, n.Assign) else []
        return fixed("The lengths were a list.", edits) if edits else None


def _is_packed(node: Node, context: Context) -> bool:
    return _PACKED in (name for atom in context.value(node).atoms for name in context.facts.classes(atom))


def _wants_list(node: Node, context: Context) -> bool:
    call = node.parent.parent if isinstance(node.parent, n.Argument) else None
    return not isinstance(node.parent, n.Attribute) and not (
        type(call) is n.Call and context.name(call.func) == _PACKED
    )


def _listed(statement: n.Assign, context: Context) -> list[Edit]:
    """Turn the second of two unpacked names into the list that it was, if it is read."""
    match statement.targets[0]:
        case n.Tuple(children=[_, n.Name(label=name)]) if name != "_":
            reads = (it for it in function_of(statement).find(n.Name) if it.label == name and it.start > statement.end)
            if any(not is_stored(it) and _wants_list(it, context) for it in reads) and context.before(
                "packed-sizes-tensor"
            ):
                return [context.edit.insert_after(statement, f"{name} = {name}.tolist()")]
    return []


def _on_cpu(lengths: Node | None, context: Context) -> Outcome:
    if not lengths or not mentions_cuda(context):
        return None
    value = context.value(lengths)
    if not value.is_tensor or value.common("device") == "cpu" or not context.predates("packed-lengths-cpu").maybe:
        return None
    return fixed("The lengths must be on the CPU.", context.edit.wrap(lengths, "$it.cpu()"))
