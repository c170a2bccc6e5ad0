"""For a watched run: the facts about a tensor, and which old tensors are bool or 0-dim on today's torch."""

from typing import Any

import torch
from torch import Tensor

from ..dispatch import namers
from ..registry import PLAIN_OPERATOR, TRACKERS, Function, changed
from ..release import before, python2
from ..zero_dim import Float, Int, as_zero_dim
from .kinds import kind_of
from .masks import TESTS
from .operations import GIVES_NUMBER, name_of, operands_of
from .spellings import is_bytes

_CASTS = frozenset({"byte", "type", "type_as", "to"})
_COUNTING = frozenset({"add", "add_", "iadd", "sub", "sub_", "isub", "neg", "sum", "cumsum", "new", "new_tensor"})
_SHAPING = frozenset({"view", "reshape", "unsqueeze", "expand", "repeat", "cat", "stack", "resize", "new", "flatten"})


def _today(tensor: Tensor) -> str:
    return tensor.__dict__.get("_era_today", "")


def facts(tensor: Tensor) -> dict[str, Any]:
    return {
        "kind": "tensor",
        "dtype": "bool" if "bool" in _today(tensor) else str(tensor.dtype).removeprefix("torch."),
        "device": tensor.device.type,
        "contiguous": tensor.layout == torch.strided and tensor.is_contiguous(),
        "variable": bool(kind_of(tensor)) if before("variables-merged") else None,
        "zero_dim": "0-dim" in _today(tensor) and tensor.shape == (1,),
        "requires_grad": tensor.requires_grad,
    }


def _tensors(values: Any) -> list[Tensor]:
    flat = (item for value in values for item in (value if isinstance(value, list | tuple) else (value,)))
    return [item for item in flat if isinstance(item, Tensor)]


def _is_bool(name: str, operands: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether a result of bytes is bool today. So is `1 - mask`, once it is `~mask`."""
    if name in TESTS or (name in ("tensor", "as_tensor") and "dtype" not in kwargs and _holds_bools(operands[0])):
        return True
    if name == "sub" and type(operands[0]) is int and operands[0] == 1:
        name, operands = "invert", operands[1:]
    if name in _COUNTING or "dtype" in kwargs or (name == "mul" and not all(map(torch.is_tensor, operands))):
        return False
    if name in _CASTS and not (name == "to" and all(isinstance(arg, str | torch.device) for arg in operands[1:])):
        return name == "type_as" and "bool" in _today(operands[1])
    sources = operands[:1] if name == "getitem" else operands
    masks = [tensor for tensor in _tensors(sources) if is_bytes(tensor)]
    return bool(masks) and all("bool" in _today(mask) for mask in masks)


def _holds_bools(data: Any) -> bool:
    while isinstance(data, list | tuple) and data:
        data = data[0]
    return isinstance(data, bool)


def _is_zero_dim(name: str, result: Tensor, operands: tuple[Any, ...]) -> bool:
    if "0-dim" in _today(result):
        return True
    tensors = _tensors(operands)
    keeps = result.shape == (1,) and name not in _SHAPING and not name.endswith("_as")
    return keeps and bool(tensors) and all("0-dim" in _today(tensor) for tensor in tensors)


def _follow(name: str, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    result, operands = function(*args, **kwargs), operands_of(function, args)
    if type(result) in (int, float) and before("zero-dim-results") and (name in GIVES_NUMBER or name == "getitem"):
        # Indexing a 0-dim tensor gives nothing today.
        return result if name == "getitem" and "0-dim" in _today(operands[0]) else as_zero_dim(result)
    if name in _CASTS and is_bytes(result) and result is operands[0] and not _is_bool(name, operands, kwargs):
        result = result.view_as(result)
        result.__dict__.update(operands[0].__dict__)
    for tensor in _tensors([result]):
        mask = is_bytes(tensor) and _is_bool(name, operands, kwargs)
        marks = "bool" * mask + "0-dim" * (before("zero-dim-results") and _is_zero_dim(name, tensor, operands))
        if marks or _today(tensor):
            tensor.__dict__["_era_today"] = marks
    return result


def _spread(today: Function, *numbers: Any) -> Any:
    result = today(*numbers)
    return as_zero_dim(result) if type(numbers[0]) in (Float, Int) or type(numbers[-1]) in (Float, Int) else result


def follow() -> None:
    names = (
        prefix + name for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow") for prefix in ("", "i")
    )
    classic = ("div", "idiv") if python2() else ()
    changed("zero-dim-results", *(f"{PLAIN_OPERATOR}.{name}" for name in (*names, *classic, "neg", "abs")))(_spread)
    if name_of not in namers:
        namers.append(name_of)
    TRACKERS.append(_follow)
