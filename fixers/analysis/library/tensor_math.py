"""What torch's elementwise operations, casts, reductions and products return."""

from fixers.analysis.guesses import A_DEVICE
from fixers.analysis.hints import dtype_class
from fixers.analysis.library import operators
from fixers.analysis.library.containers import known_items, new_container
from fixers.analysis.library.registry import Result, returns, tensor_op
from fixers.analysis.library.shapes import axis, blurred, broadcast, resized, size_of
from fixers.analysis.library.tensors import (
    computed,
    dtype_value,
    element,
    named_device,
    named_dtype,
    shaped,
)
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    BOOL,
    FLOAT,
    INT,
    INTEGRAL,
    LONG,
    NONE,
    REAL,
    TRUTH,
    UNKNOWN,
    Array,
    Object,
    Shape,
    Tensor,
    Value,
    as_value,
    items,
    join,
)
from fixers.syntax import nodes as n

OPERATOR_OF = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "matmul": "@", "fmod": "%"}
OPERATOR_OF |= {
    "remainder": "%",
    "floor_divide": "//",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}

tensor_op(
    "abs neg clone sign round floor ceil trunc triu tril flip roll relu scatter scatter_add index_fill index_copy "
    "index_add nan_to_num bernoulli"
)(lambda tensor, call: computed(tensor))
tensor_op(
    "exp expm1 log log1p log2 log10 sqrt rsqrt sigmoid tanh sin cos tan asin acos atan sinh cosh erf reciprocal "
    "softmax log_softmax inverse lgamma digamma frac renorm"
)(lambda tensor, call: computed(tensor, dtype=FLOAT))
tensor_op("square")(lambda tensor, call: computed(tensor, dtype=LONG if tensor.dtype == BOOL else tensor.dtype))
tensor_op("isnan isinf isfinite logical_not")(lambda tensor, call: computed(tensor, dtype=BOOL))
tensor_op("float double half long int short char byte bool")(
    lambda tensor, call: computed(tensor, dtype=dtype_class(call.name))
)
tensor_op("cpu cuda")(lambda tensor, call: computed(tensor, device=call.name))
tensor_op("contiguous")(lambda tensor, call: tensor._replace(layout=0))
tensor_op("detach pin_memory")(lambda tensor, call: tensor)
tensor_op("argsort")(lambda tensor, call: computed(tensor, dtype=LONG))
tensor_op("equal allclose is_contiguous is_floating_point")(returns(TRUTH))
tensor_op("numel nelement element_size get_device data_ptr")(returns(INT))
tensor_op("numpy")(lambda tensor, call: Array(tensor.dtype, tensor.shape, tensor.zero_dim))
tensor_op("backward")(returns(NONE))


@tensor_op(" ".join(OPERATOR_OF))
def _arithmetic(tensor: Tensor, call: Invocation) -> Result:
    other = call.args[-1] if call.args else call.arg(None, "other") or call.arg(None, "exponent") or UNKNOWN
    op = "//" if "rounding_mode" in call.keywords else OPERATOR_OF[call.name]
    return operators.binary(call.frame, op, as_value(tensor), other, call.node)


@tensor_op("cumsum cumprod")
def _cumulative(tensor: Tensor, call: Invocation) -> Result:
    return computed(tensor, dtype=LONG if tensor.dtype in INTEGRAL else tensor.dtype)


@tensor_op("type")
def _type(tensor: Tensor, call: Invocation) -> Result:
    kind = call.arg(0, "dtype")
    return (
        dtype_value(tensor.dtype)
        if kind is None
        else computed(tensor, dtype=named_dtype(kind), device=named_device(kind))
    )


@tensor_op("type_as")
def _type_as(tensor: Tensor, call: Invocation) -> Result:
    like = call.arg(0) or UNKNOWN
    return computed(tensor, dtype=like.dtype, device=like.common("device"))


@tensor_op("to")
def _to(tensor: Tensor, call: Invocation) -> Result:
    for value in [*call.args[:2], *(call.keywords[name] for name in ("dtype", "device") if name in call.keywords)]:
        if value.tensors:
            tensor = tensor._replace(dtype=value.dtype, device=value.common("device"))
        elif value is call.keywords.get("dtype") or named_dtype(value) or _is_some_dtype(value):
            tensor = tensor._replace(dtype=named_dtype(value))
        elif value.unknown and value is not call.keywords.get("device") and not _is_called_a_device(call):
            converted = as_value(computed(tensor, device=None, dtype=None))
            named = any(type(it.children[0]) in (n.Name, n.Attribute) for it in call.node.children[1:2])
            return join(as_value(computed(tensor, device=None)), converted) if named else converted
        elif value.is_number and (len(call.args) > 1 or not value.is_int):
            tensor = tensor._replace(dtype=None)
        else:  # nearly always a device
            tensor = tensor._replace(device=named_device(value))
    return computed(tensor)


def _is_called_a_device(call: Invocation) -> bool:
    """`x.to(y)` takes a device, a dtype or a tensor. An unknown variable of any other name may be each."""
    written = " ".join(argument.text for argument in call.node.children[1:2])
    return bool(A_DEVICE.search(written))


def _is_some_dtype(value: Value) -> bool:
    return any(atom.name.startswith("torch.dtype") for atom in value.of(Object))


def number_of(tensor: Tensor) -> Value:
    return REAL if tensor.dtype == FLOAT else INT if tensor.dtype else join(INT, REAL)


@tensor_op("item")
def _item(tensor: Tensor, call: Invocation) -> Result:
    return number_of(tensor)


@tensor_op("tolist")
def _tolist(tensor: Tensor, call: Invocation) -> Result:
    if tensor.rank == 0:
        return number_of(tensor)
    held = number_of(tensor) if tensor.rank == 1 else UNKNOWN
    if tensor.rank == 2:
        held = new_container(call.frame, call.node.children[0], "list", number_of(tensor))
    return new_container(call.frame, call.node, "list", held)


def reduced_shape(call: Invocation, shape: Shape | None, dim: Value, keep: bool | None) -> Shape | None:
    dims = [dim] if dim.is_number else known_items(call.frame.heap, dim)
    if keep is None or dims is None or shape is None:
        return blurred(shape) if keep else None
    axes = [axis(shape, each.const) for each in dims]
    if None in axes:
        return blurred(shape, 0 if keep else -len(axes))
    return tuple(1 if i in axes else size for i, size in enumerate(shape) if keep or i not in axes)


def _reduce(tensor: Tensor, call: Invocation, dtype: str | None, position: int = 0) -> Result:
    dim = call.arg(position, "dim") or call.arg(None, "axis")
    if dim is None or dim.is_none or dim.is_scalar("bool"):
        return tensor._replace(dtype=dtype, shape=None) if call.open else element(call.frame, tensor, dtype)

    keep = call.const(position + 1 + (call.name in ("std", "var")), "keepdim", False)
    return shaped(call.frame, tensor, reduced_shape(call, tensor.shape, dim, keep), dtype=dtype)


tensor_op("mean std var logsumexp")(lambda tensor, call: _reduce(tensor, call, FLOAT))
tensor_op("norm")(lambda tensor, call: _reduce(tensor, call, FLOAT, 1))
tensor_op("argmax argmin")(lambda tensor, call: _reduce(tensor, call, LONG))
tensor_op("any all")(lambda tensor, call: _reduce(tensor, call, BOOL))
tensor_op("dot trace")(lambda tensor, call: element(call.frame, tensor, tensor.dtype or FLOAT))
tensor_op("dist")(lambda tensor, call: element(call.frame, tensor, FLOAT))
tensor_op("det")(lambda tensor, call: shaped(call.frame, tensor, tensor.shape and tensor.shape[:-2]))


@tensor_op("sum prod")
def _total(tensor: Tensor, call: Invocation) -> Result:
    return _reduce(tensor, call, LONG if tensor.dtype in INTEGRAL else tensor.dtype)


def _with_indices(values: Result) -> Value:
    made = as_value(values)
    return items((made, made.map(lambda tensor: tensor._replace(dtype=LONG))), ("values", "indices"))


@tensor_op("max min median mode")
def _extreme(tensor: Tensor, call: Invocation) -> Result:
    first = call.arg(0, "dim")
    if first is None and call.name == "mode":
        return _with_indices(shaped(call.frame, tensor, resized(tensor.shape, -1)))
    if first is None:
        other = call.arg(None, "other")
        return _reduce(tensor, call, tensor.dtype) if other is None else computed(tensor)
    if first.tensors:
        return operators.binary(call.frame, "*", as_value(tensor), first, call.node)
    if first.unknown and "dim" not in call.keywords and len(call.args) == 1:
        return UNKNOWN
    return _with_indices(_reduce(tensor, call, tensor.dtype))


@tensor_op("kthvalue")
def _kth(tensor: Tensor, call: Invocation) -> Result:
    shape = resized(tensor.shape, call.const(1, "dim", -1), *[1] * bool(call.const(2, "keepdim", False)))
    return _with_indices(shaped(call.frame, tensor, shape))


@tensor_op("topk")
def _topk(tensor: Tensor, call: Invocation) -> Result:
    shape = resized(tensor.shape, call.const(1, "dim", -1), size_of(call.arg(0, "k")))
    return _with_indices(shaped(call.frame, tensor, shape))


tensor_op("bincount")(
    lambda tensor, call: shaped(call.frame, tensor, (None,), dtype=FLOAT if call.arg(0, "weights") else LONG)
)
tensor_op("sort")(lambda tensor, call: _with_indices(computed(tensor)))


@tensor_op("multinomial")
def _multinomial(tensor: Tensor, call: Invocation) -> Result:
    return shaped(call.frame, tensor, resized(tensor.shape, -1, call.const(0, "num_samples", 1)), dtype=LONG)


@tensor_op("mm bmm mv ger outer addmm addmv baddbmm")
def _product(tensor: Tensor, call: Invocation) -> Result:
    ranks = {"mm": (2, 2), "bmm": (3, 3), "mv": (2, 1)}.get(call.name.removeprefix("badd").removeprefix("add"), (1, 1))
    factors = [as_value(tensor), *(value for value in call.args if not value.is_number)][-2:]
    shapes = []
    for factor, rank in zip(factors, ranks):
        call.frame.hints.tensor(factor, rank=rank)
        shapes.append(factor.shape if factor.rank == rank else (None,) * rank)
    if len(shapes) < 2:
        return tensor._replace(shape=None)
    shape = shapes[0] + shapes[1] if ranks == (1, 1) else operators.matmul_shape(*shapes)  # type: ignore[operator]
    promoted = any(factor.dtype == FLOAT for factor in factors)
    return shaped(call.frame, tensor, shape, dtype=FLOAT if promoted else tensor.dtype or FLOAT)


@tensor_op("clamp clamp_min clamp_max masked_fill masked_scatter addcmul addcdiv lerp cross atan2")
def _combined(tensor: Tensor, call: Invocation) -> Result:
    """Other operands broadcast, and now promote. One of unknown rank is taken to fit."""
    shape, dtype = tensor.shape, FLOAT if call.name in ("atan2", "addcdiv") else tensor.dtype
    change = "clamp-promotion" if call.name.startswith("clamp") else "operands-promote"
    for other in call.values:
        shape = broadcast(shape, other.shape) if other.shape is not None else shape
        if dtype != FLOAT and not call.name.startswith("masked") and not call.frame.before(change):
            real = other.dtype == FLOAT or other.is_scalar("float")
            dtype = FLOAT if real else dtype if dtype == LONG and (other.is_int or other.dtype) else None
    return computed(tensor, shape=shape, dtype=dtype)


@tensor_op("logical_and logical_or logical_xor isclose")
def _logical(tensor: Tensor, call: Invocation) -> Result:
    return computed(tensor, dtype=BOOL, shape=broadcast(tensor.shape, (call.arg(0, "other") or UNKNOWN).shape))
