"""Remember which draw gave a parameter its first values, so that layers built in another order can get the same.

A draw is known again by the order of its last values, which survives scaling, copying and a move to another device.
"""

from __future__ import absolute_import

from .. import arrays, log

MYPY = False
if MYPY:
    from typing import Any

TAIL = 16
FEWEST_ORDERED = 10  # fewer values could be in one order by chance, and are known by themselves
MOST_KEPT = 20000

_draws = {}  # type: dict[Any, Any]


def remember(tensor, draw):
    # type: (Any, Any) -> None
    if not log.State.step and not log.State.muted:
        if len(_draws) >= MOST_KEPT:
            _draws.clear()
        _draws[_mark(tensor)] = draw


def draw_of(tensor):
    # type: (Any) -> Any
    return _draws.get(_mark(tensor))


def _mark(tensor):
    # type: (Any) -> Any
    try:
        tail = arrays.to_array(arrays.bare(tensor).contiguous().view(-1)[-TAIL:]).astype("float32")
    except Exception:  # sparse, empty, or without values
        return object()
    return int(tensor.numel()), (tail.argsort(kind="mergesort") if tail.size >= FEWEST_ORDERED else tail).tobytes()
