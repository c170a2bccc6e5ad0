"""Descriptions of arguments, which a search can vary and both sides can turn into the same values.

A spec is `("code", text)`, `("tuple", count, spec)`, `("config",)`, `("omit",)`, `("made", class, arguments)` for an
instance of a class of the project's, or `(maker, shape, ...)` for a tensor, where the maker is a method of
`RecipeValues`. A recipe holds specs as code, such as `floats([3, 8])`.
"""

from __future__ import absolute_import

import argparse

import numpy
import torch

from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any, Callable

    Spec = tuple[Any, ...]

OMIT, CONFIG = ("omit",), ("config",)
MAKERS = ("floats", "positive", "sparse", "integers", "mask", "weights")
# Sizes differ, so that an error message shows which one is meant and a swap of axes is seen.
BATCH, LENGTH, WIDTH, SIDE = 3, 5, 8, 32
MAX_ELEMENTS = 1 << 22


def code(value):
    # type: (object) -> Spec
    return ("code", repr(value))


def frozen(spec):
    # type: (Any) -> Any
    """A spec that came through JSON, as tuples."""
    return tuple(frozen(part) for part in spec) if isinstance(spec, list) else spec


def shape_of(spec):
    # type: (Spec) -> tuple[int, ...] | None
    return shape_of(spec[2]) if spec[0] == "tuple" else spec[1] if spec[0] in MAKERS else None


def with_shape(spec, shape):
    # type: (Spec, Any) -> Spec
    if spec[0] == "tuple":
        return spec[:2] + (with_shape(spec[2], shape),)
    return (spec[0], tuple(shape)) + spec[2:]


def is_sensible(spec):
    # type: (Spec) -> bool
    shape = shape_of(spec) or ()
    return all(size > 0 for size in shape) and numpy.prod(shape, dtype=float) <= MAX_ELEMENTS


def render(spec):
    # type: (Spec) -> str
    if spec[0] == "code":
        return str(spec[1])
    if spec[0] == "tuple":
        return "({})".format(", ".join([render(spec[2])] * spec[1]) + "," * (spec[1] == 1))
    return "{}({})".format(spec[0], ", ".join(repr(part) for part in (list(spec[1]),) + spec[2:]))


class Config(argparse.Namespace):
    """An options object, which also reads as a dict. An empty one among its options is a section, and has them all."""

    def __init__(self, **options):
        # type: (**Any) -> None
        vars(self).update(options)
        plain = {name: value for name, value in options.items() if not isinstance(value, Config)}
        for name in set(options) - set(plain):
            vars(options[name]).update(plain)

    def __len__(self):
        # type: () -> int
        """It stands in for vocabularies too."""
        return WIDTH

    def get(self, name, default=None):
        # type: (str, Any) -> Any
        return vars(self).get(name, default)

    def __getattr__(self, name):
        # type: (str) -> Any
        raise AttributeError("the options have no {!r}".format(str(name)))

    def __getitem__(self, name):
        # type: (str) -> Any
        return getattr(self, name)


class RecipeValues(object):
    """Evaluates a recipe's code. The numbers come from numpy, whose streams no release has changed."""

    def __init__(self, names, seed, mask_type, finish):
        # type: (dict[str, Any], int, str, Callable[[Any], Any]) -> None
        self.random, self.mask_type, self.finish = numpy.random.RandomState(seed), mask_type, finish
        self.names = dict(names, torch=torch, config=Config, longs=self.longs)
        self.names.update((maker, getattr(self, maker)) for maker in MAKERS)

    def __call__(self, text):
        # type: (str) -> Any
        return eval(text, self.names)

    def _tensor(self, values, dtype):
        # type: (Any, str) -> Any
        return self.finish(torch.from_numpy(numpy.array(values, dtype=dtype)))

    def _real(self, values):
        # type: (Any) -> Any
        dtype = "float64" if "Double" in torch.Tensor().type() else "float32"
        if SETTINGS["twin"]:
            # How far this moves the results tells the verifier how much of a difference is rounding.
            values = values * (1 + 2 * numpy.finfo(dtype).eps * numpy.sign(numpy.sin(1e4 * values)))
        return self._tensor(values, dtype)

    def floats(self, shape):
        # type: (list[int]) -> Any
        return self._real(self.random.standard_normal(shape))

    def positive(self, shape):
        # type: (list[int]) -> Any
        return self._real(self.random.uniform(0.1, 0.9, shape))

    def sparse(self, shape):
        # type: (list[int]) -> Any
        dense = self.random.uniform(0.1, 0.9, shape).astype("float32") * self._pattern(shape)
        places = numpy.nonzero(dense)
        indices, values = torch.from_numpy(numpy.array(places)), torch.from_numpy(dense[places])
        make = getattr(torch, "sparse_coo_tensor", torch.sparse.FloatTensor)
        return self.finish(make(indices, values, torch.Size(shape)))

    def integers(self, shape, limit):
        # type: (list[int], int) -> Any
        # Zero is often the padding, and a row of nothing else has no softmax.
        return self._tensor(self.random.randint(min(1, limit - 1), limit, shape) * self._pattern(shape), "int64")

    def longs(self, values):
        # type: (list[int]) -> Any
        """Lengths, which stay on the CPU."""
        return torch.from_numpy(numpy.array(values, dtype="int64"))

    def mask(self, shape, mostly):
        # type: (list[int], bool) -> Any
        return self._tensor(self._pattern(shape) == mostly, self.mask_type)

    def weights(self, shape):
        # type: (list[int]) -> Any
        return self._real(self._pattern(shape))

    def _pattern(self, shape):
        # type: (list[int]) -> Any
        """Mostly true, and always so at the start of each axis."""
        pattern = numpy.array(self.random.uniform(size=shape) > 0.4)
        for axis in range(len(shape)):
            pattern[(slice(None),) * axis + (0,)] = True
        return pattern
