"""Run one of fissix's own fixers on a copy of a tree, and turn what it made into an edit."""

import importlib
from functools import cache
from typing import Any

from fixers.context import Context
from fixers.edits.model import CannotEdit, Edit, Keep
from fixers.edits.templates import concatenate
from fixers.syntax.base import Node


@cache
def _fixer(name: str) -> Any:
    fixer = getattr(importlib.import_module(f"fissix.fixes.fix_{name}"), f"Fix{name.title()}")({}, [])
    fixer.cannot_convert = _refuse
    return fixer


def _refuse(tree: Any, reason: str = "it has no form in Python 3") -> None:
    raise CannotEdit(reason)


def edit_by_fissix(name: str, node: Node, context: Context) -> Edit | None:
    """What `fissix.fixes.fix_NAME` does to the node. Tokens that it carries over can still take other edits."""
    fixer = _fixer(name)
    for tree in node.file.trees_at(node):
        copy = tree.clone()
        results: dict[str, Any] = {}
        if fixer.pattern.match(copy, results):
            made = fixer.transform(copy, results)
            return None if made is None else context.edit.splice(node, node.start, node.end, _code(tree, made, node))
    return None


def _code(original: Any, made: Any, node: Node) -> Any:
    """A copied leaf remembers its line and column, which tell it from a new one."""
    offsets = {(leaf.lineno, leaf.column, leaf.value): leaf.offset for leaf in original.leaves()}
    pieces: list[Keep | str] = []
    for leaf in made.leaves():
        prefix, start = leaf.prefix if pieces else "", offsets.get((leaf.lineno, leaf.column, leaf.value))
        if start is None:
            pieces.append(prefix + leaf.value)
            continue
        end, last = start + len(leaf.value), pieces[-1] if pieces else None
        if isinstance(last, Keep) and last.outer[1] <= start and node.file.text[last.outer[1] : start] == prefix:
            start = last.outer[0]
            pieces.pop()
        else:
            pieces.append(prefix)
        pieces.append(Keep((start, end), (start, end)))
    return concatenate(pieces)
