"""The ways to write one operation, and small tests on tensors."""

from typing import Any

import torch

from ..registry import TENSOR_OPERATOR

INTEGRAL = frozenset({torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64})


def forms(*names: str) -> list[str]:
    """The function, the method and the in-place method, as far as today's torch has them."""
    functions = [f"torch.{name}" for name in names if hasattr(torch, name)]
    methods = [name + suffix for name in names for suffix in ("", "_") if hasattr(torch.Tensor, name + suffix)]
    return [*functions, *(f"torch.Tensor.{name}" for name in methods)]


def both(*names: str) -> list[str]:
    """The function and the method, whether or not they still exist."""
    return [f"{owner}.{name}" for name in names for owner in ("torch", "torch.Tensor")]


def operators(*names: str) -> list[str]:
    return [f"{TENSOR_OPERATOR}.{name}" for name in names]


def functionals(*names: str) -> list[str]:
    return [f"torch.nn.functional.{name}" for name in names]


def is_integral(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype in INTEGRAL


def is_bytes(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype is torch.uint8


def builds_graph(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.requires_grad and torch.is_grad_enabled()


def only_shapes_differ(first: Any, second: Any) -> bool:
    tensors = isinstance(first, torch.Tensor) and isinstance(second, torch.Tensor)
    return tensors and first.shape != second.shape and first.numel() == second.numel()


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], position: int, name: str, default: Any = None) -> Any:
    return args[position] if len(args) > position else kwargs.get(name, default)
