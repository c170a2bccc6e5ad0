"""A generator belongs to one device, and fills only tensors that are on it."""

from __future__ import absolute_import

import torch

from .cuda_api import wants_cuda
from .places import CPU, CUDA, EITHER, place_of, tensors_in

MYPY = False
if MYPY:
    from typing import Any

_Generator = torch.Generator  # type: Any


class CudaGenerator(_Generator):
    device = torch.device(CUDA)


class _GeneratorType(type):
    def __call__(cls, device="cpu"):
        # type: (Any) -> Any
        return CudaGenerator() if wants_cuda(device) else _Generator(device)

    def __instancecheck__(cls, value):
        # type: (Any) -> bool
        return isinstance(value, _Generator)


def install():
    # type: () -> None
    torch.Generator = _GeneratorType("Generator", (), {"__module__": "torch"})


def mismatch(generator, result):
    # type: (Any, Any) -> Exception | None
    found = CUDA if isinstance(generator, CudaGenerator) else CPU
    for place in map(place_of, tensors_in(result)):
        if place not in (found, EITHER):
            message = "Expected a '{}' device type for generator but found '{}'"
            return RuntimeError(message.format(place.split(":")[0], found.split(":")[0]))
    return None
