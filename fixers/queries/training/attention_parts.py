"""Read hand-written attention backwards, from its softmax to its queries and keys."""

from dataclasses import dataclass, field

from fixers.analysis.scopes import scope_of
from fixers.context import Context
from fixers.queries.uses import namesakes
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_PRODUCTS = ("matmul", "bmm")


@dataclass(eq=False, repr=False)
class Attention:
    """Filled in as the reading goes on."""

    statement: Node
    """The one that is being read."""
    absorbed: list[Node] = field(default_factory=list)
    """Earlier statements that the fused call makes needless."""
    reads: list[Node] = field(default_factory=list)
    """The names through which they handed on their results."""
    query: Node | None = None
    key: Node | None = None
    scale: n.BinOp | None = None
    fill: n.Call | None = None
    """The `masked_fill`."""
    optional: Node | None = None
    """`mask` in the `if mask is not None:` around it."""


def product(node: Node | None, context: Context) -> tuple[Node, Node] | None:
    if isinstance(node, n.BinOp) and node.label == "@":
        return node.left, node.right
    operation = context.tensor_call(node) if node else None
    if operation and operation.op in _PRODUCTS and len(operation.call.arguments) == operation.skip + 1:
        return (operation.subject, operation.args[0]) if operation.args else None
    return None


def is_only_sizes(node: Node) -> bool:
    """Whether it can be copied to a later line: it has no effect, and holds nothing for another rule to edit."""
    calls = all(call.method == "size" for call in node.find(n.Call))
    return calls and not any(isinstance(part, n.BinOp) or part.label == "data" for part in node.walk())


def resolve(node: Node, found: Attention) -> Node:
    """For a name that the statement just above assigns, the value there."""
    block = found.statement.parent.children if found.statement.parent else []
    index = block.index(found.statement)
    if not isinstance(node, n.Name) or not index:
        return node
    above = inner = block[index - 1]
    guard = _guard(above)
    if guard and isinstance(above, n.If):
        inner = above.branches[0].body.statements[0]
    if not isinstance(inner, n.Assign) or [target.text for target in inner.targets] != [node.label]:
        return node
    if guard:
        value = inner.value
        if not (
            isinstance(value, n.Call) and value.method == "masked_fill" and value.func.children[0].text == node.label
        ):
            return node
        found.optional = guard
    found.statement = above
    found.absorbed.append(above)
    found.reads.append(node)
    return inner.value


def _guard(statement: Node) -> Node | None:
    if not isinstance(statement, n.If) or len(statement.branches) > 1 or len(statement.branches[0].body.children) > 1:
        return None
    test = statement.branches[0].test
    asks = isinstance(test, n.Compare) and test.text.split()[-3:] == ["is", "not", "None"] and len(test.children) == 2
    return test.children[0] if asks and is_only_sizes(test) else None


def read_scores(node: Node, found: Attention, context: Context) -> bool:
    """Whether the input of the softmax is a product of queries and keys, perhaps scaled and then masked."""
    node = resolve(node, found)
    if isinstance(node, n.Call) and node.method == "masked_fill" and node.receiver and len(node.args) == 2:
        found.fill = node
        node = resolve(node.receiver, found)
    if isinstance(node, n.BinOp) and node.label in ("/", "*"):
        found.scale = node
        node = resolve(node.left, found)
    if not (factors := product(node, context)):
        return False
    found.query, found.key = factors[0], _untransposed(factors[1], node, context)
    return found.key is not None and is_only_sizes(found.query) and is_only_sizes(found.key)


def _untransposed(node: Node, multiplied: Node, context: Context) -> Node | None:
    if isinstance(node, n.Attribute) and node.label == "mT":
        return node.value
    operation = context.tensor_call(node)
    if not operation or operation.op != "transpose":
        return None
    rank = rank_of(multiplied, context) or context.value(operation.subject).rank
    axes = [context.value(axis).const for axis in operation.args]
    swapped = {axis - rank if rank and isinstance(axis, int) and axis >= 0 else axis for axis in axes}
    return operation.subject if swapped == {-1, -2} else None


def rank_of(node: Node, context: Context) -> int | None:
    return 3 if isinstance(node, n.Call) and node.func.label == "bmm" else None


def is_private(found: Attention, last: Node) -> bool:
    """Whether the scores and weights are used for nothing else. `last` is the statement that stays."""
    if found.reads and not isinstance(scope_of(last), n.FunctionDef):
        return False
    rebound = {target.label for target in last.targets} if isinstance(last, n.Assign) else set()
    for other in (other for name in found.reads for other in namesakes(name)):
        later = other.label in rebound and other.start >= last.end and not last.enclosing(n.For, n.While, n.If, n.Try)
        own = is_stored(other) and any(statement.contains(other) for statement in (*found.absorbed, last))
        if not (other in found.reads or own or later):
            return False
    return True
