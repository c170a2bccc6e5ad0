"""Masks as tensors of bytes. They are real uint8 tensors here, so their arithmetic needs no help."""

from typing import Any

import torch
from torch import Tensor

from ..registry import Function, changed, restored
from .arithmetic import COMPARISONS
from .spellings import forms, is_bytes, operators

TESTS = (*COMPARISONS, "isnan", "isinf", "isfinite", "isclose")


def as_mask(value: Any) -> Any:
    return value.bool() if is_bytes(value) else value


@changed("bool-masks", *operators(*COMPARISONS), *forms(*TESTS), "torch.tensor", "torch.as_tensor")
def _as_bytes(today: Function, *args: Any, **kwargs: Any) -> Any:
    result = today(*args, **kwargs)
    if isinstance(result, Tensor) and result.dtype is torch.bool and "dtype" not in kwargs:
        return result.to(torch.uint8)
    return result


@changed("invert-bitwise", *operators("invert"))
def _invert(today: Function, mask: Tensor) -> Tensor:
    return 1 - mask if is_bytes(mask) else today(mask)


@changed("mask-and-number", *operators("and_", "or_", "xor"), since="bool-masks")
def _with_number(today: Function, mask: Any, other: Any) -> Any:
    stays_bool = isinstance(mask, Tensor) and mask.dtype is torch.bool and isinstance(other, int)
    return today(mask, bool(other) if stays_bool else other)


@changed("byte-masks-refused", *forms("masked_fill", "masked_select", "masked_scatter"))
def _masked(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    mask, *rest = args or (kwargs.pop("mask"),)
    return today(tensor, as_mask(mask), *rest, **kwargs)


@changed("byte-masks-refused", "torch.where")
def _where(today: Function, *args: Any, **kwargs: Any) -> Any:
    return today(as_mask(args[0]), *args[1:], **kwargs) if len(args) == 3 else today(*args, **kwargs)


@restored("masked-copy-removed", "torch.Tensor.masked_copy_")
def _masked_copy(tensor: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    return tensor.masked_scatter_(as_mask(mask), source)


@changed("type-promotion", *operators("add", "mul", *COMPARISONS), since="bool-masks")
def _number_as_bool(today: Function, *operands: Any) -> Any:
    """Beside a mask, a number took the mask's type."""
    masked = any(isinstance(each, Tensor) and each.dtype is torch.bool for each in operands)
    return today(*(bool(each) if masked and isinstance(each, int | float) else each for each in operands))
