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

NOTES = {
    "adam-epsilon": "Adam added its epsilon before the bias correction then; the original was given today's formula.",
    "batch-norm-weight-ones": "BatchNorm's weight started at random then; the original was given today's start, at 1.",
    "centre-crop-pads": "A centre crop could lie one pixel further on then; the original was given today's.",
    "pillow-gray-rounds": "Colour jitter rounded gray values down then; the original was given today's rounding.",
    "save-image-rounds": "`save_image` cut the fraction off each pixel then; the original was given today's rounding.",
}
LARGE_EPSILON_NOTE = "Adam has a large eps, which acted differently then; the original was left with the old formula."


def applies(change):
    # type: (str) -> bool
    """Whether this side is given today's behaviour. It is not where the port restores the old one."""
    left = [entry.split()[0] for entry in SETTINGS["unaligned"]]
    return bool(SETTINGS["legacy"] and SETTINGS["pin"]) and change not in left


def report(change):
    # type: (str) -> None
    if NOTES[change] not in log.State.notes:
        log.emit("aligned", change=change)
    log.note(NOTES[change])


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
        reset = _reset_norm if applies("batch-norm-weight-ones") else _reset_norm_at_random
        hooks.wrap(torch.nn.modules.batchnorm._BatchNorm, "reset_parameters", reset)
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


def compared_epsilon(optimizer, group):
    # type: (Any, dict[str, Any]) -> Any
    """What the port's `eps` must be at this step. None for a large one, whose effect shows in the updates."""
    if not (Adam.old and isinstance(optimizer, sys.modules["torch"].optim.Adam)):
        return group.get("eps")
    if group["eps"] > LARGEST_ALIGNED_EPSILON:
        return None
    return group["eps"] / (_root(optimizer, group) if "adam-epsilon as a setting" in SETTINGS["unaligned"] else 1)


def _root(optimizer, group):
    # type: (Any, dict[str, Any]) -> float
    """Of the bias correction in the coming step."""
    steps = max([int(optimizer.state.get(parameter, {}).get("step", 0)) for parameter in group["params"]] + [0])
    return math.sqrt(1 - group["betas"][1] ** (steps + 1))


def _adam_step(native, optimizer, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    """Either formula becomes the other when its epsilon is scaled by the root of the bias correction."""
    saved = [group["eps"] for group in optimizer.param_groups]
    for group in optimizer.param_groups:
        large = group["eps"] > LARGEST_ALIGNED_EPSILON
        aligned = not large and applies("adam-epsilon")
        if large:
            log.note(LARGE_EPSILON_NOTE)
        elif aligned:
            report("adam-epsilon")
        if not aligned and SETTINGS["emulated"]:
            group["eps"] /= _root(optimizer, group)
        elif aligned and not SETTINGS["emulated"]:
            group["eps"] *= _root(optimizer, group)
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
    report("batch-norm-weight-ones")
    module.affine = False  # so that it makes no draw for the weight
    try:
        native(module)
    finally:
        module.affine = True
    module.weight.data.fill_(1)
    if module.bias is not None:
        module.bias.data.zero_()


def _reset_norm_at_random(native, module):
    # type: (Any, Any) -> None
    native(module)
    if module.affine and SETTINGS["emulated"]:
        module.weight.data.uniform_()
