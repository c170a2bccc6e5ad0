"""What torch's views, selections and joins return."""

from fixers.analysis.library.containers import known_items
from fixers.analysis.library.registry import Result, function, tensor_op
from fixers.analysis.library.shapes import (
    axis,
    blurred,
    broadcast,
    count,
    inserted,
    resized,
    shape_value,
    size_of,
    size_value,
    sizes,
)
from fixers.analysis.library.tensors import derived, shaped, tensors_in
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    BOTTOM,
    INT,
    LONG,
    PERMUTED,
    UNKNOWN,
    Shape,
    Tensor,
    Value,
    agreed,
    as_value,
    items,
    join_all,
    stream,
)


@tensor_op("size")
def _size(tensor: Tensor, call: Invocation) -> Result:
    if call.arg(0, "dim") is None:
        return shape_value(tensor.shape)
    at = axis(tensor.shape, call.const(0, "dim"))
    return INT if tensor.shape is None or at is None else size_value(tensor.shape[at])


tensor_op("dim ndimension")(lambda tensor, call: INT)


def viewed_shape(old: Shape | None, new: Shape | None) -> Shape | None:
    if new is None or -1 not in new:
        return new
    total, rest = count(old), count(tuple(size for size in new if size != -1))
    return tuple((total // rest if total and rest else None) if size == -1 else size for size in new)


@tensor_op("view reshape resize resize_")
def _view(tensor: Tensor, call: Invocation) -> Result:
    return shaped(call.frame, tensor, viewed_shape(tensor.shape, sizes(call)))


@tensor_op("view_as reshape_as expand_as resize_as resize_as_ set_")
def _like(tensor: Tensor, call: Invocation) -> Result:
    like = call.arg(0) or UNKNOWN
    call.frame.hints.tensor(like)
    return join_all(as_value(tensor._replace(shape=t.shape, zero_dim=t.zero_dim, layout=0)) for t in tensors_in(like))


@tensor_op("expand repeat")
def _expand(tensor: Tensor, call: Invocation) -> Result:
    asked = sizes(call)
    if asked is not None:
        old = ((1,) * len(asked) + tensor.shape)[-len(asked) :] if tensor.shape is not None else blurred(asked) or ()
        if call.name == "repeat":
            asked = tuple(a * b if a and b else None for a, b in zip(asked, old))
        else:
            asked = tuple(b if a == -1 else a for a, b in zip(asked, old))
    return shaped(call.frame, tensor, asked)


@tensor_op("flatten")
def _flatten(tensor: Tensor, call: Invocation) -> Result:
    start, end = call.const(0, "start_dim", 0), call.const(1, "end_dim", -1)
    first, last = axis(tensor.shape, start), axis(tensor.shape, end)
    if tensor.shape is None or first is None or last is None:
        return shaped(call.frame, tensor, (None,) * (start + 1) if end == -1 and start in (0, 1, 2) else None)
    shape = tensor.shape
    return shaped(call.frame, tensor, (*shape[:first], count(shape[first : last + 1]), *shape[last + 1 :]))


@tensor_op("unsqueeze unsqueeze_")
def _unsqueeze(tensor: Tensor, call: Invocation) -> Result:
    return shaped(call.frame, tensor, inserted(tensor.shape, call.const(0, "dim"), 1), layout=tensor.layout)


def squeezed_shapes(shape: Shape | None, dim: Value | None) -> list[Shape | None]:
    """A size that is not known may be 1. A dimension that is named is taken to be."""
    if shape is None:
        return [None]
    if dim is not None:
        at = axis(shape, dim.const)
        return [None if at is None else resized(shape, at) if shape[at] in (1, None) else shape]
    kept = [size for size in shape if size != 1]
    known = tuple(size for size in kept if size is not None)
    return [tuple(kept), *((None,) * rank if rank > len(known) else known for rank in range(len(known), len(kept)))]


def is_column(shape: Shape | None) -> bool:
    """One size that is not known, and all others 1."""
    return shape is not None and [size for size in shape if size != 1] == [None]


@tensor_op("squeeze squeeze_")
def _squeeze(tensor: Tensor, call: Invocation) -> Result:
    if call.frame.split and call.name == "squeeze" and not call.values and is_column(tensor.shape):
        return shaped(call.frame, tensor, (None,))  # the port keeps a batch of one a vector
    shapes = squeezed_shapes(tensor.shape if len(call.args) < 2 else None, call.arg(0, "dim"))
    return join_all(as_value(shaped(call.frame, tensor, shape, layout=tensor.layout)) for shape in shapes)


@tensor_op("t t_ transpose transpose_")
def _transpose(tensor: Tensor, call: Invocation) -> Result:
    shape = tensor.shape
    if call.name in ("t", "t_"):
        return tensor._replace(shape=(None, None) if shape is None else shape[::-1], layout=PERMUTED)
    a, b = axis(shape, call.const(0, "dim0")), axis(shape, call.const(1, "dim1"))
    if shape is None or a is None or b is None:
        return tensor._replace(shape=blurred(shape), layout=PERMUTED)
    swapped = tuple(shape[b] if i == a else shape[a] if i == b else size for i, size in enumerate(shape))
    return tensor._replace(shape=swapped, layout=PERMUTED)


@tensor_op("permute")
def _permute(tensor: Tensor, call: Invocation) -> Result:
    order, old = sizes(call), tensor.shape
    if order is None:
        return tensor._replace(shape=blurred(old), layout=PERMUTED)
    shape = tuple(None if old is None or (at := axis(old, dim)) is None else old[at] for dim in order)
    return tensor._replace(shape=shape, layout=PERMUTED)


@tensor_op("narrow")
def _narrow(tensor: Tensor, call: Invocation) -> Result:
    shape = resized(tensor.shape, call.const(0, "dim"), size_of(call.arg(2, "length")))
    return shaped(call.frame, tensor, shape, layout=tensor.layout)


tensor_op("select")(lambda tensor, call: shaped(call.frame, tensor, resized(tensor.shape, call.const(0, "dim"))))
tensor_op("take")(lambda tensor, call: shaped(call.frame, tensor, (call.arg(0, "index") or UNKNOWN).shape))
tensor_op("masked_select unique")(lambda tensor, call: shaped(call.frame, tensor, (None,)))
tensor_op("unfold")(lambda tensor, call: shaped(call.frame, tensor, blurred(tensor.shape, 1)))


@tensor_op("diag")
def _diag(tensor: Tensor, call: Invocation) -> Result:
    return shaped(call.frame, tensor, {1: (None, None), 2: (None,)}.get(tensor.rank or 0))


@tensor_op("nonzero")
def _nonzero(tensor: Tensor, call: Invocation) -> Result:
    return UNKNOWN if call.keywords else shaped(call.frame, tensor, (None, tensor.rank), dtype=LONG)


@tensor_op("index_select gather")
def _select_by_index(tensor: Tensor, call: Invocation) -> Result:
    index = call.arg(1, "index") or UNKNOWN
    if call.name == "gather":
        call.frame.hints.tensor(index, dtype=LONG, rank=tensor.rank)
        return shaped(call.frame, tensor, index.shape or blurred(tensor.shape))
    call.frame.hints.tensor(index, dtype=LONG)
    return shaped(call.frame, tensor, resized(tensor.shape, call.const(0, "dim"), count(index.shape)))


@tensor_op("chunk split unbind")
def _pieces(tensor: Tensor, call: Invocation) -> Result:
    if call.name == "unbind":
        return stream(as_value(shaped(call.frame, tensor, resized(tensor.shape, call.const(0, "dim", 0)))), "tuple")
    size = 1 if call.name == "split" and call.const(0) == 1 else None
    shape = resized(tensor.shape, call.const(1, "dim", 0), size)
    return stream(as_value(shaped(call.frame, tensor, shape, layout=tensor.layout)), "tuple")


@function("cat stack", "torch")
def _joined(call: Invocation) -> Result:
    sequence = call.arg(0, "tensors") or call.arg(None, "seq") or UNKNOWN
    held, known = call.elements(sequence), known_items(call.frame.heap, sequence)
    if not held:
        return BOTTOM
    parts, dim = tensors_in(held), call.const(1, "dim", 0)
    shapes = [part.shape for part in parts if part.shape is not None]
    rank = agreed(map(len, shapes))
    call.frame.hints.tensor(held, rank=rank if known else None)
    shape = None if rank is None else tuple(map(agreed, zip(*shapes)))
    if call.name == "torch.stack":
        shape = inserted(shape, dim, len(known) if known else None)
    else:
        at = axis(shape, dim)
        lengths = [
            part.shape[at] if part.shape and part.rank == rank and at is not None else None
            for part in known or [UNKNOWN]
        ]
        shape = resized(shape, dim, None if None in lengths else sum(filter(None, lengths)))
    dtype = agreed(part.dtype for part in parts if part.dtype)
    variable = agreed(part.variable for part in parts if part.variable is not None)
    return derived(Tensor(dtype, shape, variable, device=agreed(part.device for part in parts)), known or [held])


@function("torch.where")
def _where(call: Invocation) -> Result:
    if len(call.args) != 3:
        return UNKNOWN
    shapes = [value.shape for value in call.args if not value.is_number]
    dtype = agreed(value.dtype for value in call.args[1:] if value.dtype)
    return derived(Tensor(dtype, broadcast(shapes[0], shapes[-1]) if shapes else None), call.args)


@function("torch.meshgrid")
def _meshgrid(call: Invocation) -> Result:
    axes = (known_items(call.frame.heap, call.args[0]) if len(call.args) == 1 else call.args) or []
    shape = tuple(count(each.shape) for each in axes)
    return items(as_value(Tensor(each.dtype, shape, grad=False)) for each in axes) if axes else UNKNOWN
