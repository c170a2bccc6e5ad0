"""Whether two expressions name the same file."""

import posixpath
import re
from collections.abc import Hashable
from itertools import groupby
from typing import NamedTuple

from fixers.context import Context
from fixers.queries.origins import operation_of, steps_back
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_FIELD = re.compile(r"%[-+ #0-9.]*[a-z]|\{[^{}]*\}")
_SUFFIXES = re.compile(r"(\.(pth?|ckpt|pkl|tar|bin|model|chkpt))*\.[^.]*$")


class Hole(NamedTuple):
    """A part of a path that is not known, by what gives it: an expression, or a member of another such value."""

    owner: Hashable
    member: str = ""


class Place(NamedTuple):
    pieces: tuple[str | Hole, ...]

    @property
    def name(self) -> str:
        """The file's name, with `*` for what is not known."""
        return re.sub(r"\*+", "*", posixpath.basename("".join(it if type(it) is str else "*" for it in self.pieces)))

    @property
    def is_named(self) -> bool:
        """Whether more of its name is known than the suffix."""
        return bool(re.search(r"[^\W_]", _SUFFIXES.sub("", self.name)))

    def is_same(self, other: "Place") -> bool:
        """One expression gives both, or they have one name of their own and nothing tells their folders apart."""
        return self == other or self.is_named and self.name == other.name and not self._is_elsewhere(other)

    def is_other(self, other: "Place") -> bool:
        return "*" not in self.name + other.name and self.name != other.name

    def _is_elsewhere(self, other: "Place") -> bool:
        match self.pieces[0], other.pieces[0]:
            case str(mine), str(theirs):
                return len({posixpath.normpath(posixpath.dirname(it)) for it in (mine, theirs)}) > 1
            case Hole() as mine, Hole() as theirs:
                return mine.owner == theirs.owner and mine.member != theirs.member
        return False


def places_of(file: Node, context: Context) -> list[Place]:
    """One for each expression that may give the path, or the open file."""
    found = []
    for origin in steps_back(file, context) or [file]:
        if isinstance(origin, n.Call) and operation_of(origin, context) == "open" and origin.args:
            origin = origin.args[0] if context.name(origin.func) else origin.func.children[0]
        groups = groupby(_pieces(origin, context, frozenset()), key=type)
        pieces = (it for kind, group in groups for it in (["".join(map(str, group))] if kind is str else group))
        found.append(Place(tuple(pieces)))
    return found


def same_file(loaded: list[Place], saved: list[Place]) -> bool | None:
    """None if that cannot be told."""
    pairs = [(one, other) for one in loaded for other in saved]
    if any(one.is_same(other) for one, other in pairs):
        return True
    return False if all(one.is_other(other) for one, other in pairs) else None


def _pieces(node: Node, context: Context, seen: frozenset[Node]) -> list[str | Hole]:
    def of(*parts: Node | str) -> list[str | Hole]:
        return [
            it for part in parts for it in (_pieces(part, context, seen | {node}) if isinstance(part, Node) else [part])
        ]

    def filled(template: str, values: list[Node]) -> list[str | Hole]:
        first, *rest = _FIELD.split(template)
        if len(rest) != len(values):
            return [Hole(node.site)]
        return of(*filter(None, [first, *(it for pair in zip(values, rest) for it in pair)]))

    if isinstance(const := context.value(node).const, str):
        return [const]
    origins = steps_back(node, context)
    if node in seen or len(origins) > 1:
        return [Hole(frozenset(it.site for it in origins))]
    if origins and origins[0] is not node:
        return of(origins[0])
    match node:
        case n.BinOp(label="+"):
            return of(node.left, node.right)
        case n.BinOp(label="/"):
            return of(node.left, "/", node.right)
        case n.BinOp(label="%", left=n.String(value=str(template))):
            return filled(template, list(node.right.children) if isinstance(node.right, n.Tuple) else [node.right])
        case n.Call(method="format", receiver=n.String(value=str(template))):
            return filled(template, [it.value for it in node.arguments])
        case n.String() if node.children:
            return filled(node.text[len(node.label) :].strip("'\""), list(node.children))
        case n.Call(args=[first, *rest]) if context.name(node.func) in ("os.path.join", "pathlib.Path", "builtins.str"):
            return of(first, *(it for part in rest for it in ("/", part)))
        case n.Attribute():
            return [Hole(tuple(of(node.value)), node.label)]
        case n.Subscript() if (key := context.value(node.index).const) is not None:
            return [Hole(tuple(of(node.value)), repr(key))]
    return [Hole(node.site)]
