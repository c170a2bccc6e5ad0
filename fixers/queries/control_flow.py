"""What runs after what, across the project's functions."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from fixers.analysis.scopes import own_nodes
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Test = Callable[[Node], object]

_DEFINITIONS = frozenset({n.FunctionDef, n.ClassDef, n.Lambda})


def executed(nodes: Iterable[Node], context: Context, seen: set[int] | None = None) -> Iterator[Node]:
    """The nodes in the order of evaluation, with every branch, and the body of each function that they call, once."""
    seen = set() if seen is None else seen
    waiting: list[Iterator[Node]] = [chain.from_iterable(map(_in_order, nodes))]
    while waiting:
        for node in waiting[-1]:
            yield node
            if type(node) is n.Call and (new := [it for it in context.facts.callees(node) if it.site not in seen]):
                seen.update(it.site for it in new)
                waiting += [iter(_body_in_order(it, context)) for it in new]
                break
        else:
            waiting.pop()


def _in_order(start: Node) -> list[Node]:
    waiting, found = [start], []
    while waiting:
        if type(node := waiting.pop()) not in _DEFINITIONS:
            found.append(node)
            waiting += node.children
    return found[::-1]


def _body_in_order(function: n.FunctionDef | n.Lambda, context: Context) -> list[Node]:
    return context.once((executed, function.site), lambda: _in_order(function.body))


class _Search:
    """Looks for a wanted node on any path. A path ends at a stop; a loop is taken to run at least once."""

    def __init__(self, wanted: Test, stop: Test, context: Context) -> None:
        self._wanted, self._stop, self._facts = wanted, stop, context.facts
        self._functions: dict[int, Node | bool] = {}
        self.jumps: set[Node | None] = set()
        """The loops and functions to whose end some path has jumped."""

    def through(self, nodes: Iterable[Node]) -> Node | bool:
        """The wanted node, or else whether every path that does not jump meets a stop."""
        return next(filter(None, map(self._visit, nodes)), False)

    def _visit(self, node: Node) -> Node | bool:
        match node:
            case n.FunctionDef() | n.ClassDef() | n.Lambda():
                return False
            case n.If():
                return _merged([*map(self._visit, node.branches), node.branches[-1].label == "else"])
            case n.IfExp():
                return self._visit(node.test) or _merged([self._visit(node.body), self._visit(node.orelse)])
            case n.Handler() | n.Case():
                return _merged([self.through(node.children), False])
        found = self.through(node.children)
        if isinstance(node, n.For | n.While):
            self.jumps.discard(node)
        return found or self.at(node)

    def at(self, node: Node) -> Node | bool:
        """The same for the node itself, once its parts have run."""
        if self._wanted(node):
            return node
        if isinstance(node, n.Return):
            self.jumps.add(function_of(node))
        elif isinstance(node, n.Keyword) and node.label in ("break", "continue"):
            self.jumps.add(node.enclosing(n.For, n.While))
        callees = self._facts.callees(node) if isinstance(node, n.Call) else []
        return bool(self._stop(node)) or bool(callees) and _merged(list(map(self._call, callees)))

    def _call(self, function: n.FunctionDef | n.Lambda) -> Node | bool:
        if function.site not in self._functions:
            self._functions[function.site] = False
            found = self._visit(function.body)
            self._functions[function.site] = _merged([found, function not in self.jumps])
            self.jumps.discard(function)
        return self._functions[function.site]


def _merged(paths: list[Node | bool]) -> Node | bool:
    return next((found for found in paths if isinstance(found, Node)), all(paths))


def next_after(start: Node, wanted: Test, stop: Test, context: Context, seen: set[int] | None = None) -> Node | None:
    """A wanted node that can run after `start` with no `stop` between: further on, next turn, or in a caller."""
    seen = set() if seen is None else seen
    search, stopped = _Search(wanted, stop, context), False
    for node in (start, *start.ancestors()):
        stopped = stopped and node not in search.jumps
        if isinstance(node, n.FunctionDef):
            calls = [] if stopped or node.site in seen else context.facts.callers(node)
            seen.update([] if stopped else [node.site])
            return next(filter(None, (next_after(call, wanted, stop, context, seen) for call in calls)), None)
        if not stopped and isinstance(node, n.Call) and node is not start:
            if isinstance(found := search.at(node), Node):
                return found
            stopped = found
        if stopped:
            continue
        if isinstance(node, n.For | n.While) and isinstance(found := search.through([node.body]), Node):
            return found
        if isinstance(node.parent, n.Block):
            if isinstance(found := search.through(later(node)), Node):
                return found
            stopped = found
    return None


def later(statement: Node) -> list[Node]:
    return [it for it in (statement.parent or statement).children if it.start > statement.start]


def earlier(statement: Node) -> list[Node]:
    return [it for it in (statement.parent or statement).children if it.start < statement.start]


def function_of(node: Node) -> Node:
    """Or the module. Unlike its scope, this looks through lambdas and classes."""
    return node.enclosing(n.FunctionDef, n.Module) or node


def loops_around(node: Node) -> list[n.For | n.While]:
    """Within its function, innermost first."""
    scope = function_of(node)
    return [it for it in node.ancestors() if isinstance(it, n.For | n.While) and function_of(it) is scope]


def is_backward(node: Node) -> bool:
    return isinstance(node, n.Call) and node.method == "backward"


def runs_backward(code: Node, context: Context) -> bool:
    """Here or in any function that it calls."""

    def leading_there() -> frozenset[int]:
        project, found = context.facts.project, set[int]()
        numbers = (number for number, summary in enumerate(project.summaries) if "backward" in summary.mentioned)
        waiting: list[Node] = [it for number in numbers for it in project.file(number).of(n.Call) if is_backward(it)]
        while waiting:
            node: Node | None = waiting.pop()
            while node is not None and node.site not in found and not isinstance(node, n.ClassDef):
                if isinstance(node, n.FunctionDef | n.Lambda):
                    waiting += [
                        it for it in context.facts.callers(node) if isinstance(it, n.Call) and it.site not in found
                    ]
                    break
                found.add(node.site)
                node = node.parent
        return frozenset(found)

    return code.site in context.once(runs_backward, leading_there)


def is_zero_grad(node: Node) -> bool:
    return isinstance(node, n.Call) and node.method == "zero_grad"


def is_gradient(node: Node, context: Context) -> bool:
    if not isinstance(node, n.Attribute) or node.label not in ("grad", "_grad"):
        return False
    return not context.name(node.value) and bool(context.value(node.value).tensors or context.value(node.value).unknown)


def runs_once(node: Node, context: Context) -> bool:
    """Whether one chain of calls leads here from the top of a file, through no loop."""
    seen = set()
    while not loops_around(node) and (scope := function_of(node)) not in seen:
        if isinstance(scope, n.Module):
            return True
        seen.add(scope)
        if len(callers := context.facts.callers(scope)) != 1:
            break
        node = callers[0]
    return False


def binding(name: Node) -> Node | None:
    """The target that last bound the name above this place, in its function or else at the top of the file."""
    for scope in (function_of(name), name.file.nodes[-1]):
        found = [
            target
            for it in scope.walk()
            if isinstance(it, n.Assign | n.For | n.ForClause | n.Parameter) and function_of(it) is scope
            if (it.end <= name.start if isinstance(it, n.Assign) else it.start < name.start or type(it) is n.ForClause)
            if not isinstance(it, n.ForClause) or it.parent and it.parent.contains(name)
            for target in it.children[0].find(n.Name)
            if target.label == name.label and not isinstance(target.parent, n.Attribute | n.Subscript)
        ]
        if found:
            return found[-1]
    return None


def bound_to(name: Node) -> Node | None:
    """The expression that the name was last assigned from, or iterates over."""
    target = binding(name) if isinstance(name, n.Name) else None
    owner = target and target.enclosing(n.Assign, n.For, n.ForClause, n.Parameter)
    return owner.value if isinstance(owner, n.Assign) else getattr(owner, "iterable", None)


def reachable(start: Node, context: Context) -> Iterator[Node]:
    """The nodes of a piece of code, and of all the project's functions that it may call."""
    waiting, seen = [start], {start.site}
    while waiting:
        for node in own_nodes(waiting.pop()):
            yield node
            for callee in context.facts.callees(node):
                if callee.site not in seen:
                    seen.add(callee.site)
                    waiting.append(callee)
