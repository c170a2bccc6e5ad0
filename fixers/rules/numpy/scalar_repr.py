from fixers.analysis.values import Container, Items, Scalar, Value
from fixers.context import Context
from fixers.findings import fixed
from fixers.rewrites.definitions import below_imports
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ScalarRepr(Rule):
    """Keep printing NumPy's scalars as plain numbers inside lists, tuples and dicts.

    `print([np.float64(0.5)])` showed `[0.5]`, and now shows `[np.float64(0.5)]`. One print option brings the old text
    back, for the whole program.
    """

    name = "scalar-repr"
    calls = ("builtins.print", "builtins.str", "builtins.repr")
    methods = ("format",)
    kinds = (n.Print,)
    labels = ((n.BinOp, "%"),)
    before = "print([np.zeros(3).sum()])"
    after = "np.set_printoptions(legacy='1.25')\n\nprint([np.zeros(3).sum()])"

    def transform(self, node: Node, context: Context) -> Outcome:
        if not any(_holds_scalars(context.value(each), context) for each in _shown(node)):
            return None
        if (
            any(each.label == "legacy" for each in node.file.of(n.Argument))
            or not context.predates("numpy-scalar-repr").surely
        ):
            return None
        edits = below_imports("numpy.set_printoptions(legacy='1.25')", node, context)
        return fixed("NumPy 2 prints the type of each scalar in a list.", edits)


def _shown(node: Node) -> list[Node]:
    if isinstance(node, n.BinOp):
        if not isinstance(node.left, n.String) or ("%s" not in node.left.text and "%r" not in node.left.text):
            return []
        return list(node.right.children) if isinstance(node.right, n.Tuple) else [node.right]
    return node.args if isinstance(node, n.Call) else list(node.children[1:])


def _holds_scalars(value: Value, context: Context, depth: int = 3) -> bool:
    if not depth or not value.only(Container, Items):
        return False
    held = context.facts.elements(value)
    return any(atom.numpy for atom in held.of(Scalar)) or _holds_scalars(held, context, depth - 1)
