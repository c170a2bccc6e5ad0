from fixers.analysis.library.tensors import requires_grad
from fixers.analysis.values import Array, Scalar, Tensor, Unknown, Value
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import steps_back
from fixers.queries.uses import method_name, method_on, used_as_number
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class ScalarIndex(Rule):
    """Take the number out of a loss or other reduction with `.item()`, not `[0]`.

    They had shape (1,) and are now 0-dim, which cannot be indexed. `.data[0]` has two other meanings that must
    stay: the first element of a vector, and the first row of anything larger.
    """

    name = "scalar-index"
    kinds = (n.Subscript,)
    before = "loss = F.cross_entropy(output, target)\ntotal += loss.data[0]"
    after = "loss = F.cross_entropy(output, target)\ntotal += loss.item()"

    def transform(self, node: n.Subscript, context: Context) -> Outcome:
        if node.index.text not in ("0", "-1") or is_stored(node):
            return None
        value, core = context.value(node.value), _without_conversions(node.value)
        item = context.edit.replace(node, "$x.item()", x=core)
        if method_name(node) == "item":
            item = context.edit.replace(node, "$x", x=core)
        flags = _zero_dim(value)
        summed = value.only(Tensor, Scalar, Unknown) and _sums_data(node.value, context)
        if not context.predates("zero-dim-index").maybe and not (
            summed or _unwraps(node.value) or _is_reduced(node.value, context)
        ):
            return None  # had it been 0-dim, the code would have failed on its own release
        if summed and (flags != {True} or value.unknown) and flags != {False}:
            return self._unknown_rank(node, core, context)
        if not value.only(Tensor, Array, Scalar):
            sure = flags == {True} and value.only(Tensor, Array, Scalar, Unknown) and _unwraps(node.value)
            return fixed("Use .item().", item) if sure else None
        variable = value.where(lambda atom: type(atom) in (Tensor, Array)).common("variable")
        if flags == {True}:
            if variable or _stays_a_tensor(node, value, variable, context):
                return fixed("A 0-dim tensor needs no index.", context.edit.replace(node, "$x", x=node.value))
            return fixed("Use .item().", item)
        if flags == {True, False} and value.rank == 1 and not variable:
            return fixed("It may or may not be 0-dim.", context.edit.replace(node, "$x.reshape(-1)[0].item()", x=core))
        open_rank = _unwraps(node.value) and value.only(Tensor, Array) and (True in flags or None in flags)
        if open_rank and (found := self._unknown_rank(node, core, context)):
            return found
        if True in flags and value.is_tensor and context.before("zero-dim-index"):
            return fixed("It may or may not be 0-dim.", context.edit.wrap(node.value, "torch.atleast_1d($it)"))
        return None

    def _unknown_rank(self, node: n.Subscript, core: Node, context: Context) -> Outcome:
        if any(_used_as_tensor(use) for use in context.facts.uses(node)) or not context.before("zero-dim-index"):
            return None
        item = context.edit.replace(node, "$x.item()", x=core)
        if not used_as_number(node, context):
            return todo("The rank is not known. Use `.item()` if this is a loss; a row of a matrix can stay.", item)
        general = context.edit.replace(node, "$x.reshape(-1)[0].item()", x=core)
        return fixed("It is used as a number, and may be 0-dim or a vector.", general, certain=True)


def _stays_a_tensor(node: n.Subscript, value: Value, variable: bool | None, context: Context) -> bool:
    """Only a plain Tensor of 0.3 gave a number. Otherwise `.item()` would cut a graph, or lose a tensor's methods."""
    if variable is False or not value.tensors or value.of(Array):
        return False
    uses = [use for use in context.facts.uses(node) if method_name(use) != "item"]
    tracked = requires_grad(value) is not False and not used_as_number(node, context)
    return any(map(_used_as_tensor, uses)) or bool(uses) and tracked


def _is_reduced(node: Node, context: Context) -> bool:
    """Whether a call made it, as of a loss, rather than indexing or unpacking what has an inferred rank."""
    calls = [step for step in steps_back(node, context) if isinstance(step, n.Call)]
    return len(calls) == len(steps_back(node, context)) > 0


def _zero_dim(value: Value) -> set[bool | None]:
    """For each tensor or array that it can be: whether it is 0-dim today. A number that starts a sum is passed over."""
    shaped: list[Tensor | Array] = [*value.tensors, *value.of(Array)]
    return {None if atom.shape is None else atom.zero_dim or atom.shape == () for atom in shaped}


def _sums_data(node: Node, context: Context) -> bool:
    """`total` after `total += loss.data`, whatever `loss` is."""
    sums = [origin for origin in context.facts.origins(node) if isinstance(origin, n.AugAssign)]
    return any(_unwraps(part) and not context.value(part).is_number for each in sums for part in each.value.walk())


def _unwraps(node: Node) -> bool:
    while isinstance(node, n.Call) and node.method in ("cpu", "numpy") and node.receiver:
        node = node.receiver
    return isinstance(node, n.Attribute) and node.label == "data"


def _without_conversions(node: Node) -> Node:
    """`.item()` needs none of `.data`, `.cpu()` and `.numpy()`."""
    match node:
        case n.Attribute(label="data") if not (isinstance(node.value, n.Name) and node.value.label == "self"):
            return _without_conversions(node.value)
        case n.Call(method="cpu" | "numpy" | "detach", arguments=[], receiver=Node() as receiver):
            return _without_conversions(receiver)
    return node


def _used_as_tensor(use: Node) -> bool:
    parent = use.parent
    looped = isinstance(parent, n.For | n.ForClause) and use is parent.iterable
    return looped or method_on(use) is not None or (isinstance(parent, n.Subscript) and use is parent.value)
