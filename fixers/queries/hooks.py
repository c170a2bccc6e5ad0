"""The project's functions that it registers as hooks."""

from fixers.analysis.values import Function
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def hook_functions(hook: Node, context: Context) -> list[n.FunctionDef | n.Lambda]:
    found = (context.facts.project.node(atom.site) for atom in context.value(hook).of(Function))
    return [node for node in found if isinstance(node, n.FunctionDef | n.Lambda)]


def returns_something(hook: n.FunctionDef | n.Lambda, context: Context) -> bool:
    """Whether it gives tensors back, which then replace those that it was given."""
    results = [hook.body] if isinstance(hook, n.Lambda) else [it.value for it in hook.find(n.Return) if it.value]
    return any(context.value(it).tensors or isinstance(it, n.BinOp | n.Tuple) for it in results)
