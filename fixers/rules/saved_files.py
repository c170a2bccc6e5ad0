"""Whether a file that is loaded is one that the project saves. A load is made less safe only if it surely is."""

import posixpath

from fixers.context import Context
from fixers.rules.ops.provenance import steps_back
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_OPEN = ("builtins.open", "io.open", "codecs.open")
_JOIN = ("os.path.join", "pathlib.Path")
_ADDED_BY_NUMPY = (".npy", ".npz")


def same_file(loaded: Node, saved: Node, context: Context) -> bool | None:
    """Each is a path or an open file. None if that cannot be told."""
    paths = [_path(each, context) for each in (loaded, saved)]
    if paths[0] is paths[1] and paths[0] is not None and not isinstance(paths[0].parent, n.Parameter):
        return True
    names = [_name(each, context) if each else None for each in paths]
    return None if None in names else names[0] == names[1]


def _path(node: Node, context: Context) -> Node | None:
    """The one expression that made the path."""
    seen = set()
    while node not in seen:
        seen.add(node)
        if len(steps := steps_back(node, context)) != 1:
            return None
        match node := steps[0]:
            case n.Call(args=[path, *_]) if context.name(node.func) in _OPEN:
                node = path
            case n.Call(method="read", receiver=Node() as file):
                node = file
    return node


def _name(path: Node, context: Context) -> str | None:
    """The last part of the path, if all of that is spelt out."""
    match path:
        case n.Call(args=[*_, last]) if context.name(path.func) in _JOIN:
            name = context.value(last).const
        case n.BinOp(label="/"):
            name = context.value(path.right).const
        case n.BinOp(label="+") if "/" in str(context.value(path.right).const):
            name = context.value(path.right).const
        case _:
            name = context.value(path).const
    if not isinstance(name, str):
        return None
    stem, extension = posixpath.splitext(posixpath.basename(name))
    return stem if extension in _ADDED_BY_NUMPY else stem + extension
