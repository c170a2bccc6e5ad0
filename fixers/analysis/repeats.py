"""Skip a statement that a loop or a rerun comes back to, if nothing that it reads has changed.

Whatever a statement writes to the heap, the hints or the recorded values is joined to what is there, so doing it again
adds nothing. Only its variables have to be bound again.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from fixers.analysis.state import Cell, Frame
from fixers.analysis.values import Value
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

MAX_KEPT = 20_000

_Names = tuple[tuple[str, ...], tuple[str, ...]]


class _Done(NamedTuple):
    read: list[tuple[Cell, Value]]
    bound: list[tuple[str, Value]]
    published: bool
    result: Any


class Repeats:
    def __init__(self) -> None:
        self._done: dict[Hashable, _Done] = {}
        self._older: dict[Hashable, _Done] = {}
        self._names: dict[Node, _Names] = {}
        self._scoping = 0

    def rescope(self) -> None:
        """A name or a member may now be found elsewhere: there is a new star import, base class or `global`."""
        self._done, self._older = {}, {}
        self._scoping += 1

    def run(self, frame: Frame, node: Node, work: Callable[[Frame, Any], Any]) -> Any:
        """`node` is a simple statement or an expression."""
        if node not in self._names:
            self._names[node] = _names_in(node)
        names, overwritten = self._names[node]
        activation, env, heap = frame.activation, frame.env, frame.heap
        before = [*map(env.get, names)]
        key = activation, node, *before
        if done := self._done.get(key) or self._older.get(key):
            if done.published:
                frame.publish()
            views = activation.views
            for cell, value in done.read:
                if (views.get(cell, cell.value) if views else cell.value) is not value:
                    break
            else:
                for name, value in done.bound:
                    frame.bind(name, value)
                return done.result
        scoping, frame.published = self._scoping, False
        read = heap.trace = []
        result = work(frame, node)
        heap.trace, env = [], frame.env
        if scoping == self._scoping:
            if len(self._done) >= MAX_KEPT:
                self._older, self._done, self._names = self._done, {}, {}
            bound = [(name, env[name]) for name, old in zip(names, before) if env.get(name) is not old]
            bound += [(name, env[name]) for name in overwritten if name in env]
            self._done[key] = _Done(read, bound, frame.published, result)
        return result


def _names_in(node: Node) -> _Names:
    """What an assignment's own targets held before makes no difference to it."""
    targets = node.children[:-1] if type(node) is n.Assign else ()
    parts = [part for it in targets for part in (it.children if type(it) is n.Tuple else (it,))]
    waiting = [*(it for it in parts if type(it) is not n.Name), node.children[-1]] if targets else [node]
    for each in waiting:
        waiting += each.children
    read = {each.label: None for each in waiting if type(each) is n.Name}
    return tuple(read), tuple([it.label for it in parts if type(it) is n.Name and it.label not in read])
