"""Move a twin's values by a rounding error, as another release's kernels would, to show what that can change."""

from __future__ import absolute_import

import itertools
import sys

from .. import arrays, hooks

MYPY = False
if MYPY:
    from typing import Any

_turns = itertools.count(1)


def nudged(array):
    # type: (Any) -> Any
    """In place: a third of the values go up by a unit in the last place, and a third go down."""
    if array.dtype.kind == "f":
        flat, unit, turn = array.reshape(-1), sys.modules["numpy"].finfo(array.dtype).eps, next(_turns)
        flat[turn % 3 :: 3] *= 1 + unit
        flat[(turn + 1) % 3 :: 3] *= 1 - unit
    return array


def install(torch):
    # type: (Any) -> None
    hooks.wrap(torch.nn.Module, "__call__", _call)
    hooks.wrap(torch.Tensor, "log_softmax", _log_softmax)


def _log_softmax(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """What gets rounded is the sum under the logarithm, which is near 1 however near 0 the result is."""
    result = native(*args, **kwargs)
    arrays.bare(result).sub_(float(sys.modules["numpy"].finfo(arrays.to_array(result).dtype).eps))
    return result


def _call(*args, **kwargs):
    # type: (*Any, **Any) -> Any
    output = args[0](*args[1:], **kwargs)
    for tensor in output if isinstance(output, (tuple, list)) else [output]:
        if arrays.is_tensor(tensor) and _is_computed(tensor):
            values = arrays.to_array(tensor)
            if values.dtype.kind == "f":
                # Whole numbers are counts, labels or masks, which every release gets exactly.
                arrays.write(
                    tensor, sys.modules["numpy"].where(values == values.round(), values, nudged(values.copy()))
                )
    return output


def _is_computed(tensor):
    # type: (Any) -> bool
    """And plainly laid out, so that it can be written to."""
    bare = arrays.bare(tensor)
    return not isinstance(tensor, sys.modules["torch"].nn.Parameter) and not bare.is_sparse and bare.is_contiguous()
