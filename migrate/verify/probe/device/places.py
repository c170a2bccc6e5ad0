"""Which device a tensor is meant to be on. The mark is on its storage, so views and `.data` share it."""

from __future__ import absolute_import

import torch

MYPY = False
if MYPY:
    from typing import Any

CPU = "cpu"
CUDA = "cuda:0"
EITHER = "either"
"""Made where the simulation cannot see, as gradients are. It passes for a CUDA tensor and never causes an error."""


def storage_of(tensor):
    # type: (Any) -> Any
    """None for a tensor that has no storage to mark."""
    with torch._C.DisableTorchFunction():
        try:
            return (tensor._values() if tensor.is_sparse else tensor).untyped_storage()
        except RuntimeError:
            return None


def place_of_storage(storage):
    # type: (Any) -> str
    return EITHER if storage is None else getattr(storage, "simulated_place", CPU)


def place_of(tensor):
    # type: (Any) -> str
    return place_of_storage(storage_of(tensor))


def mark(value, place):
    # type: (Any, str) -> Any
    for tensor in tensors_in(value):
        storage = storage_of(tensor)
        if storage is not None:
            storage.simulated_place = place
    return value


def move(result, source, place):
    # type: (Any, Any, str) -> Any
    """Put `result`, which was converted from `source`, on `place`. As on a GPU, a transfer is a copy."""
    if storage_of(result) is storage_of(source):
        if place == EITHER or place_of(source) == place:
            return result
        with torch._C.DisableTorchFunction():
            result = result.clone()
    return mark(result, place)


def tensors_in(value):
    # type: (Any) -> list[Any]
    if isinstance(value, torch.Tensor):
        return [value]
    found = []
    if isinstance(value, (list, tuple)):
        for item in value:
            if isinstance(item, torch.Tensor):
                found.append(item)
            elif isinstance(item, (list, tuple)):
                found.extend(tensors_in(item))
    return found


def type_name(tensor):
    # type: (Any) -> str
    with torch._C.DisableTorchFunction():
        name = tensor.type()
    return name if place_of(tensor) == CPU else name.replace("torch.", "torch.cuda.")
