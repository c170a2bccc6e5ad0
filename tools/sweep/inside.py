"""Runs probes inside the release that is measured, on any Python from 2.7. It draws nothing from torch's generator.

A probe is a line of source and a kind of input. Its result is a list of parts, each `[aspect, text, numbers]`.
"""

from __future__ import division

import base64
import json
import mmap
import numbers
import os
import signal
import struct
import sys
import warnings

import numpy as np
import torch
from PIL import Image

MYPY = False
if MYPY:
    from collections.abc import Callable
    from typing import Any

MOST_NUMBERS = 400
LINES_PER_PROCESS = 250  # An old kernel may spoil memory without crashing.
_NOISE = np.random.RandomState(0).randn(1 << 16)
_SPECIAL = {"nan": [np.nan], "inf": [np.inf, -np.inf]}
_DTYPES = {"long": "int64", "byte": "uint8", "double": "float64"}
_VALUES = {
    "ties": lambda noise: np.clip(np.round(noise * 1.3), -1, 1) + 0.0,
    "halves": lambda noise: np.round(noise * 4) / 2 + 0.0,
    "zeros": np.zeros_like,
    "large": lambda noise: noise * 150,
    "tiny": lambda noise: noise * 1e-7,
    "long": lambda noise: np.round(noise * 3),
    "byte": lambda noise: np.round(abs(noise) * 70) % 256,
}  # type: dict[str, Callable[[Any], Any]]
KINDS = [
    "plain",
    "ties",
    "halves",
    "zeros",
    "large",
    "tiny",
    "nan",
    "inf",
    "long",
    "byte",
    "strided",
    "empty",
    "single",
]


class Now(object):
    kind = "plain"
    gradients = True
    inputs = []  # type: list[tuple[Any, Any]]
    parameters = []  # type: list[Any]


def noise(shape, start=0):
    # type: (Any, int) -> Any
    return np.resize(_NOISE[start : start + max(int(np.prod(shape)), 1)], shape)


def _input(shape, bound):
    # type: (tuple[int, ...], Callable[[Any], Any]) -> Any
    if shape and Now.kind == "empty":
        shape = (0,) + shape[1:]
    if Now.kind == "single":
        shape = (1,) * len(shape) if len(shape) < 3 else shape[:2] + (1,) * (len(shape) - 2)
    values = bound(_VALUES.get(Now.kind, np.array)(noise(shape, 501 * len(Now.inputs))))
    values = np.array(values, dtype=_DTYPES.get(Now.kind, "float32"))
    if Now.kind in _SPECIAL and not Now.inputs:
        for place, special in enumerate(_SPECIAL[Now.kind]):
            values.reshape(-1)[place + 1 :: 5] = special
    tensor = torch.from_numpy(values.copy())
    if Now.kind == "strided" and len(shape) > 1:
        last = [0] + list(range(2, len(shape))) + [1] if len(shape) > 2 else [1, 0]
        tensor = tensor.permute(*last).contiguous().permute(*np.argsort(last).tolist()).detach()
    Now.inputs.append((tensor.requires_grad_(Now.gradients and values.dtype.kind == "f"), values))
    return tensor


def X(*shape):
    # type: (*int) -> Any
    """Any numbers."""
    return _input(shape, np.array)


def P(*shape):
    # type: (*int) -> Any
    """Numbers that are not negative."""
    return _input(shape, abs)


def U(*shape):
    # type: (*int) -> Any
    """Numbers from 0 to 1."""
    return _input(shape, lambda values: abs(values) if Now.kind == "ties" else np.tanh(abs(values)))


def R(*shape):
    # type: (*int) -> Any
    """Numbers that are the same for every kind of input."""
    return torch.from_numpy(noise(shape, 77).astype("float32"))


def picture(mode="RGB", width=11, height=8):
    # type: (str, int, int) -> Any
    bands = [
        Image.fromarray((abs(noise((height, width), 300 * band)) * 997 % 256).astype("uint8")) for band in range(4)
    ]
    return Image.merge(mode, bands[: len(mode)]) if mode.startswith("RGB") else bands[0].convert(mode)


def fill(module):
    # type: (Any) -> Any
    """Give a module fixed weights and no dropout."""
    for place, (_, parameter) in enumerate(sorted(module.named_parameters())):
        parameter.data.copy_(torch.from_numpy(noise(tuple(parameter.shape), 900 + 31 * place) / 2))
        Now.parameters.append(parameter)
    for part in module.modules():
        if isinstance(part, torch.nn.Dropout):
            part.p = 0.0
        elif isinstance(getattr(part, "dropout", None), float):
            part.dropout = 0.0
    return module


def spread(tensor):
    # type: (Any) -> Any
    """What can be compared of random numbers, to the nearest factor of about 1.4."""
    values = tensor.detach().double().numpy()
    return [np.round(2 * np.log2(values.std() + 1e-9) + 0.25), np.round(values.mean() / (values.std() + 1e-3) + 0.1)]


def settings(value):
    # type: (Any) -> dict[str, Any]
    """The plain public attributes of an object."""
    plain = (numbers.Number, str, tuple)
    return {name: repr(held) for name, held in vars(value).items() if isinstance(held, plain) and name[0] != "_"}


def structure(build):
    # type: (Callable[[], Any]) -> Any
    """What code can see of a model. Its weights are not drawn, which would take most of the sweep's time."""
    drawing = {name: getattr(torch.Tensor, name) for name in ("normal_", "uniform_", "erfinv_")}
    for name in drawing:
        setattr(torch.Tensor, name, lambda tensor, *args, **kwargs: tensor.zero_())
    try:
        model = build()
    finally:
        for name, method in drawing.items():
            setattr(torch.Tensor, name, method)
    leaves = [part for part in model.modules() if not list(part.children())]
    shown = ("kernel_size", "stride", "padding", "ceil_mode", "eps", "momentum", "p", "inplace")
    return {
        "children": " ".join(name for name, _ in model.named_children()),
        "keys": " ".join("%s%s" % (key, list(value.shape)) for key, value in model.state_dict().items()),
        "layers": " ".join(
            "%s%s" % (type(leaf).__name__, [getattr(leaf, name) for name in shown if hasattr(leaf, name)])
            for leaf in leaves
        ).replace(", ", ","),
    }


def _part(aspect, text, values=None):
    # type: (str, str, Any) -> list[str]
    if values is None:
        return [aspect, text, ""]
    flat = np.asarray(values, dtype="float32").reshape(-1)
    return [aspect, text, base64.b64encode(flat[:: flat.size // MOST_NUMBERS + 1].tobytes()).decode()]


def _array(tensor):
    # type: (Any) -> Any
    tensor = tensor.detach().to_dense() if tensor.is_sparse else tensor.detach()
    if "complex" in str(tensor.dtype):
        tensor = torch.view_as_real(tensor.clone())
    return (tensor if tensor.dtype == torch.float32 else tensor.double()).numpy()


def _parts(value, path, tensors):
    # type: (Any, str, list[Any]) -> list[list[str]]
    if isinstance(value, Image.Image):
        return [_part("type" + path, value.mode)] + _parts(np.array(value), path, tensors)[1:]
    if isinstance(value, dict):
        return [part for key in sorted(value) for part in _parts(value[key], "%s.%s" % (path, key), tensors)]
    if isinstance(value, (list, tuple)):
        inner = [part for place, item in enumerate(value) for part in _parts(item, "%s.%d" % (path, place), tensors)]
        return [_part("shape" + path, "%d items" % len(value))] + inner
    if torch.is_tensor(value):
        tensors.append(value)
        parts = [_part("type" + path, str(value.dtype)), _part("shape" + path, str(list(map(int, value.shape))))]
        parts += [_part("value" + path, "", _array(value)), _part("graph" + path, str(value.requires_grad))]
        if value.numel() and not value.is_sparse:
            shared = any(np.may_share_memory(_memory(value), _memory(given)) for given, _ in Now.inputs)
            parts += [_part("layout" + path, str(value.is_contiguous())), _part("alias" + path, str(shared))]
        return parts
    if isinstance(value, (np.ndarray, np.generic)):
        shape = str(list(map(int, value.shape)))
        return [_part("type" + path, str(value.dtype)), _part("shape" + path, shape), _part("value" + path, "", value)]
    if isinstance(value, numbers.Real):
        return [_part("type" + path, type(value).__name__.replace("long", "int")), _part("value" + path, "", value)]
    return [_part("value" + path, str(value) if hasattr(value, "isalpha") else type(value).__name__)]


def _memory(tensor):
    # type: (Any) -> Any
    try:
        return tensor.detach().numpy()
    except (TypeError, RuntimeError):  # NumPy lacks the dtype
        return np.zeros(0)


def _observe(function):
    # type: (Callable[[], Any]) -> list[list[str]]
    Now.inputs, Now.parameters = [], []
    tensors = []  # type: list[Any]
    parts = _parts(function(), "", tensors)
    for place, (given, values) in enumerate(Now.inputs):
        parts.append(_part("write.%d" % place, str(_array(given).astype(values.dtype).tobytes() != values.tobytes())))
    ends = [tensor for tensor in tensors if tensor.requires_grad and tensor.is_floating_point()]
    if ends:
        weights = [torch.from_numpy(np.array(abs(noise(tuple(end.shape), 7)) + 0.5)).to(end.dtype) for end in ends]
        try:
            torch.autograd.backward(ends, weights)
        except RuntimeError as error:
            return parts + [_part("backward", _message(error))]
        parts.append(_part("backward", ""))
        for place, leaf in enumerate([given for given, _ in Now.inputs] + Now.parameters):
            gradient = np.zeros(tuple(leaf.shape)) if leaf.grad is None else _array(leaf.grad)
            parts.append(_part("gradient.%d" % place, "", gradient))
    return parts


def _message(error):
    # type: (BaseException) -> str
    return "%s: %s" % (type(error).__name__, " ".join(str(error)[:160].split()))


def result(function, kind):
    # type: (Callable[[], Any], str) -> list[list[str]]
    Now.kind = kind
    for Now.gradients in (True, False):
        try:
            return _observe(function)
        except Exception as error:
            message = _message(error)
            if not any(word in message for word in ("grad", "deriv", "leaf", "differentia")):
                break
    return [_part("raises", message)]


def _work(jobs, place, path):
    # type: (list[tuple[str, Callable[[], Any], str]], Any, str) -> None
    layer = sys.modules.get("migrate.verify.probe.emulation.release")
    with open(path, "a") as output:
        start = struct.unpack("i", place[:])[0]
        for number, (name, function, kind) in enumerate(jobs[start : start + LINES_PER_PROCESS * len(KINDS)], start):
            place[:] = struct.pack("i", number + 1)
            signal.alarm(100)
            parts = result(function, kind)
            if layer and layer.met:
                parts.append(_part("met", " ".join(sorted({each[0] for each in layer.met}))))
                layer.met.clear()
            output.write("%s\t%s\t%s\n" % (kind, name, json.dumps(parts)))
            output.flush()


def run(probes, path):
    # type: (list[tuple[str, list[str], Callable[[], Any]]], str) -> None
    """Write a line for each probe. One that kills the interpreter has none."""
    warnings.simplefilter("ignore")
    signal.alarm(0)
    torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)  # its first use imports for seconds
    jobs = [(name, function, kind) for name, kinds, function in probes for kind in kinds]
    place = mmap.mmap(-1, 4)
    while struct.unpack("i", place[:])[0] < len(jobs):
        if not os.fork():
            try:
                _work(jobs, place, path)
            finally:
                os._exit(0)
        os.wait()
