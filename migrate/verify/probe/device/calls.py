"""Runs each call to torch on the CPU, and works out which device its result would be on."""

from __future__ import absolute_import

import os
import sys

import torch

from . import generators, mismatches
from .cuda_api import is_torch, wants_cuda, words
from .places import CPU, CUDA, EITHER, mark, move, place_of, place_of_storage, storage_of, tensors_in, type_name

MYPY = False
if MYPY:
    from typing import Any, Callable

    Args = tuple[Any, ...]
    Keywords = dict[str, Any]

HERE = os.path.dirname(os.path.abspath(__file__))
PROBE = os.path.dirname(HERE)
NO_CODE = compile("", "", "exec")
FACTORIES = words(
    "empty empty_strided zeros ones full eye arange range linspace logspace rand randn randint randperm scalar_tensor "
    "tril_indices triu_indices hann_window hamming_window bartlett_window blackman_window kaiser_window"
)
CONVERSIONS = frozenset(["tensor", "as_tensor", "asarray"])
NO_TENSOR_RESULT = words("size dim item numel __len__ _set_grad_enabled is_floating_point stride __set__")


class Defaults(object):
    place = CPU
    """Where tensors are made when nothing says where."""


def _caller():
    # type: () -> Any
    """The frame that made the call, beneath the dispatch that brought it here."""
    frame = sys._getframe(1)  # type: Any
    while frame.f_back and (
        frame.f_code.co_filename.startswith(HERE)
        or frame.f_globals.get("__name__") in ("torch.overrides", "torch._tensor")
    ):
        frame = frame.f_back
    return frame


def _requested(device):
    # type: (Any) -> str | None
    return None if device is None else CUDA if wants_cuda(device) else CPU


def _host(device):
    # type: (Any) -> Any
    return "cpu" if wants_cuda(device) else device


class SimulatedDevice(torch.overrides.TorchFunctionMode):
    def __init__(self, strict):
        # type: (bool) -> None
        super(SimulatedDevice, self).__init__()
        self.strict = strict

    def __torch_function__(self, func, types, args=(), kwargs=None):
        # type: (Any, Any, Args, Keywords | None) -> Any
        name = getattr(func, "__name__", "")
        # Torch finds `func` by its name, and so may hand over a wrapper of the probe's that this call has been through.
        while hasattr(func, "__wrapped__") and getattr(func, "__code__", NO_CODE).co_filename.startswith(PROBE):
            func = func.__wrapped__
        kwargs = kwargs or {}
        if name in NO_TENSOR_RESULT:
            return func(*args, **kwargs)
        if name == "__get__":
            return self._attribute(getattr(func.__self__, "__name__", ""), args[0], func(*args))
        special = SPECIAL.get(name)
        if special:
            return special(self, func, args, kwargs)
        if name.startswith(("_foreach_", "_fused_", "_amp_")):
            return _each_like(func(*args, **kwargs), args[0])
        creates = "device" in kwargs or name in FACTORIES or name in CONVERSIONS or name.startswith("new")
        result = (self._create if creates else self._compute)(name, func, args, kwargs)
        if kwargs.get("generator") is not None:
            self.refuse(generators.mismatch(kwargs["generator"], result), func)
        return result

    def refuse(self, error, func=None):
        # type: (Exception | None, Any) -> None
        if error is None or not self.strict:
            return
        # The probe's own work on the program's tensors is not the program's fault, unless it passes on a call.
        caller = _caller()
        passed_on = func is not None and any(value is func for value in caller.f_locals.values())
        if passed_on or not caller.f_code.co_filename.startswith(PROBE):
            raise error

    def _attribute(self, name, tensor, value):
        # type: (str, Any, Any) -> Any
        if name == "grad":
            return mark(value, place_of(tensor))
        if name not in ("device", "is_cuda", "is_cpu") or place_of(tensor) == CPU:
            return value
        if name == "device":
            return torch.device(CUDA)
        # Torch asks these in order to choose a CUDA kernel.
        return value if is_torch(_caller()) else name == "is_cuda"

    def _compute(self, name, func, args, kwargs):
        # type: (str, Any, Args, Keywords) -> Any
        tensors = tensors_in(args) + tensors_in(list(kwargs.values())) if kwargs else tensors_in(args)
        storages = [storage_of(tensor) for tensor in tensors]
        places = [place_of_storage(storage) for storage in storages]
        if CUDA not in places and EITHER not in places:
            return func(*args, **kwargs)
        place = CUDA if CUDA in places else EITHER
        if CPU in places:
            if self.strict and place == CUDA:
                self.refuse(mismatches.of_call(name, args, tensors), func)
            if places[0] == CPU and (name == "__getitem__" or (tensors[0].dim() and _only_numbers(tensors, places))):
                place = CPU
        result = func(*args, **kwargs)
        for tensor in tensors_in(result):
            storage = storage_of(tensor)
            if storage is not None and not any(storage is known for known in storages):
                storage.simulated_place = place
        return result

    def _create(self, name, func, args, kwargs):
        # type: (str, Any, Args, Keywords) -> Any
        source = args[0] if args and isinstance(args[0], torch.Tensor) and name not in FACTORIES else None
        place = _requested(kwargs.get("device")) or (Defaults.place if source is None else place_of(source))
        kwargs = {key: _host(value) if key == "device" else value for key, value in kwargs.items()}
        kwargs.pop("pin_memory", None)
        result = func(*args, **kwargs)
        if not isinstance(result, torch.Tensor):
            return result
        for given in tensors_in(args):
            result = move(result, given, place)
        if place != CPU and name in ("as_tensor", "asarray") and source is None:
            result = result.clone()
        return mark(result, place)


def _only_numbers(tensors, places):
    # type: (list[Any], list[str]) -> bool
    return not any(tensor.dim() for tensor, place in zip(tensors, places) if place != CPU)


def _each_like(results, sources):
    # type: (Any, Any) -> Any
    if isinstance(results, (list, tuple)):
        for result, source in zip(results, tensors_in(sources)):
            mark(result, place_of(source))
    return results


def _to(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    target = args[1] if len(args) > 1 else kwargs.get("device", kwargs.get("other"))
    if isinstance(target, torch.dtype):
        target = kwargs.get("device")
    place = place_of(target) if isinstance(target, torch.Tensor) else _requested(target) or place_of(args[0])
    kwargs = {key: _host(value) if key == "device" else value for key, value in kwargs.items()}
    return move(func(*[_host(arg) for arg in args[:2]] + list(args[2:]), **kwargs), args[0], place)


def _parse_to(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    """`Module.to` reads its arguments with this."""
    if args and (wants_cuda(args[0]) or isinstance(args[0], torch.Tensor) and place_of(args[0]) != CPU):
        return (torch.device(CUDA),) + func(_host(args[0]), *args[1:], **kwargs)[1:]
    return func(*args, **kwargs)


def _type(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    tensor, wanted = args[0], args[1] if len(args) > 1 else kwargs.get("dtype")
    if wanted is None:
        return type_name(tensor)
    if isinstance(wanted, torch.dtype):
        return move(func(tensor, wanted), tensor, place_of(tensor))
    if wanted is torch.Tensor:
        return move(func(tensor, wanted), tensor, Defaults.place)
    name = getattr(wanted, "full_name", wanted)
    if not isinstance(name, str):
        return func(*args, **kwargs)
    return move(func(tensor, name.replace(".cuda", "")), tensor, CUDA if ".cuda" in name else CPU)


def _numpy(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    if place_of(args[0]) == CUDA and not kwargs.get("force"):
        mode.refuse(TypeError(mismatches.NUMPY))
    return func(*args, **kwargs)


def _pin_memory(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    if place_of(args[0]) == CUDA:
        mode.refuse(RuntimeError("cannot pin '{}' only dense CPU tensors can be pinned".format(type_name(args[0]))))
    return args[0].clone()


def _pack(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    if func.__name__ == "_pack_padded_sequence" and place_of(args[1]) == CUDA:
        mode.refuse(RuntimeError(mismatches.LENGTHS))
    return _each_like(func(*args, **kwargs), args[0])


def _backward(mode, func, args, kwargs):
    # type: (SimulatedDevice, Any, Args, Keywords) -> Any
    if isinstance(args[0], torch.Tensor):
        mode.refuse(mismatches.of_backward(args[0], kwargs.get("gradient")))
    return func(*args, **kwargs)


def in_backward(function):
    # type: (Callable[..., Any]) -> Callable[..., Any]
    """Let `function`, which autograd calls with gradients that bear no mark, use the device too."""

    def call(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        mark([tensor for tensor in tensors_in(args) if place_of(tensor) == CPU], EITHER)
        with SimulatedDevice(strict=False):
            return function(*args, **kwargs)

    return call


SPECIAL = {
    "cuda": lambda mode, func, args, kwargs: move(args[0], args[0], CUDA),
    "cpu": lambda mode, func, args, kwargs: move(args[0], args[0], CPU),
    "to": _to,
    "type_as": _to,
    "_parse_to": _parse_to,
    "type": _type,
    "numpy": _numpy,
    "__array__": _numpy,
    "pin_memory": _pin_memory,
    "record_stream": lambda mode, func, args, kwargs: None,
    "get_device": lambda mode, func, args, kwargs: -1 if place_of(args[0]) == CPU else 0,
    "_pack_padded_sequence": _pack,
    "_pad_packed_sequence": _pack,
    "broadcast_tensors": lambda mode, func, args, kwargs: func(*args, **kwargs),
    "backward": _backward,
    "grad": lambda mode, func, args, kwargs: _each_like(func(*args, **kwargs), args[1]),
    "register_hook": lambda mode, func, args, kwargs: func(args[0], in_backward(args[1])),
}  # type: dict[str, Callable[[SimulatedDevice, Any, Args, Keywords], Any]]
