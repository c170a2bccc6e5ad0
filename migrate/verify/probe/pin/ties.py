"""Give equal values one order in `sort` and `topk`. Torch promises none, and each release has its own."""

from __future__ import absolute_import

import functools
import sys

from .. import arrays, changes, hooks, log
from .tensors import scriptable

MYPY = False
if MYPY:
    from typing import Any, Callable

NOTE = "Equal values in `sort` or `topk` were ordered by position, as each release breaks ties its own way."
ARGUMENTS = {
    "sort": ("input", "dim", "descending"),
    "argsort": ("input", "dim", "descending"),
    "topk": ("input", "k", "dim", "largest", "sorted"),
}


def install(torch):
    # type: (Any) -> None
    if not changes.running_before("variables-merged"):
        for name in ARGUMENTS:
            scriptable(hooks.wrap(torch, name, functools.partial(_ranked, name)), name)
            hooks.wrap(torch.Tensor, name, functools.partial(_ranked, name))


def _ranked(name, native, *args, **kwargs):
    # type: (str, Callable[..., Any], *Any, **Any) -> Any
    """The indices are overwritten where they lie, so the backward pass follows them too."""
    result = native(*args, **kwargs)
    given = dict(zip(ARGUMENTS[name], args), **kwargs)
    indices = result if name == "argsort" else result[1]
    if given.get("sorted", True) and indices.dim():
        try:
            values, found = arrays.to_array(given["input"]), arrays.to_array(indices)
        except Exception:  # a meta or transformed tensor has no values to order
            return result
        dim = given.get("dim", given.get("axis"))
        dim = -1 if dim is None else dim
        descending = given.get("largest", True) if name == "topk" else given.get("descending", False)
        wanted = _stable_order(values, dim, descending).take(range(found.shape[dim]), dim)
        if (wanted != found).any():
            log.note(NOTE)
            arrays.write(indices, wanted)
    return result


def _stable_order(values, dim, descending):
    # type: (Any, int, bool) -> Any
    """Like torch, numpy takes NaN for the largest."""
    flip = sys.modules["numpy"].flip
    if not descending:
        return values.argsort(dim, kind="mergesort")
    return values.shape[dim] - 1 - flip(flip(values, dim).argsort(dim, kind="mergesort"), dim)
