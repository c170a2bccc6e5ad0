"""Reduce tensors, arrays and whole checkpoints to a few numbers each: see `measure.Sketch`."""

from __future__ import absolute_import, division

import numbers
import sys
import zlib

from .. import arrays, log, measure
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any, Iterator

KEPT_WHOLE = 16
PROJECTIONS = 8
WIDTH = 2048
MOST_LEAVES = 4000
EPSILON = {2: 1e-3, 4: 1.2e-7, 8: 2.2e-16}
PIXEL_EPSILON = 1e-3  # releases round to bytes differently
TEXT = (str, bytes, type("".encode("ascii").decode("ascii")))
STATE_NAMES = {}  # type: dict[int, str]  # whose state each dict in an optimizer's `state_dict` is, by its id
_weights = []  # type: list[Any]


def of_tensor(tensor):
    # type: (Any) -> Any
    """None if its values cannot be read."""
    try:
        array = arrays.to_array(tensor)
    except Exception:
        log.note("Some tensors hold no readable values (meta or transformed tensors), and were not compared.")
        return None
    return of_array(array, 8e-3 if array.itemsize == 4 and tensor.element_size() == 2 else None)


def of_array(array, epsilon=None):
    # type: (Any, float | None) -> Any
    numpy = sys.modules["numpy"]
    if array.dtype.kind == "c":
        array = numpy.stack([array.real, array.imag], -1)
    if epsilon is None:
        epsilon = EPSILON.get(array.itemsize, 0.0) if array.dtype.kind == "f" else 0.0
    flat = array.reshape(-1)
    if flat.size > WIDTH:
        flat, square, odd = _fold(flat)
    else:
        flat, square, odd = _finite(flat, 0)
    values = flat if flat.size <= KEPT_WHOLE else flat.dot(_random_weights()[0][: flat.size])
    return tuple(map(int, array.shape)), epsilon, square**0.5, tuple(values.tolist()), odd


def of_pixels(image):
    # type: (Any) -> list[tuple[str, Any, bool]]
    return [("", of_array(__import__("numpy").asarray(image), PIXEL_EPSILON), False)]


def change(before, after):
    # type: (Any, Any) -> Any
    """The sketch of `after - before`, which needs no copy of either, since sketches are linear."""
    if before is None or after is None or before[0] != after[0]:
        return None
    values = tuple(b - a for a, b in zip(before[3], after[3]))
    return after[0], after[1], measure.length(values), values, after[4]


def _random_weights():
    # type: () -> list[Any]
    if not _weights:
        source = arrays.random_state(0)
        rows = arrays.CHUNK // WIDTH
        _weights.append(source.standard_normal((WIDTH, PROJECTIONS)) / PROJECTIONS**0.5)
        _weights.append(source.uniform(0.5, 1.5, rows) * source.choice([-1, 1], rows))
    return _weights


def _finite(flat, odd):
    # type: (Any, int) -> tuple[Any, float, int]
    """The values as doubles with 0 for what is not finite, their squared norm, and the checksum of the rest."""
    numpy = sys.modules["numpy"]
    flat = flat.astype("float64")
    square = float(numpy.vdot(flat, flat))
    if not square < 1e300:
        with numpy.errstate(all="ignore"):
            codes = (numpy.isnan(flat) + 2 * (flat > 1e140) + 3 * (flat < -1e140)).astype("uint8")
        flat[codes > 0] = 0
        sign = -1 if odd < 0 or (codes == 1).any() else 1
        square, odd = float(flat.dot(flat)), sign * (zlib.crc32(codes.tobytes(), abs(odd)) & 0x7FFFFFFF | 1)
    return flat, square, odd


def _fold(flat):
    # type: (Any) -> tuple[Any, float, int]
    """Add up rows of WIDTH elements, each under its own random weight."""
    numpy = sys.modules["numpy"]
    total, squares, odd = numpy.zeros(WIDTH), 0.0, 0
    for number, start in enumerate(range(0, flat.size, arrays.CHUNK)):
        chunk, square, odd = _finite(flat[start : start + arrays.CHUNK], odd)
        weights = numpy.roll(_random_weights()[1], number) if number else _random_weights()[1]
        rows, rest = divmod(chunk.size, WIDTH)
        total += weights[:rows].dot(chunk[: rows * WIDTH].reshape(rows, WIDTH))
        if rest:
            total[:rest] += weights[rows] * chunk[-rest:]
        squares += square
    return total, squares, odd


def of_inputs(value, path="", depth=0):
    # type: (Any, str, int) -> list[tuple[str, Any, bool]]
    """The tensors among a call's arguments. Other objects may lead to a whole data set."""
    if arrays.is_tensor(value):
        return [(path, of_tensor(value), False)]
    if not isinstance(value, (list, tuple, dict)) or len(value) > KEPT_WHOLE or depth > 2:
        return []
    parts = list(value.items() if isinstance(value, dict) else enumerate(value))
    return [leaf for key, part in parts for leaf in of_inputs(part, "{0}[{1}]".format(path, _text(key)), depth + 1)]


def of_object(value):
    # type: (Any) -> list[tuple[str, Any, bool]]
    """(path, sketch or text, whether it requires grad) of each leaf. A `?` in a path marks an optional leaf."""
    if arrays.is_tensor(value):
        return [("", of_tensor(value), bool(getattr(value, "requires_grad", False)))]
    try:
        return of_structure(value)
    except Exception:  # any class may be in there, and the program must not fail for our sake
        log.note("A {0} could not be read, and was not compared.".format(type(value).__name__))
        return []


def of_structure(value):
    # type: (Any) -> list[tuple[str, Any, bool]]
    numpy = __import__("numpy")
    leaves, rest, checksum = [], [], 0  # type: tuple[list[tuple[str, Any, bool]], list[float], int]
    for path, leaf, tracked in _leaves(value, "", ()):
        if len(leaves) < MOST_LEAVES:
            leaves.append((path, leaf, tracked))
        elif isinstance(leaf, tuple):
            rest.extend(leaf[3])
        else:
            checksum = zlib.crc32(_bytes(path) + _bytes(leaf or ""), checksum) & 0xFFFFFFFF
    if rest or checksum:
        leaves += [("[other numbers]", of_array(numpy.array(rest)), False), ("[other text]", str(checksum), False)]
    return leaves


def _bytes(text):
    # type: (Any) -> bytes
    return text if isinstance(text, bytes) else text.encode("utf-8", "replace")


def _text(value):
    # type: (Any) -> str
    data = _bytes(value if isinstance(value, TEXT) else str(value)).replace(_bytes(SETTINGS["root"] or ""), b"")
    return data if isinstance(data, str) else data.decode("utf-8", "replace")


def _leaves(value, path, above):
    # type: (Any, str, tuple[int, ...]) -> Iterator[tuple[str, Any, bool]]
    numpy = sys.modules["numpy"]
    if arrays.is_tensor(value):
        yield path, of_tensor(value), bool(getattr(value, "requires_grad", False))
    elif isinstance(value, TEXT):
        yield path, _text(value), False
    elif _is_numeric(value):
        array = numpy.asarray(value)
        yield path, of_array(array if array.dtype.kind in "biufc" else array.astype("float64")), False
    elif len(above) < 12 and id(value) not in above:
        for step, part in _parts(value):
            for leaf in _leaves(part, path + step, above + (id(value),)):
                yield leaf


def is_number(value):
    # type: (Any) -> bool
    return isinstance(value, numbers.Real) or (arrays.is_tensor(value) and value.numel() == 1)


def _number(value):
    # type: (Any) -> Any
    return arrays.to_array(value).item() if arrays.is_tensor(value) else value


def _is_numeric(value):
    # type: (Any) -> bool
    numpy = sys.modules["numpy"]
    if isinstance(value, (numpy.ndarray, numpy.generic)):
        return value.dtype.kind in "biufc"
    return isinstance(value, (numbers.Real, complex))


def _parts(value):
    # type: (Any) -> list[tuple[str, Any]]
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, (torch.nn.Module, torch.optim.Optimizer)):
        return [("", value.state_dict())]
    if type(value).__name__ == "PackedSequence":
        return [(".data", value.data)]
    if type(value).__module__.startswith("pandas") and hasattr(value, "to_dict"):
        columns = value.items() if value.ndim == 2 else [("values", value)]
        return [("[{0}]".format(_text(name)), __import__("numpy").asarray(column)) for name, column in columns]
    if isinstance(value, dict):
        return _entries(value)
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=_text)
    elif isinstance(value, sys.modules["numpy"].ndarray):
        value = value.ravel().tolist()
    elif type(value).__name__ in ("range", "xrange", "deque"):
        value = list(value)
    if isinstance(value, (list, tuple)):
        if len(value) > KEPT_WHOLE and all(map(is_number, value)):
            return [("", sys.modules["numpy"].array([_number(item) for item in value]))]
        return [("[{0}]".format(index), item) for index, item in enumerate(value)]
    if callable(value) or isinstance(value, type(sys)):
        return []
    return [(".?" + name, part) for name, part in sorted(getattr(value, "__dict__", {}).items()) if name[:1] != "_"]


def _entries(mapping):
    # type: (dict[Any, Any]) -> list[tuple[str, Any]]
    """Leaves out the bookkeeping that torch lays out differently from release to release."""
    if "last_epoch" in mapping and "base_lrs" in mapping:
        return []
    if set(mapping) == {"state", "param_groups"}:
        keys = [key for group in mapping["param_groups"] for key in group["params"]]
        states = enumerate(mapping["state"].get(key) for key in keys)
        return [("[?state][{0}]".format(STATE_NAMES.get(id(state), index)), state) for index, state in states]
    entries = [("[{0}]".format(_text(_plain_key(key))), part) for key, part in mapping.items()]
    return sorted((entry for entry in entries if not entry[0].endswith("num_batches_tracked]")), key=lambda e: e[0])


def _plain_key(key):
    # type: (Any) -> Any
    return tuple(_text(part) for part in key) if isinstance(key, tuple) else key
