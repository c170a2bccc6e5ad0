"""Report what watched expressions evaluate to. Each new fact is written at once, so that a crash loses none."""

import json
import os
import sys
from typing import Any

from . import release
from .zero_dim import Float, Int

_CLOSE_LOOKS = 16
"""After this many repeats, a tensor of a known shape and dtype gets a close look only now and then."""
_NOW_AND_THEN = 61

_BUILTIN_KINDS = ((bool, "bool"), (int, "int"), (float, "float"), (str, "str"), (type(None), "none"))
_CONTAINERS = ((list, "list"), (tuple, "tuple"), (dict, "dict"))

_last_type: dict[int, type] = {}
_types: set[tuple[int, type]] = set()
_repeats: dict[tuple[Any, ...], int] = {}
_shapes: dict[tuple[Any, ...], tuple[int | None, ...]] = {}
_shaped: dict[type, Any] = {}


def see(site: int, value: Any) -> Any:
    kind = type(value)
    if _last_type.get(site) is not kind:
        if kind not in _shaped:
            _shaped[kind] = _describer(kind)
        if describe := _shaped[kind]:
            _see_shaped(site, value, describe)
        else:
            _last_type[site] = kind
            if (site, kind) not in _types:
                _types.add((site, kind))
                _report(site, _of_type(kind))
    return value


def _describer(kind: type) -> Any:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and issubclass(kind, torch.Tensor):
        from .tensors.today import facts

        return facts
    return _of_array if numpy and issubclass(kind, numpy.ndarray) else None


def _see_shaped(site: int, value: Any, describe: Any) -> None:
    try:
        key = site, value.shape, value.dtype, describe is _of_array or _glance(value)
    except RuntimeError:  # the parameter of a lazy module has no shape yet
        return
    repeats = _repeats[key] = _repeats.get(key, 0) + 1
    if repeats <= _CLOSE_LOOKS or repeats % _NOW_AND_THEN == 0:
        facts, shape = describe(value), tuple(map(int, key[1]))
        group = site, len(shape), *facts.values()
        known = _shapes.get(group)
        merged = shape if known is None else tuple(size if size == old else None for size, old in zip(shape, known))
        if merged != known:
            _shapes[group] = merged
            _report(site, {**facts, "shape": merged})


def _glance(tensor: Any) -> tuple[Any, ...]:
    marks = tensor.__dict__
    return tensor.requires_grad, marks.get("_era_kind"), marks.get("_era_today")


def _of_array(array: Any) -> dict[str, Any]:
    return {"kind": "array", "dtype": array.dtype.name}


def _of_type(kind: type) -> dict[str, Any]:
    """NumPy's scalars count as numbers, and have a dtype."""
    numpy = sys.modules.get("numpy")
    if numpy and issubclass(kind, numpy.number | numpy.bool_):
        dtype = numpy.dtype(kind)
        return {"kind": {"b": "bool", "i": "int", "u": "int"}.get(dtype.kind, "float"), "dtype": dtype.name}
    for base, name in _BUILTIN_KINDS:
        if issubclass(kind, base):
            return {"kind": name, "zero_dim": kind in (Float, Int)}
    name = next((name for base, name in _CONTAINERS if issubclass(kind, base)), "object")
    bases = [base for base in kind.__mro__ if not base.__module__.startswith(__package__)]
    classes = [f"{base.__module__}.{base.__qualname__}" for base in bases]
    return {"kind": name, "classes": [] if name != "object" and kind.__module__ == "builtins" else classes}


def _report(site: int, facts: dict[str, Any]) -> None:
    """One appending write is atomic, so workers and subprocesses can share the file."""
    if release.watch_file:
        descriptor = os.open(release.watch_file, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        try:
            os.write(descriptor, json.dumps([site, facts]).encode() + b"\n")
        finally:
            os.close(descriptor)
