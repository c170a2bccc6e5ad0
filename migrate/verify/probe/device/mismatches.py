"""Where real CUDA refuses a call because of the devices of its arguments, and with which words."""

from __future__ import absolute_import

import torch

from .cuda_api import words
from .places import CPU, CUDA, place_of, tensors_in, type_name

MYPY = False
if MYPY:
    from typing import Any

MIXED = "Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!"
NUMPY = "can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() to copy the tensor to host memory first."
INDICES = "indices should be either on cpu or on the same device as the indexed tensor (cpu)"
LENGTHS = "'lengths' argument should be a 1D CPU int64 tensor, but got 1D cuda:0 Long tensor"
OPTIONS = (
    "TensorOptions(dtype={}, device={}, layout=Strided, requires_grad=false (default), "
    "pinned_memory=false (default), memory_format=(nullopt))"
)
C_TYPES = {
    "float32": "float",
    "float64": "double",
    "int64": "long int",
    "int32": "int",
    "uint8": "unsigned char",
}

# These copy across devices, read only the shape of their second tensor, or take some tensors from the CPU by design.
ACROSS_DEVICES = words(
    "copy_ expand_as view_as reshape_as resize_as_ is_same_size is_set_to _has_compatible_shallow_copy_type "
    "ctc_loss tensor_split pad_sequence _pad_packed_sequence module_load __deepcopy__"
)
# Elsewhere a 0-dim CUDA tensor may stand for a Python number, such as a size.
ARITHMETIC = words(
    "add sub rsub subtract mul multiply div divide truediv rdiv true_divide floordiv floor_divide pow rpow mod "
    "remainder fmod eq ne lt le gt ge and or xor min max minimum maximum where stack"
)
RECURRENT = frozenset(["lstm", "gru", "rnn_tanh", "rnn_relu"])


def _on(place, value):
    # type: (str, Any) -> list[Any]
    return [tensor for tensor in tensors_in(value) if place_of(tensor) == place]


def _have_axes(tensors):
    # type: (list[Any]) -> bool
    return any(tensor.dim() for tensor in tensors)


def of_call(name, args, tensors):
    # type: (str, tuple[Any, ...], list[Any]) -> Exception | None
    """The error of a call whose `tensors` lie on both devices, if CUDA raises one."""
    if name in ACROSS_DEVICES:
        return None
    if name in ("__getitem__", "__setitem__", "index_put", "index_put_"):
        return _of_indexing(*args[:3])
    if name in RECURRENT:
        return _of_recurrent(tensors)
    if name.startswith("conv") and len(args) > 1 and place_of(args[0]) != place_of(args[1]):
        message = "Input type ({}) and weight type ({}) should be the same"
        return RuntimeError(message.format(type_name(args[0]), type_name(args[1])))
    operation = name.strip("_")
    in_place = name.endswith("_") != name.startswith("_") or (name.startswith("__i") and operation[1:] in ARITHMETIC)
    arithmetic = operation in ARITHMETIC or (operation[0] in "ir" and operation[1:] in ARITHMETIC)
    if name == "stack" or (in_place and arithmetic and place_of(tensors[0]) == CPU):
        return RuntimeError(MIXED)
    if _have_axes(_on(CPU, tensors)) and (arithmetic or _have_axes(_on(CUDA, tensors))):
        return RuntimeError(MIXED)
    return None


def _of_indexing(target, index, value=None):
    # type: (Any, Any, Any) -> Exception | None
    if place_of(target) == CPU and _have_axes(_on(CUDA, index)):
        return RuntimeError(INDICES)
    # Assigning to a slice is a copy, which may cross devices; assigning through a tensor of indices is not.
    scattered = _have_axes(tensors_in(index)) and isinstance(value, torch.Tensor) and value.numel() > 1
    return RuntimeError(MIXED) if scattered and {place_of(target), place_of(value)} == {CPU, CUDA} else None


def _of_recurrent(tensors):
    # type: (list[Any]) -> Exception | None
    # The batch sizes of a packed sequence, the only integers here, belong on the CPU.
    places = [place_of(tensor) for tensor in tensors if tensor.is_floating_point()]
    if CPU not in places or CUDA not in places:
        return None
    role, other = ("hidden", places[1]) if places[0] == places[-1] else ("parameter", places[-1])
    message = "Input and {0} tensors are not at the same device, found input tensor at {1} and {0} tensor at {2}"
    return RuntimeError(message.format(role, places[0], other))


def of_constructor(dtype, place, source):
    # type: (Any, str, Any) -> Exception | None
    """`torch.FloatTensor(x)` takes only a tensor that is of that type already, device included."""
    if {place, place_of(source)} != {CPU, CUDA}:
        return None
    expected, got = [str(kind).split(".")[-1] for kind in (dtype, source.dtype)]
    return TypeError(
        "expected {} (got {})".format(
            OPTIONS.format(C_TYPES.get(expected, expected), place.split(":")[0]),
            OPTIONS.format(C_TYPES.get(got, got), place_of(source)),
        )
    )


def of_backward(tensor, gradient):
    # type: (Any, Any) -> Exception | None
    if gradient is None or not gradient.dim() or {place_of(tensor), place_of(gradient)} != {CPU, CUDA}:
        return None
    message = "invalid gradient at index 0 - expected device {} but got {}"
    return RuntimeError(message.format(place_of(tensor), place_of(gradient)))
