"""`torch.FloatTensor`, `torch.cuda.FloatTensor` and the default tensor type, which bypass torch's function hook."""

from __future__ import absolute_import

import torch

from . import mismatches
from .calls import Defaults, SimulatedDevice
from .cuda_api import wants_cuda
from .places import CPU, CUDA, mark, move, place_of
from .untracked import TYPES

MYPY = False
if MYPY:
    from typing import Any


class TensorType(type):
    real = None  # type: Any
    """The CPU type that does the work."""
    mode = None  # type: Any
    place = CPU
    full_name = ""

    def __call__(cls, *args, **kwargs):
        # type: (*Any, **Any) -> Any
        if cls.is_cuda:
            kwargs.pop("device", None)
        elif wants_cuda(kwargs.get("device")):
            cls.mode.refuse(
                RuntimeError("legacy constructor expects device type: cpu but device type: cuda was passed")
            )
            del kwargs["device"]
        if len(args) == 1 and isinstance(args[0], torch.Tensor):
            cls.mode.refuse(mismatches.of_constructor(cls.dtype, cls.place, args[0]))
            return move(cls.real(*args, **kwargs), args[0], cls.place)
        result = cls.real(*args, **kwargs)
        if cls.is_cuda and not cls.is_sparse:
            # A tensor made from an array would otherwise share its memory.
            return move(result, result, CUDA)
        return mark(result, cls.place)

    def __instancecheck__(cls, value):
        # type: (Any) -> bool
        return isinstance(value, cls.real) and (place_of(value) != CPU) == cls.is_cuda

    def __getattr__(cls, name):
        # type: (str) -> Any
        return getattr(cls.real, name)

    def __repr__(cls):
        # type: () -> str
        return "<class '{}'>".format(cls.full_name)


def _replace(module, name, real, mode):
    # type: (Any, str, Any, SimulatedDevice) -> None
    full_name = module.__name__ + "." + name
    cuda = ".cuda" in full_name
    members = {
        "__module__": module.__name__,
        "__qualname__": name,
        "real": real,
        "mode": mode,
        "full_name": full_name,
        "is_cuda": cuda,
        "place": CUDA if cuda else CPU,
    }
    # Torch's C code knows a tensor type by the name of its class.
    setattr(module, name, TensorType(full_name.replace(".cuda", ""), (), members))


def _new_on_default_device(cls, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    result = torch.Tensor.__base__.__new__(cls, *args, **kwargs)
    return result if args and isinstance(args[0], torch.Tensor) else mark(result, Defaults.place)


def _set_default_tensor_type(kind):
    # type: (Any) -> None
    name = kind if isinstance(kind, str) else kind.full_name
    torch.set_default_dtype(getattr(torch, name.split(".")[-1]).dtype)
    Defaults.place = CUDA if ".cuda" in name else CPU
    torch.Tensor.__new__ = staticmethod(_new_on_default_device)


def _set_default_device(device):
    # type: (Any) -> None
    Defaults.place = CUDA if wants_cuda(device) else CPU


def install(mode):
    # type: (SimulatedDevice) -> None
    for name in [kind + "Tensor" for kind in TYPES.split()]:
        real = getattr(torch, name)
        _replace(torch, name, real, mode)
        _replace(torch.cuda, name, real, mode)
        if hasattr(torch.sparse, name):
            _replace(torch.cuda.sparse, name, getattr(torch.sparse, name), mode)
    torch.set_default_tensor_type = _set_default_tensor_type
    torch.set_default_device = _set_default_device
    torch.get_default_device = lambda: torch.device(Defaults.place)
