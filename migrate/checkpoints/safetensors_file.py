"""Write a state dict in the safetensors format, and prove the copy. Each tensor gets its own bytes, row after row."""

import json
import math
import struct
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import IO, Any

from migrate.checkpoints.graph import DTYPES, Unreadable, entries_of
from migrate.checkpoints.tensors import Strided, strided

_UNSIGNED: dict[int, Any] = {1: "B", 2: "H", 4: "I", 8: "Q"}


def write(state: Any, stream: IO[bytes]) -> None:
    stream.writelines(_pieces(state))


def is_copy(state: Any, path: Path) -> bool:
    with path.open("rb") as stream:
        return all(stream.read(len(piece)) == piece for piece in _pieces(state)) and not stream.read(1)


def _pieces(state: Any) -> Iterator[bytes]:
    tensors = {}
    for key, value in (entries_of(state) or {}).items():
        if not (tensor := strided(value)) or not DTYPES[tensor.storage.kind][0]:
            raise Unreadable(f"{key} is a kind of tensor that cannot be written as safetensors; choose another suffix")
        tensors[key] = tensor
    # The widest elements go first, so that all are aligned.
    tensors = dict(sorted(tensors.items(), key=lambda item: -DTYPES[item[1].storage.kind][1]))
    header: dict[str, Any] = {"__metadata__": {"format": "pt"}}
    end = 0
    for key, tensor in tensors.items():
        dtype, width = DTYPES[tensor.storage.kind]
        start, end = end, end + width * math.prod(tensor.shape)
        header[key] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    yield struct.pack("<Q", len(text)) + text
    for tensor in tensors.values():
        yield from _rows(tensor) if all(tensor.shape) else ()


def _rows(tensor: Strided) -> Iterator[bytes]:
    storage, offset, shape, strides = tensor
    width = DTYPES[storage.kind][1]
    axes = [(size, step) for size, step in zip(shape, strides) if size > 1] or [(1, 1)]
    size, step = axes.pop()
    while axes and axes[-1][1] == size * step:
        size *= axes.pop()[0]
    if not axes and step == 1:
        yield from storage.chunks(offset, size)
        return
    data = bytearray()
    for chunk in storage.chunks(offset, 1 + sum((count - 1) * each for count, each in [*axes, (size, step)])):
        data += chunk
    elements = memoryview(data).cast(_UNSIGNED[width])
    for start in map(sum, product(*([index * each for index in range(count)] for count, each in axes))):
        yield (
            elements[start : start + size * step : step].tobytes()
            if step
            else elements[start : start + 1].tobytes() * size
        )
