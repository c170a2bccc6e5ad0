"""Record how each gradient is clipped: a wrong limit changes nothing until a gradient reaches it."""

from __future__ import absolute_import

import functools

from .. import arrays, hooks, log, sites
from . import sketch
from .identity import ByIdentity

MYPY = False
if MYPY:
    from typing import Any

LIMITS = {
    "clip_grad_norm": "max_norm",
    "clip_grad_norm_": "max_norm",
    "clip_grads_with_norm_": "max_norm",
    "clip_grad_value_": "clip_value",
}
MOST_LIMITS = 20

CLIPPED = ByIdentity()  # by parameter, since the last backward pass: the arguments and the site
_limits = []  # type: list[dict[str, float]]


def install(torch):
    # type: (Any) -> None
    for owner in (torch.nn.utils, torch.nn.utils.clip_grad):
        for name in LIMITS:
            hooks.wrap(owner, name, functools.partial(_clip, name))
    log.at_end_of_part(_forget)


def _forget():
    # type: () -> None
    del _limits[:]


def _clip(name, native, parameters, *args, **kwargs):
    # type: (str, Any, Any, *Any, **Any) -> Any
    tensors = [parameters] if arrays.is_tensor(parameters) else list(parameters)
    given = dict(zip((LIMITS[name], "norm_type" if name.startswith("clip_grad_norm") else ""), args), **kwargs)
    settings = {}  # type: dict[str, float]
    if name.startswith("clip_grad_norm"):
        settings.update(norm_type=2.0, elements=sum(tensor.numel() for tensor in tensors if tensor.requires_grad))
    for key in (LIMITS[name], "norm_type"):
        if sketch.is_number(given.get(key)) or given.get(key) == "inf":
            settings[key] = float(given[key])
    if settings.get(LIMITS[name]) != float("inf"):  # that only measures the norm
        for tensor in tensors:
            CLIPPED.set(tensor, (settings, sites.user_site()))
        if settings not in _limits and len(_limits) < MOST_LIMITS:
            _limits.append(settings)
            log.emit("clip", clip=settings, site=sites.user_site())
    return native(parameters if arrays.is_tensor(parameters) else tensors, *args, **kwargs)
