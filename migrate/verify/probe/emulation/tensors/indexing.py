"""Reading and writing through subscripts."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..registry import Function, changed
from ..release import before, note
from .masks import BOOL_ONLY, as_mask
from .spellings import builds_graph, forms, is_bytes, only_shapes_differ, operators

GET, SET = operators("getitem", "setitem")


def _part(index: Any) -> Any:
    """Before 1.1 only a tensor was a mask: a list of bools or an array of bytes held positions."""
    if type(index) is list and index and before(1, 2):
        bools = (bool, np.bool_) if before(1, 1) else np.bool_
        return [int(item) for item in index] if all(isinstance(item, bools) for item in index) else index
    if type(index) is np.ndarray and index.dtype == np.uint8 and before(1, 1):
        return index.astype(np.int64)
    return as_mask(index)


@changed(BOOL_ONLY, GET, SET)
def _byte_masks(today: Function, tensor: Tensor, index: Any, *value: Any) -> Any:
    return today(tensor, tuple(map(_part, index)) if type(index) is tuple else _part(index), *value)


@changed((1, 0), GET, since=(0, 4))
def _first_of_scalar(today: Function, tensor: Tensor, index: Any) -> Any:
    return tensor if type(index) is int and index == 0 and tensor.dim() == 0 else today(tensor, index)


@changed((1, 5), SET)
def _write(today: Function, tensor: Tensor, index: Any, value: Any) -> None:
    if builds_graph(tensor) and tensor.is_leaf:
        with torch.no_grad():
            return today(tensor, index, value)
    try:
        return today(tensor, index, value)
    except RuntimeError as error:
        if "single memory location" not in str(error) or not isinstance(value, Tensor):
            raise
        if tensor[index].storage_offset() > value.storage_offset():
            note("This copy overlaps its source, so the old result was undefined; the source was copied first")
        return today(tensor, index, value.clone())


@changed((1, 8), *forms("scatter"))
def _scatter(today: Function, *args: Any, **kwargs: Any) -> Tensor:
    """A 0-dim source counted as a number."""
    if len(args) == 4 and isinstance(args[3], Tensor) and args[3].dim() == 0:
        args = (*args[:3], args[3].item())
    return today(*args, **kwargs)


def _is_flat_mask(tensor: Tensor, index: Any) -> bool:
    return is_bytes(index) and index.numel() == tensor.numel()


@changed((0, 4), GET)
def _read_as_in_0_3(today: Function, tensor: Tensor, index: Any) -> Any:
    """A mask needed only as many elements as the tensor, and a slice needed at least one."""
    if _is_flat_mask(tensor, index):
        return today(tensor, index.reshape(tensor.shape))
    result = today(tensor, index)
    parts = index if type(index) is tuple else (index,)
    if not result.numel() and tensor.numel() and all(type(part) in (slice, int) for part in parts):
        raise ValueError("result of slicing is an empty tensor")
    return result


@changed((0, 4), SET)
def _write_as_in_0_3(today: Function, tensor: Tensor, index: Any, value: Any) -> None:
    if _is_flat_mask(tensor, index):
        index = index.reshape(tensor.shape)
        if isinstance(value, Tensor) and value.numel() > 1:
            value = value.reshape(-1)[: int(index.count_nonzero())]
    try:
        today(tensor, index, value)
    except RuntimeError:
        if not only_shapes_differ(place := tensor[as_mask(index)], value):
            raise
        today(tensor, index, value.reshape(place.shape))


@changed((1, 0), *forms("nonzero"))
def _nonzero(today: Function, *args: Any, **kwargs: Any) -> Tensor:
    """Only one shape of tensor had no elements."""
    result = today(*args, **kwargs)
    return result if result.numel() else result.reshape(0)
