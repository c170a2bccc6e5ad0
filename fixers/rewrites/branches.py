"""Reduce a choice to the one branch that runs."""

from fixers.analysis.scopes import leaves
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.syntax import nodes as n


def collapsed(node: n.If | n.IfExp, index: int, context: Context) -> Edit:
    if isinstance(node, n.IfExp):
        return context.edit.replace(node, "$kept", kept=node.orelse if index else node.body)
    if index < len(node.branches):
        return context.edit.unwrap(node, node.branches[index].body)
    return context.edit.delete(node)


def strands_code(node: n.If | n.IfExp, index: int) -> bool:
    """Whether the branch ends in a jump, after which the rest of the block would read as dead code."""
    branches = node.branches[index : index + 1] if isinstance(node, n.If) else ()
    followed = node.parent is not None and node.parent.children[-1] is not node
    return followed and any(leaves(it.body) for it in branches)
