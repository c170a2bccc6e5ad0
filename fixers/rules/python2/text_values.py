"""Whether a Python 2 `str` is text or bytes in the port, as far as where it came from tells."""

from fixers.context import Context, remembered
from fixers.rules.python2.dialect import made_by
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

OPENERS = ("builtins.open", "builtins.file")
_PASS_ON = {"strip", "rstrip", "lstrip", "lower", "upper", "split", "splitlines", "replace", "format", "join"}
_PASS_ON |= {"read", "readline", "readlines"}
_MAKE_TEXT = ("builtins.str", "builtins.unicode", "builtins.repr", "builtins.raw_input", "json.dumps", "os.path.join")


def opened_by(file: Node, context: Context) -> list[n.Call]:
    """The calls of `open` that made a file."""
    return [call for name, call in made_by(file, context) if name in OPENERS]


def mode_of(opening: n.Call, context: Context) -> str | None:
    given = opening.arg(1, "mode")
    return context.value(given).const if given else "r"


@remembered
def roots(node: Node, context: Context, depth: int = 8) -> list[Node]:
    """The literals and calls that a string was cut or put together from."""
    if not depth:
        return [node]
    match node:
        case n.Call(receiver=Node() as part) if node.method in _PASS_ON and not context.name(node.func):
            parts = [part]
        case n.Subscript(value=part) | n.BinOp(label="+" | "%", left=part):
            parts = [part]
        case n.Name() if loop := _loop_over(node):
            parts = [loop]
        case n.Name() | n.Attribute():
            parts = [origin for origin in context.facts.origins(node) if origin is not node]
        case _:
            parts = []
    return list(dict.fromkeys(root for part in parts for root in roots(part, context, depth - 1))) or [node]


def _loop_over(name: Node) -> Node | None:
    for owner in name.ancestors():
        for loop in owner.clauses if isinstance(owner, n.Comprehension) else [owner]:
            if (
                isinstance(loop, n.For | n.ForClause)
                and loop.target.text == name.label
                and not loop.iterable.contains(name)
            ):
                return loop.iterable
    return None


def _is_text_root(root: Node, context: Context) -> bool | None:
    if isinstance(root, n.String):
        return "b" not in root.label.lower()
    if not isinstance(root, n.Call):
        return None
    name = context.name(root.func) or ""
    if name in OPENERS:
        mode = mode_of(root, context)
        return None if mode is None else "b" not in mode
    if root.method == "encode" or name.startswith(("gzip.", "subprocess.", "struct.", "urllib", "zlib.")):
        return False
    return True if name in _MAKE_TEXT else None


def is_text(node: Node, context: Context) -> bool | None:
    """True for text, False for bytes, None if it is not known."""
    answers = {_is_text_root(root, context) for root in roots(node, context)}
    return answers.pop() if len(answers) == 1 else None
