"""What runs after what, across the project's functions. Branches are taken to run one after another."""

from collections.abc import Callable, Iterable, Iterator

from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Test = Callable[[Node], object]
SCHEDULERS = "torch.optim.lr_scheduler."


def executed(nodes: Iterable[Node], context: Context, seen: set[int] | None = None) -> Iterator[Node]:
    """The nodes in the order of evaluation, with the body of each function that they call, once."""
    seen = set() if seen is None else seen
    waiting = [(node, False) for node in reversed(list(nodes))]
    while waiting:
        node, opened = waiting.pop()
        if opened:
            yield node
            for function in context.facts.callees(node) if isinstance(node, n.Call) else ():
                if function.site not in seen:
                    seen.add(function.site)
                    waiting.append((function.body, False))
        elif not isinstance(node, n.FunctionDef | n.ClassDef | n.Lambda):
            waiting += [(node, True), *((child, False) for child in reversed(node.children))]


def next_after(start: Node, wanted: Test, stop: Test, context: Context, seen: set[int] | None = None) -> Node | None:
    """A wanted node that can run after `start` with no `stop` between: further on, next turn, or in a caller."""

    def first(nodes: Iterable[Node]) -> Node | None:
        return next((node for node in executed(nodes, context) if wanted(node) or stop(node)), None)

    seen = set() if seen is None else seen
    for node in (start, *start.ancestors()):
        if isinstance(node, n.FunctionDef):
            calls = [] if node.site in seen else context.facts.callers(node)
            seen.add(node.site)
            return next(filter(None, (next_after(call, wanted, stop, context, seen) for call in calls)), None)
        if isinstance(node, n.For | n.While) and (found := first([node.body])) and wanted(found):
            return found
        if isinstance(node.parent, n.Block) and (found := first(later(node))):
            return found if wanted(found) else None
    return None


def later(statement: Node) -> list[Node]:
    return [it for it in (statement.parent or statement).children if it.start > statement.start]


def earlier(statement: Node) -> list[Node]:
    return [it for it in (statement.parent or statement).children if it.start < statement.start]


def scope_of(node: Node) -> Node:
    return node.enclosing(n.FunctionDef, n.Module) or node


def loops_around(node: Node) -> list[n.For | n.While]:
    """Within its function, innermost first."""
    scope = scope_of(node)
    return [it for it in node.ancestors() if isinstance(it, n.For | n.While) and scope_of(it) is scope]


def is_backward(node: Node) -> bool:
    return isinstance(node, n.Call) and node.method == "backward"


def is_zero_grad(node: Node) -> bool:
    return isinstance(node, n.Call) and node.method == "zero_grad"


def is_gradient(node: Node, context: Context) -> bool:
    if not isinstance(node, n.Attribute) or node.label not in ("grad", "_grad"):
        return False
    return not context.name(node.value) and bool(context.value(node.value).tensors or context.value(node.value).unknown)


def classes_of(node: Node, context: Context) -> set[str]:
    return {name for atom in context.value(node).atoms for name in context.facts.classes(atom)}


def stepped(node: Node, context: Context) -> Node | None:
    """The optimizer, if this is a call of its `step`. One of unknown kind goes by its name."""
    if not isinstance(node, n.Call) or node.method != "step" or node.receiver is None:
        return None
    classes = classes_of(node.receiver, context)
    if any(name.startswith("torch.optim.") and not name.startswith(SCHEDULERS) for name in classes):
        return node.receiver
    return node.receiver if not classes and "opt" in node.receiver.text.lower() else None


def binding(name: Node) -> Node | None:
    """The target that last bound the name above this place, in its function or else at the top of the file."""
    for scope in (scope_of(name), name.file.nodes[-1]):
        found = [
            target
            for it in scope.walk()
            if isinstance(it, n.Assign | n.For | n.ForClause | n.Parameter) and scope_of(it) is scope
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
