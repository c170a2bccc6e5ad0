import re

from fixers.bases.speed import SpeedRule
from fixers.context import Context
from fixers.edits.model import Code
from fixers.findings import fixed, note, todo
from fixers.queries.training.attention_parts import Attention, is_only_sizes, is_private, product, read_scores, resolve
from fixers.queries.training.steps import project_mentions
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_FUSED = "torch.nn.functional.scaled_dot_product_attention"
_MINUS_INFINITY = re.compile(r"""float\(['"]-inf['"]\)|-\s*(float\(['"]inf['"]\)|\w+\.inf)""")
_ROOTS = ("math.sqrt", "numpy.sqrt")
LARGEST_FILL = -1e4


class HandwrittenAttention(SpeedRule):
    """Compute attention with `scaled_dot_product_attention`.

    It never builds the whole matrix of weights, so it is faster and needs less memory. Attention whose weights are
    used for anything else stays. With dropout it would draw other random numbers, so that gets a note.
    """

    name = "handwritten-attention"
    methods = ("matmul", "bmm")
    labels = ((n.BinOp, "@"),)
    before = """
        def attend(q, k, v):
            scores = q @ k.transpose(-2, -1) / q.size(-1) ** 0.5
            return F.softmax(scores, dim=-1) @ v
    """
    after = """
        def attend(q, k, v):
            return F.scaled_dot_product_attention(q, k, v)
    """

    def transform(self, node: Node, context: Context) -> Outcome:
        factors, statement = product(node, context), node.enclosing(n.Statement)
        if not factors or not isinstance(statement, n.Assign | n.Return) or node.enclosing(n.Lambda, n.Comprehension):
            return None
        # The fused kernels have no second derivative.
        if not context.target_has("attention-scale-added") or project_mentions(context, "create_graph"):
            return None
        found = Attention(statement)
        weights = resolve(factors[0], found)
        dropped = _dropped(weights, context)
        scores = _softmax_input(resolve(dropped, found) if dropped else weights, context)
        if not scores or not read_scores(scores, found, context) or not is_private(found, statement):
            return None
        if dropped:
            return note("`F.scaled_dot_product_attention` with `dropout_p` is faster, but draws other random numbers.")
        mask, scale = _mask(found, context), _scale(found, context)
        if mask is None or scale is None:
            return None
        parts: list[Node | Code] = [found.query or node, found.key or node, factors[1], *mask, *scale]
        edits = [
            context.edit.replace(node, f"{_FUSED}($parts)", parts=parts),
            *map(context.edit.delete, found.absorbed),
        ]
        if found.fill and not _MINUS_INFINITY.fullmatch(found.fill.args[1].text):
            return todo("Fused attention is faster, and the same unless the mask hides a whole row.", edits)
        return fixed("Use the fused kernel.", edits)


def _dropped(node: Node, context: Context) -> Node | None:
    if not isinstance(node, n.Call):
        return None
    drops = context.name(node.func) == "torch.nn.functional.dropout" or context.facts.is_a(
        node.func, "torch.nn.Dropout"
    )
    return node.arg(0) if drops else None


def _softmax_input(node: Node, context: Context) -> Node | None:
    if isinstance(node, n.Call) and context.name(node.func) == "torch.nn.functional.softmax":
        scores, dim, more = node.arg(0, "input"), node.arg(1, "dim"), node.arguments[2:]
    elif (operation := context.tensor_call(node)) and operation.op == "softmax":
        scores, dim, more = operation.subject, operation.arg(0, "dim"), operation.call.arguments[operation.skip + 1 :]
    else:
        return None
    if not scores or not dim or more:
        return None
    return scores if context.value(dim).const in (-1, (context.value(scores).rank or 0) - 1) else None


def _scale(found: Attention, context: Context) -> list[Code] | None:
    """The argument, if one is needed; None if the factor may be a tensor."""
    assert found.query and found.key
    if found.scale is None:
        return [context.edit.code(found.query, "scale=1.0")]
    factor, divides = found.scale.right, found.scale.label == "/"
    if not divides and isinstance(factor, n.BinOp) and factor.label == "/" and context.value(factor.left).const == 1:
        factor, divides = factor.right, True
    root = _under_root(factor, context)
    if root is None and isinstance(factor, n.BinOp) and factor.label == "**" and is_only_sizes(factor.left):
        return [context.edit.code(factor, "scale=$f", f=factor)] if _is_inverse_root(found.scale, context) else None
    if not is_only_sizes(root or factor) or not (context.value(factor).is_number or _is_size(root)):
        return None
    widths = [f"{each.text}.{form}" for each in (found.query, found.key) for form in ("size(-1)", "shape[-1]")]
    if divides and root and root.text in widths:
        return []
    return [context.edit.code(factor, "scale=1.0 / $f" if divides else "scale=$f", f=factor)]


def _under_root(node: Node, context: Context) -> Node | None:
    if isinstance(node, n.BinOp) and node.label == "**" and context.value(node.right).const == 0.5:
        return node.left
    return node.arg(0) if isinstance(node, n.Call) and context.name(node.func) in _ROOTS else None


def _is_inverse_root(scale: n.BinOp, context: Context) -> bool:
    power = scale.right
    return scale.label == "*" and power.text.endswith("-0.5") and context.value(power).is_number


def _is_size(node: Node | None) -> bool:
    return bool(node and re.search(r"\.(size\(-?\d\)|shape\[-?\d\])$", node.text))


def _mask(found: Attention, context: Context) -> list[Code] | None:
    """`masked_fill` says which places to hide, and the fused call which to keep."""
    if found.fill is None:
        return []
    hidden, value = found.fill.args
    number = context.value(value).const
    if not _MINUS_INFINITY.fullmatch(value.text) and not (isinstance(number, int | float) and number <= LARGEST_FILL):
        return None
    if not is_only_sizes(hidden) or context.value(hidden).rank in (0, 1):
        return None
    if isinstance(hidden, n.Compare) and hidden.label == "==" and hidden.right.text == "0":
        kept = context.edit.code(hidden, "$m != 0", m=hidden.left)
    elif isinstance(hidden, n.UnaryOp):  # `~` meant something else for old byte masks
        return None
    else:
        kept = context.edit.code(hidden, "$m.logical_not()", m=hidden)
    if found.optional:
        kept = context.edit.code(hidden, "None if $m is None else $kept", m=found.optional, kept=kept)
    return [context.edit.code(hidden, "attn_mask=$kept", kept=kept)]
