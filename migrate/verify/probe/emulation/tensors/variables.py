"""Torch 0.3's operations: no result had zero dimensions, and each took on the kind of its operands."""

import sys
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ..dispatch import call, getitem, namers
from ..registry import TRACKERS, Function, attribute, builtin, changed, computed, patched
from ..release import is_library, note
from ..zero_dim import Float, Int
from .autograd import Variable
from .kinds import PLAIN, VARIABLE, VOLATILE, given_variables, highest_kind, kind_of, mark
from .operations import GIVES_NUMBER, name_of, operands_of
from .spellings import forms, is_integral

_GIVES_VARIABLE = frozenset(
    {"forward", "apply", "dropout", "dropout2d", "dropout3d", "pad", "conv1d", "conv2d", "grad"}
)


def _operate(name: str, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    if name in ("cat", "stack") and args and not isinstance(args[0], list | tuple | Tensor):
        args = (list(args[0]), *args[1:])
    operands = operands_of(function, args)
    kind = highest_kind(operands[:1] if name.endswith(("_as", "_as_")) else (*operands, *kwargs.values()))
    if kind == VOLATILE and name != "grad" and torch.is_grad_enabled():
        with torch.no_grad():
            result = function(*args, **kwargs)
    else:
        result = function(*args, **kwargs)
    if name == "setitem" and kind == VOLATILE and kind_of(args[0]) == VARIABLE and not args[0].requires_grad:
        mark(args[0], VOLATILE)
    if isinstance(result, Tensor):
        if name in ("any", "all") and not _has_dim(name, operands, kwargs):
            return bool(result)
        if kind == PLAIN and not result.dim() and _gives_number(name, operands, kwargs):
            return _number(name, result, operands)
    elif not isinstance(result, list | tuple):
        for part in vars(result).values() if name == "distribution" and kind else ():
            if isinstance(part, Tensor):
                mark(part, kind)
        return result
    return _settled(result, max(kind, VARIABLE) if name in _GIVES_VARIABLE else kind, operands)


def _has_dim(name: str, operands: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    position = {"norm": 2, "dist": 9}.get(name, 1)
    return "dim" in kwargs or (len(operands) > position and type(operands[position]) is int)


def _gives_number(name: str, operands: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return name == "getitem" or (name in GIVES_NUMBER and not _has_dim(name, operands, kwargs))


def _number(name: str, result: Tensor, operands: tuple[Any, ...]) -> Any:
    """Sums were made in double precision. Only where single precision drops whole units is that worth the noise."""
    number = result.item()
    if name == "sum" and result.dtype is torch.float32 and abs(number) >= 2**24:
        return operands[0].double().sum().item()
    return number


def _settled(result: Any, kind: int, operands: tuple[Any, ...]) -> Any:
    if isinstance(result, list | tuple):
        if not any(isinstance(item, Tensor | tuple) for item in result[:1]):
            return result
        items = [_settled(item, kind, operands) for item in result]
        return result if all(new is old for new, old in zip(items, result)) else tuple(items)
    if not isinstance(result, Tensor):
        return result
    given = any(result is operand for operand in operands)
    if not result.dim():
        result = result.unsqueeze_(0) if given else result.unsqueeze(0)
        result.__dict__["_era_today"] = "0-dim"
    if given and kind_of(result) == PLAIN:
        # An operation in place leaves a Tensor a Tensor; a layer that does nothing still gave a Variable.
        return mark(result.data, kind) if kind > highest_kind(operands) else result
    if given and result.requires_grad:
        return result
    return mark(result, kind) if kind or result.requires_grad else result


namers.append(name_of)
TRACKERS.append(_operate)


@patched("zero-dim-results", "forward", nn.Sequential)
def _in_sequence(today: Function, layers: nn.Sequential, input: Any) -> Any:
    for layer in layers:
        input = call(layer)(input)
    return input


@patched("zero-dim-results", "__iter__", Tensor)
def _iterate(today: Function, tensor: Tensor) -> Any:
    if is_library(sys._getframe(2)):
        return today(tensor)
    return (getitem(tensor, index) for index in range(len(tensor)))


def _holds_numbers(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dim() == 1 and kind_of(value) == PLAIN


@changed("zero-dim-results", "random.shuffle", "numpy.random.shuffle")
def _shuffle(today: Function, x: Any, *args: Any) -> None:
    """These swap elements, which loses values now that an element is a view."""
    if not _holds_numbers(x):
        return today(x, *args)
    numbers = x.tolist()
    today(numbers, *args)
    x.copy_(x.new_tensor(numbers))
    return None


changed("zero-dim-results", "random.choice")(lambda today, seq: today(seq.tolist() if _holds_numbers(seq) else seq))


@changed("small-sums-widen", *forms("sum", "cumsum", "prod", "cumprod"))
def _in_own_dtype(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Only a sum that became a Python number had room for more than the tensor's dtype."""
    result = today(tensor, *args, **kwargs)
    if not is_integral(tensor) or tensor.dtype is torch.int64 or not (args or kwargs or kind_of(tensor)):
        return result
    narrow = result.to(tensor.dtype)
    if not torch.equal(narrow.to(result.dtype), result):
        note(f"This sum overflowed its {tensor.dtype} then, which was probably a bug, and does not now")
    return narrow


def _is_empty(tensor: Tensor) -> bool:
    return not tensor.numel() and not tensor.is_sparse


def _size(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    return torch.Size() if not (args or kwargs) and _is_empty(tensor) else today(tensor, *args, **kwargs)


def _grad(tensor: Tensor) -> Tensor | None:
    if kind_of(tensor) == PLAIN and tensor.grad is None:
        raise AttributeError("a Tensor has no attribute 'grad'")
    grad = tensor.grad
    if grad is not None and "_era_kind" not in vars(grad):
        mark(grad, VARIABLE if grad.requires_grad else VOLATILE)
    return grad


def _volatile(tensor: Tensor) -> bool:
    if kind_of(tensor) == PLAIN:
        raise AttributeError("a Tensor has no attribute 'volatile'")
    return kind_of(tensor) == VOLATILE


def _set_volatile(tensor: Tensor, volatile: bool) -> None:
    mark(tensor, VOLATILE if volatile else VARIABLE)


def _set_requires_grad(tensor: Tensor, wanted: bool) -> None:
    mark(tensor, max(kind_of(tensor), VARIABLE)).requires_grad = bool(wanted) and tensor.is_floating_point()


def class_of(tensor: Tensor) -> Any:
    if type(tensor) is not Tensor:
        return type(tensor)
    if kind_of(tensor):
        return Variable
    *path, name = tensor.type().split(".")
    return getattr(sys.modules[".".join(path)], name)


changed("empty-has-shape", "torch.Tensor.size")(_size)
changed("empty-has-shape", "torch.Tensor.dim", "torch.Tensor.ndimension")(
    lambda today, x: 0 if _is_empty(x) else today(x)
)
attribute("empty-has-shape", "torch.Tensor.shape", partial(_size, Tensor.size))
attribute("volatile-ignored", "torch.Tensor.grad", _grad)
attribute("volatile-attribute", "torch.Tensor.volatile", _volatile, _set_volatile)
attribute("variables-merged", "torch.Tensor.requires_grad", setter=_set_requires_grad)
attribute("variables-merged", "torch.Tensor.__class__", class_of)
attribute("variables-merged", "torch.Tensor", lambda: class_of(torch.empty(0)))
changed("variables-merged", "torch.is_tensor")(lambda today, value: today(value) and not kind_of(value))
computed("variables-merged", "torch.tensor._TensorBase", "torch._TensorBase")(lambda: Tensor)


@changed("variables-merged", "torch.typename")
def _typename(today: Function, value: Any) -> str:
    return "torch.autograd.variable.Variable" if isinstance(value, Variable) else today(value)


@builtin(type)
def _type(today: Function, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 3:
        module = sys._getframe(1).f_globals.get("__name__")
        return today(args[0], args[1], {"__module__": module, **args[2]}, **kwargs)
    kind = class_of(args[0]) if isinstance(args[0], Tensor) else today(args[0])
    return kind.__base__ if kind is Float or kind is Int else kind


def _is_tensor_type(kind: Any) -> bool:
    return isinstance(getattr(kind, "dtype", None), torch.dtype)


@builtin(isinstance)
def _isinstance(today: Function, value: Any, kinds: Any) -> bool:
    """A Variable was no FloatTensor."""
    if isinstance(kinds, tuple):
        return any(_isinstance(today, value, kind) for kind in kinds)
    return today(value, kinds) and not (isinstance(value, Tensor) and _is_tensor_type(kinds) and kind_of(value))


@changed(
    "variables-merged",
    "torch.Tensor.register_hook",
    *(f"torch.nn.modules.module.Module.register_{when}_hook" for when in ("forward", "backward")),
)
def _register(today: Function, owner: Any, hook: Function) -> Any:
    return today(owner, given_variables(hook))
