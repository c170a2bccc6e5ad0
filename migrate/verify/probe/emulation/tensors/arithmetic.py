"""Arithmetic that stayed in a tensor's own dtype."""

from numbers import Integral, Real
from typing import Any, cast

import torch
from torch import Tensor

from ..dispatch import OPERATORS
from ..registry import Function, changed
from ..release import before
from .spellings import INTEGRAL, both, forms, is_integral, only_shapes_differ, operators

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


def _is_whole(value: Any) -> bool:
    return (
        value.dtype in INTEGRAL or value.dtype is torch.bool
        if isinstance(value, Tensor)
        else isinstance(value, Integral)
    )


def _truncating(divide: Function, always: bool) -> Function:
    def wrapper(today: Function, left: Any, *args: Any, **kwargs: Any) -> Any:
        right = args[0] if args else kwargs.get("other")
        numeric = isinstance(left, Tensor | Real) and isinstance(right, Tensor | Real)
        if not numeric or "rounding_mode" in kwargs or not (always or (_is_whole(left) and _is_whole(right))):
            return today(left, *args, **kwargs)
        in_place = divide is _divide_in_place and isinstance(left, Tensor)
        return (divide if in_place else _divide)(left, *args, **kwargs, rounding_mode="trunc")

    return wrapper


def _divide(*args: Any, **kwargs: Any) -> Tensor:
    return torch.div(*args, **kwargs)


def _divide_in_place(tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return tensor.div_(*args, **kwargs)


for _until, _operator, _name in (
    ("integer-division", "truediv", "div"),
    ("floor-division-floors", "floordiv", "floor_divide"),
):
    _always = _until == "floor-division-floors"
    changed(_until, *operators(_operator), f"torch.{_name}", f"torch.Tensor.{_name}")(_truncating(_divide, _always))
    changed(_until, *operators(f"i{_operator}"), f"torch.Tensor.{_name}_")(_truncating(_divide_in_place, _always))


changed("floor-divide-in-place", *operators("ifloordiv"))(lambda today, left, right: OPERATORS["floordiv"](left, right))


def _deciding_dtype(operands: tuple[Any, ...]) -> Any:
    """Tensors with dimensions outranked 0-dim ones, which outranked numbers. None unless an integer dtype wins."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    if not any(tensor.dtype in INTEGRAL for tensor in tensors):
        return None
    deciding = [tensor for tensor in tensors if tensor.dim()] or tensors
    return deciding[0].dtype if all(tensor.dtype in INTEGRAL for tensor in deciding) else None


def _cast(value: Any, dtype: Any) -> Any:
    if isinstance(value, Tensor):
        return value if value.dtype in INTEGRAL or value.dim() else value.to(dtype)
    return int(cast(float, value)) if isinstance(value, Real) else value


def _without_promotion(today: Function, *args: Any, **kwargs: Any) -> Any:
    dtype = _deciding_dtype((*args, kwargs.get("other")) if kwargs else args)
    if dtype is None:
        return today(*args, **kwargs)
    return today(*(_cast(arg, dtype) for arg in args), **{name: _cast(arg, dtype) for name, arg in kwargs.items()})


def _with_updates(*names: str) -> list[str]:
    return operators(*names, *(f"i{name}" for name in names))


changed(
    "type-promotion",
    *_with_updates("add", "sub", "mul", "truediv", "floordiv", "pow"),
    *operators(*COMPARISONS),
    *forms("add", "sub", "mul", "div", "pow", "addcmul", *COMPARISONS),
)(_without_promotion)
changed("remainder-promotion", *_with_updates("mod"), *forms("remainder", "fmod"))(_without_promotion)
changed("clamp-promotion", *forms("clamp", "clamp_min", "clamp_max"))(_without_promotion)


@changed("number-first-promotion", *operators("truediv", "floordiv", "pow"), since="type-promotion")
def _number_first(today: Function, left: Any, right: Any) -> Any:
    """`7.5 / t` and `2.5 ** t` kept the tensor's dtype for longer."""
    return today(int(left) if isinstance(left, float) and is_integral(right) else left, right)


@changed(
    "numpy-integer-promotion",
    *operators("add", "sub", "mul", "truediv", "floordiv"),
    *both("add", "sub", "mul", "div"),
    since="type-promotion",
)
def _numpy_integers(today: Function, *args: Any, **kwargs: Any) -> Any:
    """For two releases, a NumPy integer promoted as a float does."""
    return today(*(float(arg) if _is_numpy_integer(arg) else arg for arg in args), **kwargs)


def _is_numpy_integer(value: Any) -> bool:
    return type(value).__module__ == "numpy" and isinstance(value, Integral)


@changed("power-promotion", *operators("pow"), "torch.pow", "torch.Tensor.pow", since="type-promotion")
def _whole_power(today: Function, base: Any, *args: Any, **kwargs: Any) -> Any:
    result = today(base, *args, **kwargs)
    return result.to(base.dtype) if is_integral(base) and not any(map(torch.is_tensor, args)) else result


@changed("integer-division", "torch.addcdiv", "torch.Tensor.addcdiv")
def _addcdiv(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    if not is_integral(tensor):
        return today(tensor, *args, **kwargs)
    value = args[0] if len(args) == 3 else kwargs.get("value", 1)
    return tensor + torch.div(int(value) * args[-2], args[-1], rounding_mode="trunc")


@changed("round-half-even", "torch.round", "torch.Tensor.round")
def _round(today: Function, tensor: Tensor, **kwargs: Any) -> Tensor:
    """A half went away from zero."""
    if is_integral(tensor):
        return tensor.clone()
    halves = (tensor.frac().abs() == 0.5).to(tensor.dtype)
    return today(tensor + 0.25 * halves * tensor.sign().detach(), **kwargs)


changed("round-half-even", "torch.Tensor.round_")(lambda today, tensor: tensor.copy_(_round(torch.round, tensor)))


def _by_count(today: Function, *args: Any, **kwargs: Any) -> Any:
    """Where broadcasting failed, Tensors with as many elements were paired one to one."""
    try:
        return today(*args, **kwargs)
    except RuntimeError:
        first = next((arg for arg in args if isinstance(arg, Tensor)), None)
        if first is None or not any(only_shapes_differ(first, arg) for arg in args):
            raise
        return today(*(arg.reshape(first.shape) if only_shapes_differ(first, arg) else arg for arg in args), **kwargs)


if before("paired-by-count"):
    changed(
        "paired-by-count",
        *_with_updates("add", "sub", "mul", "truediv", "mod", "pow", "xor"),
        *operators(*COMPARISONS, "and_", "or_", "iand", "ior"),
        *forms("add", "sub", "mul", "div", "pow", "addcmul", "addcdiv", "copy", "lerp", "atan2", "dist", "max", "min"),
        *forms("masked_fill", "masked_select", *COMPARISONS),
    )(_by_count)
