"""A table-driven loop that builds ordinary fissix trees and skips the chains of single-child rules."""

from functools import cache
from typing import Any

from fissix.pgen2 import token
from fissix.pytree import Base, Leaf, Node

from fixers.syntax.errors import SourceError, damage, explained
from fixers.syntax.grammar import GRAMMAR
from fixers.syntax.tokenizer import tokenize


class _State:
    __slots__ = ("type", "final", "plans")
    type: int
    final: bool
    plans: dict[int, tuple["_State", "_State | None", "_Chain"]]


class _Chain(dict[int, "tuple[_State, _Chain] | None"]):
    """Rules entered but still childless, innermost first.

    `chain[label]` is the first of them that can go on with `label`, with the chain left above it, or None when all
    of them finish.
    """

    def __init__(self, states: tuple[_State, ...]) -> None:
        self.states = states

    def __missing__(self, label: int) -> "tuple[_State, _Chain] | None":
        self[label] = None
        for n, state in enumerate(self.states):
            if label in state.plans or not state.final:
                self[label] = state, _chain(self.states[n + 1 :])
                break
        return self[label]


@cache
def _chain(states: tuple[_State, ...]) -> _Chain:
    return _Chain(states)


def _start_state() -> _State:
    states = {(rule, i): _State() for rule, (dfa, _) in GRAMMAR.dfas.items() for i in range(len(dfa))}

    @cache
    def routes(rule: int, i: int) -> dict[int, tuple[_State, ...]]:
        found: dict[int, tuple[_State, ...]] = {}
        for label, to in reversed(GRAMMAR.dfas[rule][0][i]):  # the first arc wins, as in fissix
            symbol = GRAMMAR.labels[label][0]
            if symbol >= 256:
                found.update((first, (*route, states[rule, to])) for first, route in routes(symbol, 0).items())
            elif label:
                found[label] = (states[rule, to],)
        return found

    entered = {(rule, to) for rule, (dfa, _) in GRAMMAR.dfas.items() for arcs in dfa for _, to in arcs}
    for rule, i in entered | {(GRAMMAR.start, 0)}:  # routes pass through the first states of the other rules
        state = states[rule, i]
        state.type, state.final = rule, (0, i) in GRAMMAR.dfas[rule][0][i]
        state.plans = {
            label: (route[-1], route[0] if len(route) > 1 else None, _chain(route[1:-1]))
            for label, route in routes(rule, i).items()
        }
    return states[GRAMMAR.start, 0]


_START = _start_state()


def _build(labels: list[int], leaves: list[Leaf], linked: bool) -> Node:
    state, chain, new = _START, _chain(()), object.__new__
    children: list[Any] = []
    stack: list[tuple[_State, list[Any], _Chain]] = []
    for label, leaf in zip(labels, leaves):
        while (plan := state.plans.get(label)) is None:
            if not state.final or not stack:
                raise _unexpected(leaf, children)
            if len(children) == 1:
                node = children[0]
            else:
                node = new(Node)
                node.type, node.children, node.fixers_applied = state.type, children, None
                for child in children if linked else ():
                    child.parent = node
            if (resume := chain[label]) is None:
                state, children, chain = stack.pop()
                children.append(node)
            else:
                state, chain = resume
                children = [node]
        after, inner, inner_chain = plan
        if inner is None:
            state = after
            children.append(leaf)
        else:
            stack.append((after, children, chain))
            state, children, chain = inner, [leaf], inner_chain
    tree = Node(GRAMMAR.start, children if linked else [])
    tree.children = children
    return tree


def _unexpected(leaf: Leaf, before: list[Base]) -> SourceError:
    if leaf.type == token.INDENT:
        return SourceError("unexpected indentation, as when a part of a block is pasted", leaf.lineno)
    if len(before) == 1 and before[0].type == token.NEWLINE:
        return SourceError("an indented block is missing, as when pasting loses the indentation", leaf.lineno)
    what = repr(leaf.value[:30]) if leaf.value.strip() else "the end of the line"
    return SourceError(f"invalid syntax at {what}", leaf.lineno)


def parse(text: str, base: int = 0, linked: bool = True) -> Node:
    """The fissix tree of `text`, which `unparse` turns back into the same text. Raises SourceError.

    Unless `linked`, nodes do not know their parents, and the tree is freed without the garbage collector.
    """
    if "\0" in text and (binary := damage(text)):
        raise binary
    try:
        labels, leaves = tokenize(text, base)
        tree = _build(labels, leaves, linked)
    except SourceError as error:
        raise explained(error, text) from None
    tree.used_names = {leaf.value for leaf in (leaves if linked else ()) if leaf.type == token.NAME}
    tree.future_features = frozenset()
    return tree


def unparse(tree: Base) -> str:
    """Like `str(tree)`, without recursion."""
    parts, waiting = [], [tree]
    while waiting:
        node = waiting.pop()
        if node.type < 256:
            parts.append(node.prefix + node.value)
        else:
            waiting.extend(reversed(node.children))
    return "".join(parts)
