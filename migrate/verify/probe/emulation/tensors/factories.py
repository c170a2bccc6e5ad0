"""Constructors, and functions whose signatures have changed."""

from typing import Any

import torch
from torch import Tensor

from ..registry import Function, builtin, changed, defaulting, renaming, restored
from ..release import before
from .spellings import forms


def _floating(today: Function, *args: Any, **kwargs: Any) -> Tensor:
    if kwargs.get("dtype") is None and kwargs.get("out") is None:
        kwargs["dtype"] = torch.get_default_dtype()
    return today(*args, **kwargs)


changed("full-infers-dtype", "torch.full")(_floating)
changed("randint-integers", "torch.randint")(_floating)
changed("arange-integers", "torch.arange")(_floating)
changed("linspace-steps", "torch.linspace", "torch.logspace")(defaulting(2, "steps", 100))
changed("keywords-renamed", "torch.normal")(renaming(means="mean"))
changed("multinomial-count", *forms("multinomial"))(defaulting(1, "num_samples", 1))
changed("dot-vectors-only", *forms("dot"))(lambda today, first, second: today(first.reshape(-1), second.reshape(-1)))


@changed("tensor-of-numpy-floats", "torch.tensor", "torch.as_tensor")
def _from_data(today: Function, data: Any, *args: Any, **kwargs: Any) -> Tensor:
    """NumPy's float64 scalars counted as Python floats."""
    first = data
    while isinstance(first, list | tuple) and first:
        first = first[0]
    return _floating(today, data, **kwargs) if isinstance(first, float) and not args else today(data, *args, **kwargs)


def _truncated(data: Any) -> Any:
    if type(data) in (list, tuple):  # a torch.Size means a size
        return [int(item) if isinstance(item, Tensor) else _truncated(item) for item in data]
    return data


@changed("float-elements-refused", "torch.tensor", "torch.as_tensor")
def _from_float_tensors(today: Function, data: Any, *args: Any, **kwargs: Any) -> Tensor:
    integers = kwargs.get("dtype") in (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
    return today(_truncated(data) if integers else data, *args, **kwargs)


def _constructed(kind: Function, *args: Any, **kwargs: Any) -> Tensor:
    return kind(*map(_truncated, args), **kwargs)


if before("float-elements-refused"):  # only calls are replaced, since the classes also serve as types
    for _kind in (torch.LongTensor, torch.IntTensor, torch.ShortTensor, torch.CharTensor, torch.ByteTensor):
        builtin(_kind)(_constructed)


@changed("join-sequences-only", "torch.cat", "torch.stack")
def _any_sequence(today: Function, *args: Any, **kwargs: Any) -> Tensor:
    parts, *rest = args or (kwargs.pop("seq", None) or kwargs.pop("sequence"),)
    return today(list(parts), *rest, **kwargs)


@restored("zero-gradients-removed", "torch.autograd.gradcheck.zero_gradients")
def _zero_gradients(value: Any) -> None:
    if not isinstance(value, Tensor):
        for item in value:
            _zero_gradients(item)
    elif value.grad is not None:
        value.grad.detach_().zero_()
