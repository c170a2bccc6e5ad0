"""Recognise the parts of a training step, and the stretches that a program times."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fixers.analysis.scopes import own_nodes, scope_of
from fixers.analysis.values import Class
from fixers.context import Context
from fixers.queries.control_flow import is_backward
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node

CLOCKS = ("time.time", "time.perf_counter", "time.monotonic", "time.clock", "timeit.default_timer")
LOOPS = (n.For, n.While, n.Comprehension)


class Stretch(NamedTuple):
    statements: Sequence[Node]
    """Those between the two readings of the clock."""
    end: Node
    """The subtraction."""
    leading: Sequence[Node]
    """What the statement of the second reading computes before it."""

    @property
    def nodes(self) -> list[Node]:
        return [node for statement in self.statements for node in (statement, *own_nodes(statement))] + [*self.leading]


def mentions(file: File, context: Context, *words: str) -> bool:
    """Whether a word is part of an attribute, keyword, import or string. Comments and variables prove nothing."""
    kinds = (n.Attribute, n.Argument, n.Alias, n.ImportFrom)

    def spelt() -> str:
        strings = (it.text for it in file.of(n.String) if not isinstance(it.parent, n.ExprStatement))
        return " ".join({*strings, *(it.label for kind in kinds for it in file.of(kind))})

    return any(word in context.once(("spelt", file.path), spelt) for word in words)


def project_mentions(context: Context, *words: str) -> bool:
    project = context.facts.project
    likely = (number for number, it in enumerate(project.summaries) if any(word in it.text for word in words))
    return context.once(words, lambda: any(mentions(project.file(number), context, *words) for number in likely))


def uses_cuda(node: Node, context: Context) -> bool:
    """Whether its file does, or moves tensors in a project that does."""

    def here() -> bool:
        return mentions(node.file, context, "cuda") or any(it.method == "to" for it in node.file.of(n.Call))

    return project_mentions(context, "cuda") and context.once(("cuda", node.file.path), here)


def is_forward(node: Node, context: Context) -> bool:
    return isinstance(node, n.Call) and (
        context.name(node.func) is None
        and not context.value(node.func).only(Class)
        and context.facts.is_a(node.func, "torch.nn.", "torchvision.models.")
    )


def is_work(node: Node, context: Context) -> bool:
    """A call that queues kernels and returns at once."""
    if isinstance(node, n.Call) and node.method == "step" and node.receiver:
        return context.facts.is_a(node.receiver, "torch.optim.") and not context.facts.is_a(
            node.receiver, "torch.optim.lr_scheduler."
        )
    return is_backward(node) or is_forward(node, context)


def fetches(node: Node, context: Context) -> bool:
    """Whether it brings a tensor's value to the host, and so waits for the device."""
    if isinstance(node, n.Subscript) and isinstance(node.value, n.Attribute) and node.value.label == "data":
        return node.index.text == "0" and context.value(node.value.value).is_tensor
    if not isinstance(node, n.Call):
        return False
    if node.method in ("item", "cpu", "tolist") and node.receiver:
        return (
            context.value(node.receiver).is_tensor or node.method != "tolist" and context.value(node.receiver).unknown
        )
    return context.name(node.func) in ("builtins.float", "builtins.int") and any(
        context.value(argument).is_tensor for argument in node.args
    )


def loop_around(node: Node) -> Node | None:
    loop = node.enclosing(*LOOPS)
    return loop if loop and scope_of(loop) is scope_of(node) else None


def stretches(scope: Node, context: Context) -> Iterator[Stretch]:
    """Each `clock - start` in the scope, where `start` was read earlier in the same block."""
    file = scope.file
    if not context.once(("clocks", file.path), lambda: any(_is_clock(call, context) for call in file.of(n.Call))):
        return
    for node in own_nodes(scope):
        if isinstance(node, n.BinOp) and node.label == "-" and isinstance(node.right, n.Name):
            start = _reading(node.right, context)
            end = node if _is_clock(node.left, context) else _reading(node.left, context)
            if start and end and start.parent:
                block = start.parent.children
                last = next((i for i, statement in enumerate(block) if statement.contains(end)), 0)
                if between := block[block.index(start) + 1 : last]:
                    yield Stretch(between, node, [each for each in own_nodes(block[last]) if each.end <= end.start])


def _is_clock(node: Node, context: Context) -> bool:
    return isinstance(node, n.Call) and context.name(node.func) in CLOCKS


def _reading(name: Node, context: Context) -> n.Assign | None:
    """The last assignment before this use of a name, if it reads the clock."""
    assignments = (node for node in own_nodes(scope_of(name)) if isinstance(node, n.Assign) and node.end <= name.start)
    own = [node for node in assignments if isinstance(name, n.Name) and node.targets[0].text == name.label]
    return own[-1] if own and _is_clock(own[-1].value, context) else None
