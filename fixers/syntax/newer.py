"""The syntax that Python gained after 3.11, which the Python that runs the tool may not know."""

import builtins
from collections.abc import Iterator

from fixers.syntax import nodes as n
from fixers.syntax.errors import SourceError
from fixers.syntax.grammar import SYMBOL
from fixers.syntax.lexing import LINE_BREAK
from fixers.syntax.lowering import parse_module
from fixers.syntax.parser import parse
from fixers.syntax.targets import is_stored


def may_name_two_classes(handler: n.Handler) -> bool:
    """Whether `except A, B:` can catch both, as it does since Python 3.14. Python 2 gave the exception to B."""
    root, file = handler.target, handler.file
    while isinstance(root, n.Attribute | n.Subscript | n.Call):
        root = root.children[0]
    if handler.label != "," or type(root) is not n.Name:
        return False
    if root is not handler.target:
        parts = {each.label for each in handler.target.walk()}
        return not any(each.text == handler.target.text for each in handler.body.walk() if each.label in parts)
    name, built_in = root.label, getattr(builtins, root.label, None)
    if isinstance(built_in, type) and issubclass(built_in, BaseException):
        return True
    if any(each.label == name for each in file.of(n.ClassDef)) or any(each.bound == name for each in file.of(n.Alias)):
        return True
    if any(each.label == name for each in handler.body.find(n.Name)):
        return False
    binders = (each.parent for each in file.of(n.Name) if each.label == name and is_stored(each))
    starred = any(each.label == "*" for each in file.of(n.Alias))
    return starred or any(isinstance(each, n.Assign | n.AnnAssign | n.Parameter) for each in binders)


def without_newer_syntax(text: str) -> str:
    """A text with the same lines and the same mistakes, which Python 3.11 can judge."""
    try:
        spans = sorted(_stand_ins(text), key=lambda span: (span[0], -span[1]))
    except SourceError:
        return text
    pieces, position = [], 0
    for start, end, plain in spans:
        if start >= position:
            pieces += [text[position:start], plain, " \\\n" * len(LINE_BREAK.findall(text, start, end))]
            position = end
    return "".join(pieces) + text[position:]


def _stand_ins(text: str) -> Iterator[tuple[int, int, str]]:
    module = parse_module(text, "")
    for node in module.walk():
        match node:
            case n.String() if node.children or "t" in node.label:
                yield node.start, node.end, "''"
            case n.Keyword(label="type"):
                yield node.start, node.end, "pass"
            case n.Handler() if may_name_two_classes(node):
                yield node.type.outer_start, node.target.outer_end, "Exception"
            case n.Handler(type=n.Tuple(label=""), label=""):
                yield node.type.start, node.type.end, "Exception"
    for tree in parse(text).pre_order():
        if SYMBOL.get(tree.type) == "typeparams":
            yield tree.children[0].offset, tree.children[-1].offset + 1, ""
