"""Bring every way in which a tensor was ever saved to today's."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.graph import Global, Made, OldString, Storage, StorageView, Unreadable, ordered, walk

_TENSOR, _PARAMETER = Global("torch._utils", "_rebuild_tensor_v2"), Global("torch._utils", "_rebuild_parameter")
_TENSOR_CLASS = re.compile(r"torch\.(?:cuda\.)?(Double|Float|Half|Long|Int|Short|Char|Byte)Tensor")
_VARIABLES = ("torch.autograd.variable.Variable", "torch.autograd.Variable", "torch.nn.parameter.Parameter")


class Strided(NamedTuple):
    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def without_parameter(node: Any) -> Any:
    """A parameter's tensor. Anything else is left."""
    return node.args[0] if type(node) is Made and node.name.startswith(str(_PARAMETER)) else node


def strided(node: Any) -> Strided | None:
    """Of a dense tensor or parameter in today's form."""
    node = without_parameter(node)
    return Strided(*node.args[:4]) if type(node) is Made and node.maker == _TENSOR else None


def is_tensor(node: Any) -> bool:
    return type(node) is Made and node.name.startswith(("torch._utils._rebuild_", "torch._tensor._rebuild_"))


def scalar_tensor(value: float) -> Made:
    kind, code = ("torch.LongStorage", "<q") if type(value) is int else ("torch.FloatStorage", "<f")
    storage = Storage(kind, 1, open=lambda: io.BytesIO(struct.pack(code, value)))
    return Made(_TENSOR, (storage, 0, (), (), False, ordered()))


def renew_tensors(root: Any) -> Iterator[Alteration]:
    nodes = list(walk(root))
    made = [node for node in nodes if type(node) is Made]
    for node in made:
        if _TENSOR_CLASS.fullmatch(node.name) and isinstance(node.state, tuple):
            node.maker, node.args, node.new, node.state = (
                Global("torch._utils", "_rebuild_tensor"),
                node.state,
                False,
                None,
            )
            yield Alteration("changed", "a tensor saved by its class, to today's form")
        if node.name in ("torch._utils._rebuild_tensor", str(_TENSOR)):
            _dense(node)
        _binary_strings(node)
    for node in reversed(made):
        if node.name in _VARIABLES:
            yield from _variable(node)
        elif node.name.startswith(str(_PARAMETER)) and not (node.args and is_tensor(node.args[0])):
            raise Unreadable("it is damaged (a parameter without a tensor)")
    for node in walk(root):
        if type(node) is StorageView:
            raise Unreadable("it holds a part of a storage outside any tensor, which today's format cannot express")
        if type(node) is Storage and node.device != "cpu":
            yield Alteration("moved", f"a storage on {node.device}, to the CPU", needed=False)
            node.device = "cpu"
        if type(node) is OldString and node.guessed:
            yield Alteration("changed", "a Python 2 string in another encoding, to text read as Latin-1", needed=False)


def _dense(node: Made) -> None:
    storage, offset, shape, strides, *rest = node.args
    shape, strides = (tuple(each.args[0] if type(each) is Made else each) for each in (shape, strides))
    if type(storage) is StorageView:
        offset += storage.offset
        storage = storage.storage
    if storage is None:
        storage = Storage("torch.FloatStorage", 0, open=io.BytesIO)
    if not shape and not storage.size:  # an empty tensor had no dimensions
        shape, strides = (0,), (1,)
    if type(storage) is not Storage or not all(type(each) is int and each >= 0 for each in (offset, *shape, *strides)):
        raise Unreadable("it is damaged (a tensor without a proper layout)")
    if (
        all(shape)
        and offset + sum((size - 1) * step for size, step in zip(shape, strides, strict=True)) >= storage.size
    ):
        raise Unreadable("it is damaged (a tensor reaches beyond its storage)")
    node.maker, node.args = _TENSOR, (storage, offset, shape, strides, *(rest or (False, ordered())))


def _variable(node: Made) -> Iterator[Alteration]:
    state, parameter = node.state, node.name.endswith("Parameter")
    if state is None:
        data, requires_grad = (*node.args, parameter)[:2]
    else:
        data, requires_grad = (state[0], state[3]) if len(state) == 5 else (node.args[0], state[0])
    if not (layout := strided(data)):
        return
    tensor = (*layout, bool(requires_grad) and not parameter, ordered())
    node.maker, node.new, node.state = _PARAMETER if parameter else _TENSOR, False, None
    node.args = (Made(_TENSOR, tensor), bool(requires_grad), ordered()) if parameter else tensor
    if not parameter:
        yield Alteration("changed", "a Variable, to a tensor", needed=False)


def _binary_strings(node: Made) -> None:
    """Where Python 2's `str` stood for bytes."""

    def binary(parts: tuple[Any, ...], place: int) -> tuple[Any, ...]:
        return tuple(
            part.data if index == place % len(parts) and type(part) is OldString else part
            for index, part in enumerate(parts)
        )

    if node.name.endswith("multiarray._reconstruct") and type(node.state) is tuple:
        node.state = binary(node.state, -1)
    elif node.name.endswith("multiarray.scalar"):
        node.args = binary(node.args, 1)
    elif node.name in ("datetime.datetime", "datetime.date", "datetime.time"):
        node.args = binary(node.args, 0)
