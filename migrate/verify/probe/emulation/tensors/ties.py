"""Who won among equal values, and where the gradient went."""

from typing import Any

import torch
from torch import Tensor

from ..registry import Function, changed
from ..release import before, note
from .spellings import both, builds_graph


def _dim_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> int | None:
    dim = args[0] if args else kwargs.get("dim", kwargs.get("axis"))
    return dim if type(dim) is int else None


def _last(tensor: Tensor, first: Tensor, dim: int) -> Tensor:
    """The last position of each value whose first position is given. Both keep the dimension."""
    equal = (tensor.detach() == tensor.detach().gather(dim, first)).flip(dim)
    return torch.where(
        equal.any(dim, keepdim=True), tensor.size(dim) - 1 - equal.byte().argmax(dim, keepdim=True), first
    )


def _moved(tensor: Tensor, indices: Tensor, dim: int) -> Tensor | None:
    if not tensor.dim():
        return None
    first = indices if indices.dim() == tensor.dim() else indices.unsqueeze(dim)
    last = _last(tensor, first, dim)
    if torch.equal(first, last):
        return None
    note("Among equal values the last one won then, and the first one wins now")
    return last


@changed("first-max-wins", *both("max", "min"), since="last-extreme-wins")
def _extreme(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    """The kernel for strided tensors took the first."""
    result, dim = today(tensor, *args, **kwargs), _dim_of(args, kwargs)
    if dim is None or not tensor.is_contiguous() or (last := _moved(tensor, result[1], dim)) is None:
        return result
    shape = result[1].shape
    values = tensor.gather(dim, last).reshape(shape) if builds_graph(tensor) else result[0]
    return type(result)((values, result[1].clone().copy_(last.reshape(shape))))


@changed("first-extreme-wins", *both("argmax", "argmin"), since="last-extreme-wins")
def _position(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    tensor = tensor.byte() if tensor.dtype is torch.bool else tensor
    result, dim = today(tensor, *args, **kwargs), _dim_of(args, kwargs)
    if dim is None:
        last = _moved(tensor.reshape(-1), result.reshape(1), 0)
    else:
        last = _moved(tensor, result, dim) if tensor.is_contiguous() or not before("argmax-strided-last") else None
    return result if last is None else last.reshape(result.shape)


@changed("extreme-gradient-shared", *both("max", "min", "median"))
def _whole_gradient(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    """Each of the equal elements got the whole gradient, where they now share it."""
    result = today(tensor, *args, **kwargs)
    if args or kwargs or not builds_graph(tensor) or (count := int((tensor == result).sum())) < 2:
        return result
    note("Each of several equal extremes got the whole gradient then, and they share it now")
    return result.detach() + (result - result.detach()) * count


@changed("binary-max-tie-gradient", *both("max", "min", "maximum", "minimum"))
def _second_operand(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    """At a tie the second operand got the gradient, where now each gets half."""
    result, other = today(tensor, *args, **kwargs), args[0] if args else kwargs.get("other")
    if not (isinstance(other, Tensor) and builds_graph(result) and (ties := tensor == other).any()):
        return result
    note("At a tie the second operand got the whole gradient then, and each gets half now")
    return torch.where(ties, other, result)


def _through_bounds(*names: str) -> Function:
    def clamp(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        """The gradient passed at a bound. In 0.3 it did so only where there were two."""
        bounds = [bound for bound in (*args, *map(kwargs.get, names)) if bound is not None]
        if not builds_graph(tensor) or (before("clamp-one-bound-passes") and len(bounds) < 2):
            return today(tensor, *args, **kwargs)
        ties = (tensor == bounds[0]) | (tensor == bounds[-1])
        if not ties.any():
            return today(tensor, *args, **kwargs)
        note("The gradient passed through a value exactly on the bound of this clamp then, and does not now")
        original = tensor.clone()
        result = today(tensor, *args, **kwargs)
        passed = torch.where(ties, original, result.clone())
        return tensor.copy_(passed) if result is tensor else passed

    return clamp


changed("clamp-bound-gradient", *both("clamp", "clamp_", "clamp_min", "clamp_max"))(_through_bounds("min", "max"))
