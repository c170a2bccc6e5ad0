"""The forward passes behind a loss, followed through helpers one call at a time, so that two calls stay apart."""

from collections.abc import Iterator
from typing import NamedTuple

from fixers.analysis.library.tensors import requires_grad
from fixers.analysis.scopes import own_nodes
from fixers.analysis.values import Function, Instance, Object
from fixers.context import Context
from fixers.queries.arguments import argument_for
from fixers.queries.control_flow import function_of, loops_around
from fixers.queries.graphs.writes import without_grad
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import method_name, method_on
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

MAX_CALLS = 4
_CUTS = ("detach", "detach_", "data", "item", "size", "shape", "numpy")
_CUTTING_FUNCTIONS = ("torch.autograd.Variable", "torch.tensor", "builtins.len", "builtins.float")


class PassPlace(NamedTuple):
    """An expression, as one function runs it."""

    node: Node
    calls: tuple[n.Call, ...] = ()
    """The calls that lead from that function to it."""
    past: frozenset[Node] = frozenset()
    """The loops in an earlier turn of which it ran."""
    part: int | None = None
    """Only this item of its value matters."""

    @property
    def when(self) -> Node:
        return self.calls[0] if self.calls else self.node

    @property
    def path(self) -> tuple[Node, ...]:
        return (*self.calls, self.node)

    def at(self, node: Node, part: int | None = None) -> "PassPlace":
        return PassPlace(node, self.calls, self.past, part)


def computed_from(start: PassPlace, context: Context) -> Iterator[PassPlace]:
    """Every expression that the value is computed from with a gradient."""
    waiting, seen = [start], set()
    while waiting:
        place = waiting.pop()
        key = place.node, place.when, place.past, place.part
        if key not in seen and not _is_cut(place.node, context):
            seen.add(key)
            yield place
            waiting += _inputs(place, context)


def _is_cut(node: Node, context: Context) -> bool:
    func = node.func if isinstance(node, n.Call) else node
    if isinstance(func, n.Attribute) and func.label in _CUTS or context.name(func) in _CUTTING_FUNCTIONS:
        return True
    value = context.value(node)
    no_graph = value.is_number or value.is_tensor and requires_grad(value) is False
    return no_graph or isinstance(node, n.Call) and without_grad(node, context)


def _inputs(place: PassPlace, context: Context) -> Iterator[PassPlace]:
    node, value = place.node, context.value(place.node)
    if isinstance(node, n.Call):
        yield from _given_to(node, place, context)
    elif is_dotted_name(node) and not (value.of(Instance) or context.facts.is_a(node, "torch.nn.")):
        yield from _assigned(place, context)
        if isinstance(node, n.Attribute) and not context.name(node):
            yield place.at(node.value)
    elif place.part is not None and isinstance(node, n.Tuple) and place.part < len(node.children):
        yield place.at(node.children[place.part])
    elif isinstance(node, n.IfExp):
        yield from (place.at(node.body, place.part), place.at(node.orelse, place.part))
    elif not is_dotted_name(node):
        yield from map(place.at, node.children[:1] if isinstance(node, n.Comprehension) else node.children)


def _given_to(call: n.Call, place: PassPlace, context: Context) -> Iterator[PassPlace]:
    callees = context.facts.callees(call)
    if any(it.site == function_of(call).site for it in context.value(call.func).of(Function)):
        return  # a function that calls itself on the parts of a tuple does to them what its other branch shows
    for function in callees if len(place.calls) < MAX_CALLS else ():
        inside = place._replace(calls=(*place.calls, call))
        returned = [it.value for it in own_nodes(function) if isinstance(it, n.Return)]
        yield from (inside.at(it, place.part) for it in returned)
    if not callees or call.starred or any(isinstance(it, n.Lambda) for it in callees):
        yield from (place.at(argument.value) for argument in call.arguments)
    if call.receiver and not context.value(call.receiver).only(Instance, Object):
        yield place.at(call.receiver)


def _assigned(place: PassPlace, context: Context) -> Iterator[PassPlace]:
    """What may have been put in a name or an attribute: above, in a loop's last turn, or by the caller."""
    name = place.node
    stores = [it for it in _places_of(name, context) if _stored_value(it)]
    for store in reversed([it for it in stores if _statement(it).end <= name.start or _is_loop_over(it, name)]):
        yield from _put(store, place)
        if _replaces(store, name):
            loops = [it for it in loops_around(name) if not it.contains(store)]
            break
    else:
        loops = loops_around(name)
        yield from _from_outside(place, context)
    for store in reversed([it for it in stores if loops and loops[-1].contains(it)]):
        if _statement(store).end > name.start:
            loop = next(it for it in loops if it.contains(store))
            yield from _put(store, place._replace(past=place.past | {loop}))
            if _replaces(store, loops[0].body.children[-1]):
                break


def _from_outside(place: PassPlace, context: Context) -> Iterator[PassPlace]:
    name = place.node
    if isinstance(name, n.Name) and place.calls:
        if given := argument_for(name, place.calls[-1], context):
            yield place._replace(node=given, calls=place.calls[:-1])
    elif isinstance(name, n.Attribute) and len(place.calls) < MAX_CALLS:
        yield from _set_by_helper(place, context)


def _set_by_helper(place: PassPlace, context: Context) -> Iterator[PassPlace]:
    """`self.fake`, which the last method that was called above, here or in a caller, has assigned."""
    for depth, use in reversed(list(enumerate(place.path))):
        above = [it for it in own_nodes(function_of(use)) if isinstance(it, n.Call) and it.end <= use.start]
        for call in reversed(above):
            spelt = (
                it
                for function in context.facts.callees(call)
                for it in _spelt(function, context).get(place.node.text, ())
            )
            if stores := [it for it in spelt if _stored_value(it)]:
                inside = place._replace(calls=(*place.calls[:depth], call))
                yield from (found for store in stores for found in _put(store, inside))
                return


def _places_of(name: Node, context: Context) -> list[Node]:
    return _spelt(function_of(name), context).get(name.text, [])


def _spelt(function: Node, context: Context) -> dict[str, list[Node]]:
    def index() -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in filter(is_dotted_name, own_nodes(function)):
            found.setdefault(node.text, []).append(node)
        return found

    return context.once(("dotted names", function.site), index)


def _statement(node: Node) -> Node:
    return node.enclosing(n.Statement, n.ForClause) or node


def _is_loop_over(target: Node, name: Node) -> bool:
    loop = _statement(target)
    owner = loop.parent if isinstance(loop, n.ForClause) else loop
    return isinstance(loop, n.For | n.ForClause) and owner is not None and owner.contains(name)


def _stored_value(target: Node) -> Node | None:
    """What this statement puts in the name, or in the container that it holds. `detach_()` stands for itself."""
    statement = _statement(target)
    if method_name(target) in ("append", "extend", "detach_") and (call := method_on(target)):
        return call if call.method == "detach_" else call.arg(0)
    if not is_stored(target) and not (isinstance(target.parent, n.Subscript) and is_stored(target.parent)):
        return None
    if isinstance(statement, n.For | n.ForClause):
        return statement.iterable
    return statement.value if isinstance(statement, n.Assign | n.AugAssign | n.AnnAssign) else None


def _put(store: Node, place: PassPlace) -> Iterator[PassPlace]:
    unpacked = isinstance(store.parent, n.Tuple) and isinstance(store.parent.parent, n.Assign)
    part = list(store.parent.children).index(store) if unpacked and store.parent else None
    if value := _stored_value(store):
        yield place.at(value, place.part if isinstance(store.parent, n.Assign) else part)


def _replaces(store: Node, use: Node) -> bool:
    """Whether nothing that the name held before the store can get to the use."""
    statement = _statement(store)
    plain = is_stored(store) and not isinstance(statement, n.AugAssign) or method_name(store) == "detach_"
    block = statement.parent
    if plain and block and isinstance(choice := block.parent and block.parent.parent, n.If) and choice.parent:
        assigned = (any(is_stored(it) and it.text == store.text for it in arm.walk()) for arm in choice.branches)
        if choice.branches[0].contains(store) and not choice.branches[-1].test and all(assigned):
            block = choice.parent
    return plain and block is not None and block.contains(use)
