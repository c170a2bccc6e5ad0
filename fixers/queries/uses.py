"""What the code does with a value: questions that several families ask about a use."""

import re
from collections.abc import Iterator

from fixers.analysis.scopes import scope_of
from fixers.analysis.values import Container, Scalar, Value
from fixers.context import Context, remembered
from fixers.queries.methods import MAY_SHARE_MEMORY
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

PERCENT_FIELD = re.compile(r"%[-+ #0]*\d*(?:\.\d+)?([a-zA-Z%])")
HASHERS = ("builtins.set", "builtins.frozenset", "collections.Counter")
_BRACE_FIELD = re.compile(r"\{\{|\{(\w*)(?:!\w)?(?::([^{}]*))?\}")


def is_in_place(method: str | None) -> bool:
    return method is not None and method.endswith("_") and not method.startswith("_")


def method_on(node: Node) -> n.Call | None:
    """`node.f(...)`."""
    call = node.parent.parent if isinstance(node.parent, n.Attribute) else None
    return call if isinstance(call, n.Call) and call.func is node.parent else None


def method_name(node: Node) -> str | None:
    call = method_on(node)
    return call.method if call else None


def call_taking(node: Node) -> n.Call | None:
    """`f(node)`."""
    call = node.parent.parent if isinstance(node.parent, n.Argument) else None
    return call if isinstance(call, n.Call) else None


def passed_to(node: Node, context: Context) -> str:
    """The qualified name of the function that gets the node as an argument, or an empty string."""
    call = call_taking(node)
    return (call and context.name(call.func)) or ""


def indexed_by(node: Node) -> Node | None:
    """`x` in `x[node]` or `x[:, node]`."""
    index = node.parent if isinstance(node.parent, n.Tuple) else node
    return index.parent.value if isinstance(index.parent, n.Subscript) and index is index.parent.index else None


def is_condition(node: Node) -> bool:
    """Whether only its truth is asked for."""
    match parent := node.parent:
        case n.Branch() | n.While() | n.IfExp():
            return node is parent.test
        case n.BoolOp():
            return is_condition(parent)
        case n.UnaryOp(label="not") | n.Keyword(label="assert"):
            return node is parent.children[0]
        case n.ForClause():
            return node in parent.conditions
    return False


def is_written(node: Node, context: Context) -> bool:
    """Whether the tensor is changed in place right here, directly or through a view."""
    parent = node.parent
    if is_stored(node) or (isinstance(parent, n.Argument) and parent.label == "out"):
        return True
    if (
        isinstance(parent, n.Subscript)
        and node is parent.value
        or isinstance(parent, n.Attribute)
        and is_stored(parent)
    ):
        return is_written(parent, context)
    if call := method_on(node):
        return is_in_place(call.method) or (call.method in MAY_SHARE_MEMORY and is_written(call, context))
    callee = passed_to(node, context)
    return callee.startswith(("torch.nn.init.", "torch.distributed.")) or is_in_place(callee.rpartition(".")[2])


def conversion(node: Node) -> str | None:
    """How the value is formatted, if it is: `f`, `d`, `s` and so on, as in `%f`."""
    holder = node.parent if isinstance(node.parent, n.Tuple) else node
    match holder.parent:
        case n.BinOp(label="%", left=n.String(value=str(template))) if holder is holder.parent.right:
            kinds = [kind for kind in PERCENT_FIELD.findall(template) if kind != "%"]
            position = list(holder.children).index(node) if holder is not node else 0
            return kinds[position] if position < len(kinds) else None
        case n.Argument(parent=n.Call(method="format", receiver=n.String(value=str(template))) as call) if (
            holder is node
        ):
            key = holder.parent.label or str(call.args.index(node))
            fields = [found for found in _BRACE_FIELD.finditer(template) if found[0] != "{{"]
            specs = [found[2] or "" for i, found in enumerate(fields) if (found[1] or str(i)) == key]
            return specs[0][-1:] if specs and specs[0][-1:].isalpha() else "s"
        case n.String() if holder is node:
            spec = re.compile(r"\s*:[^{}]*([a-z])\}").match(node.file.text, node.outer_end)
            return spec[1] if spec else "s"
    return None


def is_hashed(node: Node, context: Context) -> bool:
    """Used as the key of a dict or the member of a set, alone or in a tuple."""

    def hashes(holder: Node | None) -> bool:
        return holder is not None and any(atom.kind != "list" for atom in context.value(holder).of(Container))

    match parent := node.parent:
        case n.Compare(label="in" | "not in"):
            return node is parent.left and hashes(parent.right)
        case n.Pair():
            return node is parent.key
        case n.Argument(parent=n.Call(method="get" | "add" | "setdefault" | "pop" | "discard") as call):
            return parent is call.arguments[0] and hashes(call.receiver)
        case n.Tuple() if not is_stored(parent) and any(is_hashed(use, context) for use in _at_hand(parent, context)):
            return True
        case n.Comprehension() if node is parent.element:
            return parent.label == "set" or any(passed_to(it, context) in HASHERS for it in context.facts.uses(parent))
    return isinstance(parent, n.Set) or hashes(indexed_by(node))


def _at_hand(display: Node, context: Context) -> Iterator[Node]:
    """Its uses, apart from those in a further tuple, which could lead back to it."""
    return (use for use in context.facts.uses(display) if use is display or not isinstance(use.parent, n.Tuple))


def needs_number(node: Node, context: Context) -> bool:
    """Whether a 0-dim tensor would fail here, or silently act otherwise than a number."""
    return is_hashed(node, context) or passed_to(node, context) in ("builtins.round", "json.dumps", "json.dump")


@remembered
def used_as_number(node: Node, context: Context, depth: int = 3) -> bool:
    """Whether some use of the value, or of arithmetic on it, makes sense only for a single number."""
    for use in context.facts.uses(node):
        parent, callee = use.parent, passed_to(use, context)
        if needs_number(use, context) or (conversion(use) or "s") in "dfeEgGi":
            return True
        if callee in ("builtins.float", "builtins.int", "builtins.range") or callee.startswith("math."):
            return True
        if (
            isinstance(parent, n.Compare)
            and parent.label in ("<", ">", "<=", ">=", "==", "!=")
            and is_condition(parent)
        ):
            return True
        if depth and isinstance(parent, n.BinOp | n.AugAssign) and used_as_number(parent, context, depth - 1):
            return True
    return False


def is_written_anywhere(made: Node, context: Context) -> bool:
    """Whether what this expression computes is changed in place, under any name. `x += y` computes anew."""
    holders = (use.parent if use.parent and use.parent.label == "data" else use for use in context.facts.uses(made))
    return any(is_written(it, context) and not isinstance(it.parent, n.AugAssign) for it in holders)


def speaks_for_all(use: Node, made: Node, context: Context) -> bool:
    """Whether every value that an expression computes gets to this use, and not only one caller's or one branch's."""
    function = scope_of(made)
    if not function.contains(use) and len(context.facts.callers(function)) > 1:
        return False
    arms = (
        it for it in (use, *use.ancestors()) if isinstance(it.parent, n.Branch | n.IfExp) and it is not it.parent.test
    )
    return not function.contains(use) or all(arm.contains(made) for arm in arms)


def may_be_a_number(value: Value) -> bool:
    """Whether a Python number can stand here in earnest, and not just as the start of a sum of tensors."""
    numbers = (atom for atom in value.of(Scalar) if atom.type in ("int", "float") and not atom.boxed)
    return any(atom.const is None or abs(atom.const) >= 1e-3 for atom in numbers)


def call_of(function: Node) -> n.Call | None:
    """The call in which this expression is what is called."""
    parent = function.parent
    return parent if isinstance(parent, n.Call) and parent.func is function else None


def mentioning(word: str, context: Context) -> Iterator[Node]:
    """Every name and attribute of the project that is spelt so."""
    project = context.facts.project
    for number, summary in enumerate(project.summaries):
        if word in summary.mentioned or word in summary.members:
            yield from (x for x in project.file(number).labelled(word) if type(x) in (n.Name, n.Attribute))


def namesakes(name: Node) -> list[Node]:
    """Every other place in its scope, nested scopes included, that spells this name."""
    return [node for node in scope_of(name).find(n.Name) if node.label == name.label and node is not name]
