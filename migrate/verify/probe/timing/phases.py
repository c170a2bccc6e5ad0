"""Tell which phase the program is in, from the calls that it makes into torch."""

from __future__ import absolute_import

import functools
import sys

from .. import hooks
from ..settings import SETTINGS
from . import laps
from .clock import cuda_in_use
from .laps import LapState

MYPY = False
if MYPY:
    from typing import Any

OUTSIDE = ("other", "startup")


def install():
    # type: () -> None
    if sys.version_info[0] == 2:
        hooks.wrap(sys.modules["__builtin__"], "__import__", _importing)
    else:
        hooks.wrap(sys.modules["_frozen_importlib"], "_find_and_load", _importing)
    hooks.after_import("torch", _patch_torch)
    hooks.after_import("torch.utils.data", lambda data: hooks.wrap(data.DataLoader, "__iter__", _iterate))
    hooks.after_import("torchvision.transforms", _patch_transforms)
    LapState.on_lap.append(_patch_transfers)


def _patch_torch(torch):
    # type: (Any) -> None
    _mark(torch.nn.Module, "__call__", "forward", lap=True)
    _mark(torch.autograd, "backward", "backward", lap=True)
    _mark(torch.autograd, "grad", "backward")
    _mark(torch.nn.Module, "zero_grad", "optimizer")
    _mark(torch.optim.Optimizer, "zero_grad", "optimizer")
    hooks.wrap(torch.optim.Optimizer, "__init__", _adopt)


def _patch_transforms(transforms):
    # type: (Any) -> None
    for name in ("Compose", "ToTensor"):
        _mark(getattr(transforms, name), "__call__", "data")


def _patch_transfers():
    # type: () -> None
    """Only once there is a device. Without one `.to` does nothing, and timing it would charge the port for that."""
    if cuda_in_use():
        for name in ("cuda", "cpu", "to", "pin_memory"):
            _mark(sys.modules["torch"].Tensor, name, "transfer")


def _mark(owner, name, phase, lap=False):
    # type: (Any, str, str, bool) -> None
    if hasattr(owner, name) and not hasattr(getattr(owner, name), "timed"):
        hooks.wrap(owner, name, functools.partial(_within, phase, lap)).timed = True


def _within(*args, **kwargs):
    # type: (*Any, **Any) -> Any
    """The outermost phase gets the time, except that a closure's passes are not the optimizer's."""
    phase, lap, native = args[:3]
    outer = LapState.phase
    if not (outer in OUTSIDE or (lap and outer == "optimizer" != phase)) or not laps.is_timed():
        return native(*args[3:], **kwargs)
    (laps.begin_lap if lap else laps.switch)(phase)
    try:
        return native(*args[3:], **kwargs)
    finally:
        # A module that trains as it is imported has started up.
        laps.switch("other" if lap and outer == "startup" else outer)
        if lap and phase == "optimizer":
            laps.count_step()


def _importing(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """Torch imports much of itself at first use, which is start-up wherever it happens."""
    outer = LapState.phase
    if outer == "startup" or not laps.is_timed() or (sys.version_info[0] == 2 and args and args[0] in sys.modules):
        return native(*args, **kwargs)
    laps.switch("startup")
    try:
        return native(*args, **kwargs)
    finally:
        laps.switch(outer)


def _adopt(native, optimizer, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    native(optimizer, *args, **kwargs)
    _mark(type(optimizer), "step", "optimizer", lap=True)


def _iterate(native, loader):
    # type: (Any, Any) -> Any
    workers = loader.num_workers
    if SETTINGS["timing"]["lines"] and not _needs_workers(loader):
        loader.num_workers = 0  # the tracer sees only this process
    try:
        batches = _within("data", False, native, loader)
    finally:
        loader.num_workers = workers
    for name in ("__next__", "next"):
        _mark(type(batches), name, "data", lap=True)
    return batches


def _needs_workers(loader):
    # type: (Any) -> bool
    return bool(getattr(loader, "timeout", 0) or getattr(loader, "worker_init_fn", None))
