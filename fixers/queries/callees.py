"""Calls of an outside function or constructor, however it is reached."""

from collections import defaultdict
from typing import NamedTuple

from fixers.analysis.values import Class, Instance, Object, Super, agreed
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class Callee(NamedTuple):
    name: str
    """Qualified."""
    call: n.Call
    skip: int = 0
    """How many leading arguments to pass over, such as the `self` of `Base.__init__(self)`."""

    @property
    def short(self) -> str:
        return self.name.rpartition(".")[2]

    def argument(self, position: int | None, keyword: str | None = None) -> n.Argument | None:
        return self.call.argument(None if position is None else position + self.skip, keyword)

    def arg(self, position: int | None, keyword: str | None = None) -> Node | None:
        return self.call.arg(None if position is None else position + self.skip, keyword)


def callee(call: n.Call, context: Context) -> Callee | None:
    """What takes the call's arguments: also through `__init__` of a base, and subclasses that inherit it."""
    owner = call.receiver if call.method == "__init__" and call.receiver else call.func
    value = context.value(owner)
    skip = int(owner is not call.func and not value.only(Super))
    if name := context.name(owner):
        return Callee(name, call, skip)
    if not value.only(Class, Super) or context.facts.defines(owner, "__init__"):
        return None
    name = agreed(next(iter(context.facts.classes(atom)), None) for atom in value.atoms)
    return Callee(name, call, skip) if name else None


def callee_or_partial(call: n.Call, context: Context) -> Callee | None:
    """Also the function for which `functools.partial` keeps the arguments."""
    kept = context.name(call.args[0]) if call.args and context.name(call.func) == "functools.partial" else None
    return Callee(kept, call, 1) if kept else callee(call, context)


def applications(constructor: Node, context: Context) -> list[n.Call]:
    """The calls, in any file, of the object that this expression makes."""

    def index() -> dict[int, list[int]]:
        found = defaultdict(list)
        for number in range(len(project.summaries)):
            for call in project.module(number).find(n.Call):
                value = context.value(applied(call))
                for site in {atom.site for atom in [*value.of(Object), *value.of(Instance)]}:  # type: ignore[attr-defined]
                    found[site].append(call.site)
        return found

    project = context.facts.project
    calls = map(project.node, context.once("applications", index).get(constructor.site, ()))
    return [call for call in calls if isinstance(call, n.Call)]


def applied(call: n.Call) -> Node:
    """`layer` in `layer(x)` and in `layer.forward(x)`."""
    return call.receiver if call.method == "forward" and call.receiver else call.func
