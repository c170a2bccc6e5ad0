"""What kind of thing a tensor was in 0.3. It stays a real tensor, with a mark among its attributes."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..registry import Function

PLAIN, VARIABLE, VOLATILE = range(3)


def kind_of(tensor: Tensor) -> int:
    """Only a Variable could require a gradient, which covers those that torch made out of sight."""
    mark = tensor.__dict__.get("_era_kind")
    if mark is None:
        return VARIABLE if isinstance(tensor, torch.nn.Parameter) or tensor.requires_grad else PLAIN
    return mark


def mark(tensor: Tensor, kind: int) -> Tensor:
    tensor.__dict__["_era_kind"] = kind
    return tensor


def highest_kind(values: Iterable[Any]) -> int:
    highest = PLAIN
    for value in values:
        if isinstance(value, Tensor):
            highest = max(highest, kind_of(value))
        elif isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
            highest = max(highest, highest_kind(value))
    return highest


def promote(value: Any) -> Any:
    """Make Variables of the Tensors in `value`, in place."""
    if isinstance(value, Tensor):
        mark(value, max(kind_of(value), VARIABLE))
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            promote(item)
    return value


def _call_with_variables(function: Function, *args: Any) -> Any:
    return function(*promote(args))


def given_variables(function: Function) -> Function:
    """For a callback that torch calls."""
    return partial(_call_with_variables, function)


def keep_marks(source: Tensor, alias: Tensor) -> Tensor:
    """What a watched run knows about a tensor also holds for its `.data`, and for a Variable around it."""
    if "_era_today" in source.__dict__:
        alias.__dict__["_era_today"] = source.__dict__["_era_today"]
    return alias
