"""Changes to the arguments that may cure an error, each with a cost: the lower, the likelier."""

from __future__ import absolute_import

import itertools
import re

from . import guesses
from .layers import Mismatch
from .specs import BATCH, WIDTH, code, shape_of, with_shape

MYPY = False
if MYPY:
    from typing import Any, Iterator

    from .specs import Spec

    Slot = tuple[str, str]
    State = dict[Slot, Spec]
    Repairs = Iterator[tuple[float, State]]

SIDES = (28, 32, 64, 224, 128, 256, 84, 42, 96, 48, 299, 16, 8)
_TOO_SMALL = re.compile(r"too small|[kK]ernel size can't be greater|more than 1 (value|spatial)|[pP]adding size")
_NOT_INTEGERS = re.compile(r"\b(Long|int64|long|integer)")


def repairs(state, error):
    # type: (State, BaseException) -> Repairs
    tensors = {slot: spec for slot, spec in state.items() if shape_of(spec) is not None}
    if isinstance(error, Mismatch):
        return itertools.chain(_for_layer(tensors, error), _resized(state, tensors, error.got or (), error.wanted))
    message = str(error).split("\n")[0]
    return itertools.chain(_for_kind(tensors, message), _for_numbers(state, tensors, message), _for_rank(tensors))


def _for_layer(tensors, error):
    # type: (State, Mismatch) -> Repairs
    got, wanted = error.got, error.wanted
    spec = ("integers", wanted, error.limit) if error.form == "integers" else ("floats", wanted)  # type: Spec
    if error.form == "state" and error.limit > 1:
        spec = ("tuple", error.limit, spec)
    for slot, old in tensors.items():
        new = with_shape(old, wanted) if error.form == "floats" and old[0] in ("positive", "tuple") else spec
        yield 0.2 if shape_of(old) == got else 1.0, {slot: new}
        if error.form == "integers":
            yield 0.6, {slot: ("integers", wanted[:1], error.limit)}
    alike = [slot for slot, old in tensors.items() if old[0] == "floats"]
    yield 0.5, dict.fromkeys(alike, spec)
    if got and len(got) == len(wanted) == 2 and got[1] and error.form == "floats":
        # A linear layer after convolutions: the number of features grows with the area of the image.
        for repair in _other_sides(tensors, (wanted[1] / float(got[1])) ** 0.5):
            yield repair


def _other_sides(tensors, factor):
    # type: (State, float | None) -> Repairs
    images = {slot: shape for slot, shape in _shapes(tensors) if len(shape) > 3}
    if not images:
        return
    side = max(shape[-1] for shape in images.values())
    sides = list(SIDES)
    if factor:
        estimate = int(round(side * factor))
        sides = sorted(sides + [estimate, estimate + 1, (estimate + side) // 2], key=lambda new: abs(new - estimate))
    for rank, new in enumerate(sides):
        scaled = {slot: shape[:-2] + tuple(n * new // side for n in shape[-2:]) for slot, shape in images.items()}
        yield 0.3 + 0.15 * rank, {slot: with_shape(tensors[slot], shape) for slot, shape in scaled.items()}


def _shapes(tensors):
    # type: (State) -> list[tuple[Slot, tuple[int, ...]]]
    return [(slot, shape_of(spec) or ()) for slot, spec in sorted(tensors.items())]


def _resized(state, tensors, got, wanted):
    # type: (State, State, Any, Any) -> Repairs
    for old, new in zip(got, wanted) if len(got) == len(wanted) else ():
        if old in (0, new):
            continue
        for cost, change in _substituted(state, tensors, old, new):
            yield cost - 0.2, change
        # The input may have been joined to others, or flattened, on its way to the layer.
        for slot, shape in _shapes(tensors):
            for axis in sorted({len(shape) - 1, 1} & set(range(1, len(shape)))):
                for size in (shape[axis] + new - old, shape[axis] * new // old):
                    yield 0.7, {slot: with_shape(tensors[slot], shape[:axis] + (size,) + shape[axis + 1 :])}


def _substituted(state, tensors, old, new):
    # type: (State, State, int, int) -> Repairs
    everywhere = {}
    for slot, shape in _shapes(tensors):
        if old in shape:
            everywhere[slot] = with_shape(tensors[slot], [new if size == old else size for size in shape])
        for axis in [axis for axis, size in enumerate(shape) if size == old]:
            yield 0.8, {slot: with_shape(tensors[slot], shape[:axis] + (new,) + shape[axis + 1 :])}
    if everywhere:
        yield 0.6, everywhere
    for slot, spec in state.items():
        if spec == code(old):
            yield 1.6, {slot: code(new)}


def _for_numbers(state, tensors, message):
    # type: (State, State, str) -> Repairs
    message = re.sub(r"(dimension|dim|tensor number|argument) #?\d+|\(\d+ dim| at /.*", "", message)
    numbers = sorted({int(text) for text in re.findall(r"(?<![\w.-])\d+(?![\d.])", message.replace("x", " "))} - {0})
    for old, new in itertools.permutations(numbers[:6], 2):
        for cost, change in _substituted(state, tensors, old, new):
            yield cost + 0.3 * (len(numbers) > 2), change
    viewed = re.search(r"(?:shape|size) '\[([-\d, x]+)\]' is invalid", message.replace("  ", " "))
    if viewed:
        sizes = [int(text) for text in re.findall(r"-?\d+", viewed.group(1))]
        for slot, shape in _shapes(tensors):
            wanted = [size if size > 0 else (shape or (BATCH,))[0] for size in sizes]
            yield 0.5, {slot: with_shape(tensors[slot], wanted)}
    if viewed or _TOO_SMALL.search(message) or "ize" in message:
        for cost, change in _other_sides(tensors, 4 if _TOO_SMALL.search(message) else None):
            yield cost + (0 if viewed or _TOO_SMALL.search(message) else 1), change


def _for_kind(tensors, message):
    # type: (State, str) -> Repairs
    for slot, shape in _shapes(tensors):
        kind = tensors[slot][0]
        if kind == "integers" and re.search(r"out of (range|bounds)|n_classes|[iI]nvalid index", message):
            yield 0.4, {slot: ("integers", shape, tensors[slot][2] // 2 or 1)}
        if kind == "floats" and re.search(r"NaN|between 0 and 1", message):
            yield 0.3, {slot: ("positive", shape)}
        if kind == "mask":
            yield 0.8 if _NOT_INTEGERS.search(message) else 3.0, {slot: ("integers", shape, 2)}
            yield 1.5, {slot: ("mask", shape, not tensors[slot][2])}
            yield 0.8 if "Float" in message else 2.0, {slot: ("weights", shape)}
        if kind in ("floats", "integers") and _NOT_INTEGERS.search(message):
            yield 0.6, {slot: ("integers", shape, 2) if kind == "floats" else ("floats", shape)}
        if kind == "floats" and re.search(r"[bB]ool|Byte", message):
            yield 0.6, {slot: ("mask", shape, False)}


def _for_rank(tensors):
    # type: (State) -> Repairs
    """Inputs often have the same shape as each other, or the same leading axes."""
    floats = [slot for slot, spec in tensors.items() if spec[0] == "floats" and slot[0] == "call"]
    for rank, shape in enumerate(guesses.SHAPES if len(floats) > 1 else []):
        yield 0.8 + 0.2 * rank, dict.fromkeys(floats, ("floats", shape))
    for (slot, shape), (_, other) in itertools.permutations(_shapes(tensors), 2):
        for cost, new in (1.0, other), (1.2, other[:-1]), (1.4, other[:2] + other[1:2]), (1.4, other[:1] + shape[1:]):
            yield cost, {slot: with_shape(tensors[slot], new)}
    for slot, shape in _shapes(tensors):
        for new in shape + (WIDTH,), shape[:1] + (1,) + shape[1:], shape[1::-1] + shape[2:]:
            yield 1.8, {slot: with_shape(tensors[slot], new)}
