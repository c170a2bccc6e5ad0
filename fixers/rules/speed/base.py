"""What the rules of this family share."""

from collections.abc import Iterator

from fixers.analysis.scopes import own_nodes, scope_of
from fixers.context import Context
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class SpeedRule(Rule):
    explicit = True
    example_era = ((1, 13), (3, 9))
    run_order = 8  # an edit that keeps the results outranks one that saves time


def namesakes(name: Node) -> list[Node]:
    """Every other place in its scope, nested scopes included, that spells this name."""
    return [node for node in scope_of(name).find(n.Name) if node.label == name.label and node is not name]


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
