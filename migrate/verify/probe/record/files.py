"""Record what is saved or plotted at the moment it is: the verifier could not read the files of every release."""

from __future__ import absolute_import

import functools
import os
import sys

from .. import hooks, log, sites
from ..settings import SETTINGS
from . import sketch

MYPY = False
if MYPY:
    from typing import Any

PIXEL_EPSILON = 1e-3  # releases round to bytes differently
PLOTS = ("plot", "scatter", "imshow", "matshow", "hist", "bar", "semilogy", "loglog", "fill_between")


def install():
    # type: () -> None
    hooks.after_import("torch", lambda torch: hooks.wrap(torch, "save", _torch_save))
    hooks.after_import("numpy", _patch_numpy)
    hooks.after_import("PIL.Image", lambda image: hooks.wrap(image.Image, "save", _image_save))
    hooks.after_import("matplotlib.pyplot", _patch_plots)
    for name in ("pickle", "cPickle"):
        hooks.after_import(name, lambda pickle: hooks.wrap(pickle, "dump", _pickle_dump))


def _record(target, leaves, suffix=""):
    # type: (Any, Any, str) -> None
    name = target if isinstance(target, sketch.TEXT) else getattr(target, "__fspath__", lambda: None)()  # type: Any
    if name is not None and not name.endswith(suffix):
        name += suffix
    name = name or getattr(target, "name", None)
    path = os.path.relpath(name, SETTINGS["root"]) if isinstance(name, sketch.TEXT) else None
    if not log.State.muted:
        log.emit("saved", path=path, site=sites.user_site(), leaves=leaves)


def _torch_save(native, obj, f, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    native(obj, f, *args, **kwargs)
    # Pickling a tensor saves its storage.
    if sites.calling_module() != "torch.storage":
        _record(f, sketch.of_object(obj))


def _pickle_dump(native, obj, file, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    native(obj, file, *args, **kwargs)
    if not sites.calling_module():
        _record(file, sketch.of_object(obj))


def _patch_numpy(numpy):
    # type: (Any) -> None
    def save(suffix, native, file, *args, **kwargs):
        # type: (str, Any, Any, *Any, **Any) -> None
        native(file, *args, **kwargs)
        if not sites.calling_module():
            value = [list(args), kwargs] if suffix == ".npz" else args[0] if args else kwargs.get("arr")
            _record(file, sketch.of_object(_as_array(value) if suffix == ".npy" else value), suffix)

    for name, suffix in ("save", ".npy"), ("savez", ".npz"), ("savez_compressed", ".npz"):
        hooks.wrap(numpy, name, functools.partial(save, suffix))


def _as_array(value):
    # type: (Any) -> Any
    """So that a list of numbers, a list of 0-dim tensors and an array of them are recorded alike."""
    try:
        array = sys.modules["numpy"].asarray(value)
    except (TypeError, ValueError, RuntimeError):
        return value
    return array if array.dtype.kind in "biufc" else value


def _image_save(native, image, fp, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> None
    native(image, fp, *args, **kwargs)
    if not sites.calling_module().startswith(("matplotlib", "PIL")):
        _record(fp, [("", sketch.of_array(__import__("numpy").asarray(image), PIXEL_EPSILON), False)])


def _patch_plots(pyplot):
    # type: (Any) -> None
    def plot(name, skipped, native, *args, **kwargs):
        # type: (str, int, Any, *Any, **Any) -> Any
        result = native(*args, **kwargs)
        if not sites.calling_module():
            data = [_as_array(value) for value in args[skipped:] if not isinstance(value, sketch.TEXT)]
            log.emit("plot", name="the data of " + name, site=sites.user_site(), leaves=sketch.of_object(data))
        return result

    for name in PLOTS:
        hooks.wrap(pyplot, name, functools.partial(plot, name, 0))
        hooks.wrap(pyplot.Axes, name, functools.partial(plot, name, 1))
