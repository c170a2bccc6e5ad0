"""What a project's sources say about the importers that its runs need."""

import ast
import contextlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

HASHING = {"set", "frozenset", "hash", "__hash__"}
SET_OPERATORS = ast.BitAnd | ast.BitOr | ast.BitXor | ast.Sub


def mention_torch(files: Iterable[Path]) -> bool:
    return any(b"torch" in source for source in _sources(files))


def show_hashes(files: Iterable[Path]) -> bool:
    """Whether the hashes of strings may show in what the code does, as they do in the order of a set."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(_hashes(node) for source in _sources(files) for node in ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return True


def _hashes(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name in HASHING
        case ast.BinOp(left, op, right) if isinstance(op, SET_OPERATORS):
            return any(map(_is_view, (left, right)))
    return isinstance(node, ast.Set | ast.SetComp)


def _is_view(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("keys", "items")


def _sources(files: Iterable[Path]) -> Iterator[bytes]:
    for path in files:
        with contextlib.suppress(OSError):
            if path.suffix == ".py":
                yield path.read_bytes()
