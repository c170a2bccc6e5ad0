"""What makes a tensor: typed constructors, factory functions and `Variable`."""

from typing import Any

from fixers.analysis.hints import as_tensor, dtype_class
from fixers.analysis.library.registry import Result, function, method, returns, tensor_op
from fixers.analysis.library.shapes import is_sequence, of_data, size_of, sizes
from fixers.analysis.library.tensors import fresh, named_device, tensors_in
from fixers.analysis.state import Invocation
from fixers.analysis.values import (
    FLOAT,
    FOREIGN,
    INT,
    INTEGRAL,
    LONG,
    NONE,
    REAL,
    TRUTH,
    UNKNOWN,
    Instance,
    Items,
    Object,
    Shape,
    Stream,
    Tensor,
    Unknown,
    Value,
    as_value,
    join_all,
)
from fixers.syntax import nodes as n

TYPED = "Tensor FloatTensor DoubleTensor HalfTensor LongTensor IntTensor ShortTensor CharTensor ByteTensor BoolTensor"
SAVED = "torch.save"
"""The heap owner of the cell `saved`: everything that the project saves."""
_CLASS_OF = "torch.class_of"


def constructed_shape(call: Invocation) -> Shape | None:
    """`Tensor(2, 3)` and `Tensor(x.size())` give sizes; `Tensor([2, 3])` gives data."""
    if not call.args:
        return None  # resized later
    first = call.args[0]
    if len(call.args) > 1 or first.is_number or is_size(call):
        return sizes(call)
    if first.only(Items, Stream) and not isinstance(call.node.children[1].children[0], n.Tuple):
        return None  # a torch.Size or a tuple of data
    return of_data(call, first)[1] if is_sequence(first) else first.shape


def is_size(call: Invocation) -> bool:
    written = call.node.children[1].children[0]
    written = written.value if isinstance(written, n.Subscript) and isinstance(written.index, n.Slice) else written
    return written.label == "shape" or (isinstance(written, n.Call) and written.method in ("size", "Size"))


@function(TYPED, "torch torch.cuda")
def _typed(call: Invocation) -> Result:
    shape = constructed_shape(call) if isinstance(call.node, n.Call) else None
    aliased = call.args[0].dtype if len(call.args) == 1 and call.args[0].is_tensor else None
    return fresh(call, dtype_class(call.name) or aliased or FLOAT, shape, "cuda" if ".cuda." in call.name else "cpu")


@function(TYPED, "torch.sparse torch.cuda.sparse")
def _sparse(call: Invocation) -> Result:
    return fresh(call, dtype_class(call.name) or FLOAT, None, None)


@tensor_op("new")
def _new(tensor: Tensor, call: Invocation) -> Result:
    made = fresh(call, tensor.dtype, constructed_shape(call), tensor.device)
    return made._replace(variable=tensor.variable)


@function("builtins.type")
def _class_of(call: Invocation) -> Result:
    return class_of(call.args[0]) if len(call.args) == 1 else UNKNOWN


def class_of(value: Value) -> Value:
    """In 0.3 each dtype of plain Tensor had its class, which made more of them."""
    plain = value.is_tensor and value.common("variable") is False and value.dtype
    return as_value(Object(f"{_CLASS_OF}.{value.dtype}", 0)) if plain else UNKNOWN


@method("__call__", f"{_CLASS_OF}.*")
def _same_class(kind: Any, call: Invocation) -> Result:
    shape = constructed_shape(call) if isinstance(call.node, n.Call) else None
    return fresh(call, dtype_class(kind.name), shape, None)


@tensor_op("new_zeros new_ones new_empty new_full new_tensor")
def _new_filled(tensor: Tensor, call: Invocation) -> Result:
    if call.name == "new_tensor":
        return fresh(call, tensor.dtype, of_data(call, call.arg(0, "data") or UNKNOWN)[1], tensor.device)
    return fresh(call, tensor.dtype, sizes(call, call.args[:1] if call.name == "new_full" else None), tensor.device)


@function("zeros_like ones_like empty_like full_like rand_like randn_like randint_like", "torch")
def _like(call: Invocation) -> Result:
    made = [
        fresh(call, old.dtype, old.shape, old.device)._replace(
            variable=old.variable, zero_dim=old.zero_dim, layout=min(old.layout, 1)
        )
        for old in tensors_in(call.arg(0, "input"))
    ]
    return join_all(map(as_value, made))


function("zeros ones empty rand randn", "torch")(lambda call: fresh(call, FLOAT, sizes(call)))
function("torch.randperm")(lambda call: fresh(call, LONG, sizes(call, call.args[:1]) or (None,)))
function("torch.range")(lambda call: fresh(call, FLOAT, (None,)))
function("linspace logspace", "torch")(lambda call: fresh(call, FLOAT, (size_of(call.arg(2, "steps")),)))
function("hann_window hamming_window bartlett_window blackman_window", "torch")(
    lambda call: fresh(call, FLOAT, (None,))
)


@function("torch.eye")
def _eye(call: Invocation) -> Result:
    return fresh(call, FLOAT, (size_of(call.arg(0, "n")), size_of(call.arg(1, "m") or call.arg(0, "n"))))


@function("torch.randint")
def _randint(call: Invocation) -> Result:
    size = call.keywords.get("size") or (call.args[-1] if call.args else UNKNOWN)
    return fresh(call, FLOAT if call.frame.before("randint-integers") else LONG, sizes(call, [size]))


@function("torch.full")
def _full(call: Invocation) -> Result:
    inferred = of_data(call, call.arg(1, "fill_value") or UNKNOWN)[0]
    dtype = FLOAT if call.frame.before("full-infers-dtype") else inferred
    return fresh(call, dtype, sizes(call, [call.arg(0, "size") or UNKNOWN]))


@function("torch.arange")
def _arange(call: Invocation) -> Result:
    bounds = [*call.args, *(call.keywords[name] for name in ("start", "end", "step") if name in call.keywords)]
    real = call.frame.split or any(value.is_scalar("float") for value in bounds)
    dtype = FLOAT if real else LONG if all(value.is_int or value.unknown for value in bounds) else None
    return fresh(call, dtype, (size_of(bounds[0]) if len(bounds) == 1 else None,))


@function("tensor as_tensor from_numpy", "torch")
def _from_data(call: Invocation) -> Result:
    dtype, shape = of_data(call, call.arg(0, "data") or UNKNOWN)
    return fresh(call, dtype, shape)


@function("torch.normal")
def _normal(call: Invocation) -> Result:
    like = next((value for value in call.values if value.tensors), UNKNOWN)
    return fresh(call, FLOAT, like.shape)._replace(variable=like.common("variable"))


@function("torch.autograd.Variable torch.nn.Parameter")
def _wrapped(call: Invocation) -> Result:
    """A wrapper also ends the history, and the volatility, of what it wraps."""
    data, split = call.arg(0, "data") or UNKNOWN, call.frame.split
    call.frame.hints.tensor(data, variable=False if split else None)
    parameter = call.name.endswith("Parameter")
    grad = (
        call.const(1, "requires_grad", parameter)
        if parameter or "requires_grad" in call.keywords or call.args[1:]
        else False
    )
    flag = call.arg(2, "volatile")
    volatile: Any = False if flag is None or not split else flag.const if flag.const is None else bool(flag.const)
    made = [
        tensor._replace(
            variable=True if split else None,
            indexed=False,
            volatile=volatile,
            grad=False if tensor.dtype in INTEGRAL else grad,
            dtype=tensor.dtype or (FLOAT if parameter else None),
        )
        for tensor in tensors_in(data)
    ]
    return join_all(map(as_value, made))


def data_of(tensor: Tensor | Unknown, split: bool) -> Tensor:
    """`x.data`."""
    known = as_tensor(tensor) if type(tensor) is Unknown else tensor
    return known._replace(variable=False if split else None, grad=False, volatile=False)  # type: ignore[call-arg, return-value]


@function("torch.autograd.grad")
def _grad(call: Invocation) -> Result:
    inputs = call.arg(1, "inputs") or UNKNOWN
    inputs = inputs if inputs.tensors else call.elements(inputs)
    tracked = call.const(4, "create_graph", False)
    return Stream(join_all(as_value(t._replace(dtype=FLOAT, grad=tracked)) for t in tensors_in(inputs)), "tuple")


@function("torch.device")
def _device(call: Invocation) -> Result:
    return Object(f"torch.device.{named_device(call.arg(0, 'type'))}", 0)


@function("torch.Size")
def _size(call: Invocation) -> Result:
    shape = sizes(call)
    return Stream(INT, "tuple") if shape is None else Items((INT,) * len(shape))


@function("torch.save")
def _save(call: Invocation) -> Result:
    call.frame.heap.write(SAVED, "saved", call.arg(0, "obj") or UNKNOWN)
    if isinstance(path := call.const(1, "f"), str):
        call.frame.heap.write(SAVED, f"at {path}", call.arg(0, "obj") or UNKNOWN)
    return NONE


@function("torch.load")
def _load(call: Invocation) -> Result:
    """What the project saves under that very name; where it saves nothing but whole models, those."""
    if len(call.values) == 1 and (named := call.frame.heap.read(SAVED, f"at {call.const(0, 'f')}")):
        return Value(named.atoms)
    saved = call.frame.heap.read(SAVED, "saved")
    return Value(saved.atoms) if saved.only(Instance, Object) else FOREIGN


@function("clip_grad_norm clip_grad_norm_", "torch.nn.utils")
def _clip(call: Invocation) -> Result:
    return REAL if call.frame.before("gradient-norm-tensor") else Tensor(FLOAT, (), grad=False)


function("torch.is_tensor torch.cuda.is_available")(returns(TRUTH))
function("torch.cuda.device_count torch.cuda.current_device torch.initial_seed")(returns(INT))
function("torch.nn.init.*")(lambda call: Value((call.arg(0, "tensor") or UNKNOWN).atoms))
function("torch.nn.init._*")(returns(UNKNOWN))
function("torch.nn.init.calculate_gain")(returns(REAL))
function("torch.einsum")(returns(Tensor(FLOAT)))


@function("torch.distributions.*")
def _distribution(call: Invocation) -> Result:
    return call.new_object(call.name, parameter=next(iter(call.values), UNKNOWN))


@method("sample rsample log_prob entropy", "torch.distributions.*")
def _draw(distribution: Any, call: Invocation) -> Result:
    parameter = call.frame.heap.read(distribution, "parameter")
    discrete = call.name == "sample" and getattr(distribution, "name", "").endswith(".Categorical")
    made = Tensor(LONG if discrete else FLOAT, variable=parameter.common("variable"), volatile=parameter.volatile)
    per_row = discrete and not call.args
    if call.name == "log_prob" and getattr(distribution, "name", "").endswith(".Categorical"):
        action = call.arg(0, "value") or UNKNOWN
        if action.is_tensor and action.rank == 1 and parameter.rank in (1, 2):
            zero_dim = parameter.rank == 1 and bool(action.common("zero_dim"))
            made = made._replace(shape=action.shape if parameter.rank == 1 else (None,), zero_dim=zero_dim)
    if per_row and parameter.shape:
        shape = parameter.shape[:-1]
        made = made._replace(shape=shape or ((1,) if call.frame.split else ()), zero_dim=call.frame.split and not shape)
    return made
