"""What a watched run of the original saw at one expression."""

from collections.abc import Mapping
from typing import NamedTuple

from fixers.syntax.base import Span


class Observation(NamedTuple):
    """One kind of value, as the original's own era saw it."""

    kind: str
    """`tensor`, `array`, `int`, `float`, `bool`, `str`, `none`, `list`, `tuple`, `dict` or `object`."""
    dtype: str | None = None
    """Of a tensor or array: `float32`, `int64`, `uint8`... A comparison's result is `bool` in every era."""
    shape: tuple[int | None, ...] | None = None
    """None stands for a size that varied. In 0.3 a reduced Variable has shape (1,)."""
    device: str | None = None
    contiguous: bool | None = None
    """Whether the tensor is contiguous when today's torch computes it."""
    variable: bool | None = None
    """In 0.3, whether the tensor was a Variable."""
    zero_dim: bool = False
    """In 0.3, whether this number or (1,) tensor is a 0-dim tensor on today's torch."""
    requires_grad: bool | None = None
    classes: tuple[str, ...] = ()
    """Of an object: the qualified names of its class and bases."""


Observations = Mapping[str, Mapping[Span, frozenset[Observation]]]
"""By path and span. An expression that never ran is absent."""
