"""Indexing and iterating over tensors and arrays."""

from typing import Any

from fixers.analysis.library.containers import SLICE, constant_slice
from fixers.analysis.library.shapes import broadcast, is_sequence, of_data
from fixers.analysis.library.tensors import derived, element
from fixers.analysis.state import Frame, Invocation
from fixers.analysis.values import (
    BOOL,
    BYTE,
    FLOAT,
    INTEGRAL,
    Array,
    Atom,
    Items,
    Ref,
    Scalar,
    Shape,
    Tensor,
    Value,
    as_value,
    join_all,
)
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ELLIPSIS = as_value(Ref("builtins.Ellipsis"))


def index_tensor(frame: Frame, tensor: Tensor, index: Value, node: Node) -> Value:
    parts = _parts(index)
    for part in parts:
        if part.is_tensor and part.dtype is None and len(parts) > 1:
            frame.hints.tensor(part)
    shape = _indexed(frame, tensor.shape, parts, node)
    if shape == ():
        return derived(element(frame, tensor, tensor.dtype), [as_value(tensor)])
    indexed = frame.split and shape is None and all(part.is_int or part.unknown for part in parts)
    picked = tensor._replace(shape=shape, zero_dim=False, indexed=indexed)
    return derived(picked, [as_value(tensor), *(part for part in parts if part.tensors)])


def index_array(frame: Frame, array: Array, index: Value, node: Node) -> Atom | Value:
    shape = _indexed(frame, array.shape, _parts(index), node)
    return array_element(array.dtype) if shape == () else Array(array.dtype, shape)


def array_element(dtype: str | None) -> Value:
    kinds = ["float"] if dtype == FLOAT else ["bool"] if dtype == BOOL else ["int"] if dtype else ["int", "float"]
    return join_all(as_value(Scalar(kind, numpy=True)) for kind in kinds)


def _parts(index: Value) -> list[Value]:
    tuples = index.of(Items)
    return list(tuples[0].items) if len(index.atoms) == 1 and tuples else [index]


def _indexed(frame: Frame, shape: Shape | None, parts: list[Value], node: Node) -> Shape | None:
    masks = [part.rank for part in parts if part.only(Tensor, Array) and part.dtype in (BOOL, BYTE)]
    if shape is None:
        return None
    if None in masks:
        return (None,) if len(parts) == len(shape) == 1 else None
    consumed = sum(not part.is_none and part.atoms != _ELLIPSIS.atoms for part in parts) + sum(masks) - len(masks)  # type: ignore[arg-type]
    if consumed > len(shape):
        return None
    written: Any = node.index if isinstance(node, n.Subscript) else node
    nodes = (
        written.children
        if isinstance(written, n.Tuple) and len(written.children) == len(parts)
        else [written] * len(parts)
    )
    rest = list(shape)
    result: list[int | None] = []
    picked: Shape | None = ()
    at = None
    for part, part_node in zip(parts, nodes):
        if part.is_none:
            result.append(1)
        elif part.atoms == _ELLIPSIS.atoms:
            result += [rest.pop(0) for _ in range(min(len(shape) - consumed, len(rest)))]
        elif part.atoms == SLICE.atoms:
            result.append(_sliced(frame, rest.pop(0), part_node))
        elif part.is_number:
            rest.pop(0)
        else:
            dtype, own = of_data(Invocation(frame, node), part) if is_sequence(part) else (part.dtype, part.shape)
            if own is None or dtype not in INTEGRAL:
                return None
            masking = dtype in (BOOL, BYTE)
            del rest[: len(own) if masking else 1]
            picked, at = broadcast(picked, (None,) if masking else own), len(result) if at is None else at
    return (*result[:at], *(picked or ()), *(result[at:] if at is not None else ()), *rest)


def _sliced(frame: Frame, size: int | None, node: Node) -> int | None:
    cut = constant_slice(frame, node)
    if cut is None:
        return None
    if size is not None:
        return len(range(size)[cut])
    return 1 if cut.step is None and cut.stop is not None and cut.stop - (cut.start or 0) == 1 else None
