"""Decide, use by use, which soft keywords are keywords, so that one pass reads Python 2 and 3."""

import re
from collections.abc import Iterator

from fissix.pgen2 import token
from fissix.pytree import Leaf

from fixers.syntax.grammar import KEYWORDS, LABEL, SOFT

WATCHED = frozenset({"match", "type", "print", "exec", "nonlocal", "async", "await", "with", "@"})

_LINE_STARTS = {token.NEWLINE, token.INDENT, token.DEDENT}
_BEFORE_STATEMENT = _LINE_STARTS | {token.SEMI, token.COLON}
_OPENERS = {token.LPAR, token.LSQB, token.LBRACE}
_CLOSERS = {token.RPAR, token.RSQB, token.RBRACE}


def settle(labels: list[int], leaves: list[Leaf], watched: list[tuple[int, int]]) -> None:
    """Relabel the watched tokens, given as (index, bracket depth)."""
    print_is_bound = any(leaves[i].value == "print" and _is_variable(leaves, i, depth) for i, depth in watched)
    for i, depth in watched:
        leaf, after = leaves[i], leaves[i + 1]
        if leaf.value == "async":
            if after.value in ("def", "for", "with"):
                leaf.type, labels[i] = token.ASYNC, LABEL[token.ASYNC]
        elif leaf.value == "await":
            if _starts_operand(leaves, i + 1) or after.type in (token.LPAR, token.LSQB):
                leaf.type, labels[i] = token.AWAIT, LABEL[token.AWAIT]
        elif leaf.value == "with":
            if after.type == token.LPAR and _brackets_hold_as(leaves, i + 1):
                labels[i + 1] = SOFT["soft_paren"]
        elif not depth and (not i or leaves[i - 1].type in _BEFORE_STATEMENT):
            _settle_statement(labels, leaves, i, print_is_bound)


def _is_variable(leaves: list[Leaf], i: int, depth: int) -> bool:
    """Whether this `print` is neither a statement nor a call of the builtin, nor an attribute."""
    before, after = leaves[i - 1] if i else None, leaves[i + 1]
    if before is None or not depth and before.type in _BEFORE_STATEMENT:
        outline = [(leaf.value, level) for _, leaf, level in _rest_of_line(leaves, i + 1)]
        simple = outline[: outline.index((";", 0))] if (";", 0) in outline else outline
        sliced = after.value == "[" and (":", 1) in simple[: simple.index(("]", 0)) if ("]", 0) in simple else 0]
        return (sliced or ("=", 0) in simple) and all(word != "lambda" for word, _ in simple)
    return before.value == "def" or before.type != token.DOT and after.type != token.LPAR


def _settle_statement(labels: list[int], leaves: list[Leaf], i: int, print_is_bound: bool) -> None:
    word, after = leaves[i].value, leaves[i + 1]
    operand = _starts_operand(leaves, i + 1)
    if word == "@":
        outline = (x for _, x, depth in _rest_of_line(leaves, i + 1) if not depth)
        if not re.fullmatch(r"n(\.n)*(\(\))?", "".join("n" if x.type == token.NAME else x.value for x in outline)):
            labels[i] = SOFT["soft_at"]
    elif word == "print":
        if operand or after.value == "~" or (after.value in (">>", "[", "-", "+") and not print_is_bound):
            labels[i] = SOFT["print"]
    elif word == "exec":
        ends = (x.value for _, x, depth in _rest_of_line(leaves, i) if not depth and x.value in ("in", ";"))
        if operand or (after.type == token.LPAR and next(ends, "") == "in"):
            labels[i] = SOFT["exec"]
    elif word == "match":
        if i and leaves[i - 1].type not in _LINE_STARTS:
            return
        *_, (end, last, _) = _rest_of_line(leaves, i)
        if last.type == token.COLON:
            labels[i] = SOFT["soft_match"]
            _label_cases(labels, leaves, end + 2)
    elif operand:
        labels[i] = SOFT["nonlocal" if word == "nonlocal" else "soft_type"]


def _starts_operand(leaves: list[Leaf], i: int) -> bool:
    leaf = leaves[i]
    if leaf.value == "not":
        return leaves[i + 1].value != "in"
    if leaf.value == "async":
        return leaves[i + 1].value != "for"
    if leaf.type == token.DOT:
        return leaves[i + 1].type == token.DOT
    if leaf.type == token.NAME:
        return leaf.value not in KEYWORDS or leaf.value == "lambda"
    return leaf.type in (token.NUMBER, token.STRING, token.LBRACE, token.BACKQUOTE)


def _rest_of_line(leaves: list[Leaf], i: int) -> Iterator[tuple[int, Leaf, int]]:
    """Index, leaf and bracket depth, up to the end of the logical line."""
    depth = 0
    while (leaf := leaves[i]).type != token.NEWLINE:
        depth -= leaf.type in _CLOSERS
        yield i, leaf, depth
        depth += leaf.type in _OPENERS
        i += 1


def _brackets_hold_as(leaves: list[Leaf], opener: int) -> bool:
    for i, leaf, depth in _rest_of_line(leaves, opener):
        if depth == 0 and i > opener:
            break
        if depth == 1 and leaf.value == "as":
            return True
    return False


def _label_cases(labels: list[int], leaves: list[Leaf], first: int) -> None:
    """Label each `case` of the block that opens at `first`. In a pattern, `as` parses like `|`."""
    level = 0
    for i in range(first, len(leaves)):
        leaf = leaves[i]
        level += (leaf.type == token.INDENT) - (leaf.type == token.DEDENT)
        if level <= 0:
            return
        if level == 1 and leaf.value == "case" and leaves[i - 1].type in _LINE_STARTS:
            labels[i] = SOFT["soft_case"]
            for j, part, depth in _rest_of_line(leaves, i):
                if not depth and part.value in (":", "if"):
                    break
                if part.value == "as":
                    labels[j] = LABEL[token.VBAR]
