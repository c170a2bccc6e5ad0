"""Arithmetic on shapes whose sizes, or rank, may be unknown."""

from collections.abc import Sequence
from itertools import zip_longest
from math import prod

from fixers.analysis.library.containers import known_items
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    BOOL,
    FLOAT,
    INT,
    LONG,
    Array,
    Container,
    Items,
    Scalar,
    Shape,
    Stream,
    Tensor,
    Value,
    agreed,
    constant,
    items,
    stream,
)


def axis(shape: Shape | None, dim: object) -> int | None:
    """`dim` counted from the front, if it is a known dimension of a known shape."""
    fits = shape is not None and isinstance(dim, int) and -len(shape) <= dim < len(shape)
    return dim % len(shape) if fits else None  # type: ignore[operator, arg-type]


def blurred(shape: Shape | None, change: int = 0) -> Shape | None:
    """The rank alone, plus `change`."""
    return None if shape is None or len(shape) + change < 0 else (None,) * (len(shape) + change)


def resized(shape: Shape | None, dim: object, *sizes: int | None) -> Shape | None:
    """With dimension `dim` replaced by `sizes`."""
    at = axis(shape, dim)
    if shape is None or at is None:
        return blurred(shape, len(sizes) - 1)
    return (*shape[:at], *sizes, *shape[at + 1 :])


def inserted(shape: Shape | None, dim: object, size: int | None) -> Shape | None:
    at = None if shape is None else axis((*shape, 1), dim)
    return blurred(shape, 1) if shape is None or at is None else (*shape[:at], size, *shape[at:])


def broadcast(a: Shape | None, b: Shape | None) -> Shape | None:
    if a is None or b is None:
        return None
    pairs = zip_longest(reversed(a), reversed(b), fillvalue=1)
    return tuple(y if x == 1 else x if y in (1, None) or x is not None else y for x, y in pairs)[::-1]


def count(shape: Shape | None) -> int | None:
    return None if shape is None or None in shape else prod(size or 0 for size in shape)


def size_value(size: int | None) -> Value:
    return INT if size is None else constant(size)


def shape_value(shape: Shape | None) -> Value:
    return stream(INT, "tuple") if shape is None else items(map(size_value, shape))


def size_of(value: Value | None) -> int | None:
    return value.const if value is not None and isinstance(value.const, int) else None


def is_sequence(value: Value) -> bool:
    return value.only(Items, Stream, Container)


def sizes(call: Invocation, given: Sequence[Value] | None = None) -> Shape | None:
    """The shape that `f(2, n)`, `f((2, n))` or `f(size=...)` asks for."""
    if given is None:
        if "*" in call.keywords:
            return None
        named = call.keywords.get("size") or call.keywords.get("shape")
        given = [named] if named else call.args
    if len(given) == 1 and not given[0].is_number:
        given = known_items(call.frame.heap, given[0])
        if given is None:
            return None
    for size in given:
        call.frame.hints.integer(size)
    return tuple(map(size_of, given))


def of_data(call: Invocation, value: Value, depth: int = 0) -> tuple[str | None, Shape | None]:
    """Dtype and shape of the tensor or array made from numbers, nested sequences or arrays."""
    found: list[tuple[str | None, Shape | None]] = []
    for atom in value.ordered:
        if type(atom) is Scalar:
            found.append(({"int": LONG, "float": FLOAT, "bool": BOOL}.get(atom.type), ()))
        elif type(atom) is Array or type(atom) is Tensor:
            found.append((atom.dtype, atom.shape))
        elif type(atom) in (Items, Stream, Container) and depth < 5:
            one = Value(frozenset((atom,)))
            known, elements = known_items(call.frame.heap, one), call.elements(one)
            if elements:
                dtype, shape = of_data(call, elements, depth + 1)
                found.append((dtype, None if shape is None else (len(known) if known else None, *shape)))
        else:
            found.append((None, None))
    dtypes = {dtype for dtype, _ in found}
    shapes = [shape for _, shape in found]
    dtype = FLOAT if dtypes == {FLOAT, LONG} and depth else agreed(dtypes)
    if None in shapes or agreed(len(shape or ()) for shape in shapes) is None:
        return dtype, None
    return dtype, tuple(map(agreed, zip(*(shape or () for shape in shapes))))
