"""Tell torch's operations on tensors from other callables, so that their results can be marked."""

from functools import partial
from types import MethodType
from typing import Any

from torch import Tensor, nn
from torch.distributions import Distribution

from ..registry import TRACKERS

GIVES_NUMBER = frozenset(
    {"sum", "mean", "max", "min", "median", "prod", "std", "var", "norm", "dist", "dot", "matmul", "trace"}
)
_IGNORED = frozenset({"size", "dim", "numel", "backward", "save", "load", "is_tensor", "typename", "manual_seed"})


def name_of(function: Any) -> str | None:
    """The name of a function, method or layer of torch's that works on tensors."""
    if isinstance(function, nn.Module):
        own = not type(function).forward.__module__.startswith(("torch.", "torchvision.models."))
        return None if own or isinstance(function, nn.Sequential) else "forward"
    if isinstance(function, type):
        return "distribution" if issubclass(function, Distribution) else None
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", None)
    if not isinstance(owner, Tensor):
        home = getattr(function, "__module__", None)
        if not isinstance(home, str) or home.partition(".")[0] != "torch":
            return None
        if isinstance(owner, nn.Module):
            return "forward" if name == "forward" and not isinstance(owner, nn.Sequential) else None
        if isinstance(function, MethodType) and not isinstance(owner, Distribution | type):
            return None
    return None if name in _IGNORED else name


def operands_of(function: Any, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """The arguments, after the tensor whose method this is."""
    while type(function) is partial and function.func in TRACKERS:
        function = function.args[1]
    owner = getattr(function, "__self__", None)
    if isinstance(owner, Distribution):
        return (*vars(owner).values(), *args)
    return (owner, *args) if isinstance(owner, Tensor) else args
