from fixers.analysis.values import BOOL, FLOAT, Container, Scalar, Value
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import (
    conversion,
    indexed_by,
    is_condition,
    method_name,
    needs_number,
    passed_to,
    used_as_number,
)
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_REDUCTIONS = (
    "sum",
    "mean",
    "prod",
    "max",
    "min",
    "median",
    "std",
    "var",
    "norm",
    "dist",
    "dot",
    "trace",
    "any",
    "all",
)
_PRINTERS = ("builtins.print", "builtins.str")


class TensorNumber(Rule):
    """Keep an element or a full reduction of a plain Tensor a Python number.

    Today each is a 0-dim tensor. That one hashes by identity, so look-ups miss silently; it is a view, so swaps and
    `+=` change the tensor; and it prints as `tensor(6.)`. A Variable's reductions were tensors, and stay so.
    """

    name = "tensor-number"
    kinds = (n.Subscript,)
    methods = _REDUCTIONS
    calls = tuple(f"torch.{name}" for name in _REDUCTIONS)
    before = "labels = torch.ones(4).long()\ncounts[labels[0]] += labels.sum()"
    after = "labels = torch.ones(4).long()\ncounts[labels[0].item()] += labels.sum().item()"

    def transform(self, node: n.Subscript | n.Call, context: Context) -> Outcome:
        operation = context.tensor_call(node)
        subject = node.value if isinstance(node, n.Subscript) else operation and operation.subject
        if subject is None or not (given := context.value(subject)).tensors or is_stored(node):
            return None
        if not context.predates("zero-dim-results").maybe or (
            isinstance(node, n.Subscript) and any(t.zero_dim for t in given.tensors)
        ):
            return None
        value, uses = context.value(node), list(context.facts.uses(node))
        if all(as_good_as_a_number(use, node, context) for use in uses):
            return None
        required = any(needs_number(use, context) for use in uses)
        numbers = [atom.boxed for atom in value.of(Scalar)]
        if value.every(lambda atom: type(atom) is Scalar and atom.boxed):
            pass
        elif not given.is_tensor and any(numbers):
            return todo("This was a number where it indexes a tensor, and is a 0-dim tensor now.") if required else None
        elif _is_also_a_tensor(given, uses):
            return None  # helper-number converts it for the callers that got a number
        elif not (given.is_tensor and _probably_number(node, any(numbers), required, context)):
            return None
        shown = any(conversion(use) == "s" or passed_to(use, context) in _PRINTERS for use in uses)
        if (not context.predates("zero-dim-results").surely and not (required or shown)) or not context.before(
            "zero-dim-results"
        ):
            return None  # where the era is a guess, only a use that shows the difference is worth a to-do
        template = "$it.item()"
        if operation and operation.op in ("any", "all"):
            template = "bool($it)"
        elif given.dtype == BOOL and not (operation and operation.op in ("sum", "prod")):
            template = "int($it)"
        return fixed("This was a Python number.", context.edit.wrap(node, template), certain=required)


def _is_also_a_tensor(given: Value, uses: list[Node]) -> bool:
    """In a helper with several callers, `.item()` would cut the graph of one, or fail on its rows."""
    has_members = any(isinstance(use.parent, n.Attribute) and use.parent.label != "item" for use in uses)
    return has_members or any(tensor.variable for tensor in given.tensors)


def _probably_number(node: Node, may_be: bool, required: bool, context: Context) -> bool:
    """The rank, or whether it was a Variable, is not known, and the uses must tell."""
    if isinstance(node, n.Subscript):
        if isinstance(node.value, n.Attribute) and node.value.label == "data" and node.index.text in ("0", "-1"):
            return False  # scalar-index has it
        plain = context.value(node.value).common("variable") is False
        indices = node.index.children if isinstance(node.index, n.Tuple) else [node.index]
        if not may_be and (context.value(node).rank is not None or not all(context.value(i).is_int for i in indices)):
            return False
        return required or (plain and used_as_number(node, context))
    return may_be and required


def as_good_as_a_number(use: Node, origin: Node, context: Context) -> bool:
    """An element is a view, so it is as good as a number only where it is used at once."""
    if use is not origin and isinstance(origin, n.Subscript):
        return False
    parent, indexed = use.parent, indexed_by(use)
    if method_name(use) == "item" or passed_to(use, context) in ("builtins.float", "builtins.int", "builtins.bool"):
        return True
    if isinstance(parent, n.ExprStatement) or is_condition(use) or (conversion(use) or "s") in "feEgG":
        return True
    if isinstance(parent, n.Compare) and parent.label in ("<", ">", "==", "!=", "<=", ">=") and is_condition(parent):
        return context.value(use).is_int or parent.label in ("<", ">")
    if isinstance(parent, n.Assign) and isinstance(target := parent.targets[0], n.Subscript):
        return context.value(target.value).is_tensor
    if isinstance(parent, n.BinOp):
        other = context.value(parent.left if use is parent.right else parent.right)
        return other.is_tensor and other.dtype == FLOAT and not other.common("zero_dim") and other.rank is not None
    return indexed is not None and context.value(indexed).every(
        lambda atom: type(atom) is Container and atom.kind == "list"
    )
