"""Undo, on the original's side, the changes inside torch that no rewrite can undo."""

from __future__ import absolute_import, division

import inspect
import math
import sys

from . import changes, hooks, log
from .settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

LARGEST_ALIGNED_EPSILON = 1e-6
OLD_ADAM_CODE = "math.sqrt(bias_correction2) / bias_correction1"
LONG_SUM = 128  # terms

ADAM_NOTE = "Adam added its epsilon before the bias correction then; the original was given today's formula."
LARGE_EPSILON_NOTE = "Adam has a large eps, which acted differently then; the original was left with the old formula."
NORM_NOTE = "BatchNorm's weight started at random then; the original was given today's start, at 1."


def _stands_before(change):
    # type: (str) -> bool
    return changes.before(change) if SETTINGS["emulated"] else changes.running_before(change)


def _has_old_epsilon(torch):
    # type: (Any) -> bool
    return changes.running_before("adam-epsilon") and OLD_ADAM_CODE in inspect.getsource(torch.optim.Adam)


class Adam(object):
    old = False  # whether this side's release adds epsilon before the bias correction


def install(torch):
    # type: (Any) -> None
    Adam.old = changes.before("adam-epsilon") if SETTINGS["emulated"] else _has_old_epsilon(torch)
    if Adam.old:
        hooks.wrap(torch.optim.Adam, "step", _adam_step)
        if "step" in vars(getattr(torch.optim, "AdamW", object)):
            hooks.wrap(torch.optim.AdamW, "step", _adam_step)
    if _stands_before("batch-norm-weight-ones"):
        hooks.wrap(torch.nn.modules.batchnorm._BatchNorm, "reset_parameters", _reset_norm)
    if changes.running_before("vectorised-kernels"):
        return
    if changes.running_before("log-softmax-precision"):
        hooks.wrap(torch.Tensor, "log_softmax", _log_softmax)
    if changes.running_before("sum-precision"):
        for owner in (torch, torch.Tensor):
            hooks.wrap(owner, "sum", _sum)
            hooks.wrap(owner, "mean", _sum)


def _sum(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """Add up in double precision. The terms were added one by one, which costs a long sum digits that today's keeps."""
    torch, result = sys.modules["torch"], native(*args, **kwargs)
    if not args or "out" in kwargs or "dtype" in kwargs or torch._C._get_tracing_state():
        return result
    terms = args[0]
    if terms.dtype == result.dtype == torch.float32 and terms.numel() >= LONG_SUM * result.numel() > 0:
        result.data.copy_(native(terms.data.double(), *args[1:], **kwargs))
    return result


def _log_softmax(native, scores, dim, *args, **kwargs):
    # type: (Any, Any, int, *Any, **Any) -> Any
    """Take the maximum off first, as today. It was added to the logarithm, which cost a small loss its digits."""
    if scores.numel() and scores.is_floating_point():
        scores = scores - scores.detach().max(dim, keepdim=True)[0]
    return native(scores, dim, *args, **kwargs)


def keeps_old_epsilon(optimizer, group):
    # type: (Any, dict[str, Any]) -> bool
    is_adam = isinstance(optimizer, sys.modules["torch"].optim.Adam)
    return Adam.old and is_adam and group["eps"] > LARGEST_ALIGNED_EPSILON


def _adam_step(native, optimizer, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    """Either formula becomes the other when its epsilon is scaled by the root of the bias correction."""
    saved = [group["eps"] for group in optimizer.param_groups]
    for group in optimizer.param_groups:
        steps = max([int(optimizer.state.get(parameter, {}).get("step", 0)) for parameter in group["params"]] + [0])
        root = math.sqrt(1 - group["betas"][1] ** (steps + 1))
        large = group["eps"] > LARGEST_ALIGNED_EPSILON
        log.note(LARGE_EPSILON_NOTE if large else ADAM_NOTE)
        if large and SETTINGS["emulated"]:
            group["eps"] /= root
        elif not large and not SETTINGS["emulated"]:
            group["eps"] *= root
    try:
        return native(optimizer, *args, **kwargs)
    finally:
        for group, epsilon in zip(optimizer.param_groups, saved):
            group["eps"] = epsilon


def _reset_norm(native, module):
    # type: (Any, Any) -> None
    if not module.affine:
        native(module)
        return
    log.note(NORM_NOTE)
    module.affine = False  # so that it makes no draw for the weight
    try:
        native(module)
    finally:
        module.affine = True
    module.weight.data.fill_(1)
    if module.bias is not None:
        module.bias.data.zero_()
