"""The simulated device on current torch: every tensor is followed, through files, threads and autograd too."""

from __future__ import absolute_import

import threading

import torch

from . import generators, tensor_types
from .calls import SimulatedDevice, in_backward
from .cuda_api import wants_cuda
from .places import CPU, CUDA, EITHER, mark, place_of, place_of_storage, tensors_in

MYPY = False
if MYPY:
    from typing import Any, Callable


def install(strict):
    # type: (bool) -> None
    mode = SimulatedDevice(strict)
    mode.__enter__()
    tensor_types.install(mode)
    _follow_threads(strict)
    _follow_autograd()
    _follow_scripts()
    _follow_files()
    _scatter_in_data_parallel()
    _scatter_in_distributed()
    generators.install()


def _follow_threads(strict):
    # type: (bool) -> None
    start = threading.Thread.start

    def start_on_device(thread):
        # type: (Any) -> None
        run = thread.run

        def run_on_device():
            # type: () -> None
            with SimulatedDevice(strict):
                run()

        thread.run = run_on_device
        start(thread)

    threading.Thread.start = start_on_device  # type: ignore[method-assign, assignment]


def _follow_autograd():
    # type: () -> None
    def with_hook_on_device(register):
        # type: (Callable[..., Any]) -> Callable[..., Any]
        return lambda module, hook, *args, **kwargs: register(module, in_backward(hook), *args, **kwargs)

    node = torch.autograd.function.BackwardCFunction
    for name in ("apply", "apply_boxed"):
        if hasattr(node, name):
            setattr(node, name, in_backward(getattr(node, name)))
    for name in ("register_backward_hook", "register_full_backward_hook"):
        setattr(torch.nn.Module, name, with_hook_on_device(getattr(torch.nn.Module, name)))


def _follow_scripts():
    # type: () -> None
    def unseen(call):
        # type: (Callable[..., Any]) -> Callable[..., Any]
        def run(*args, **kwargs):
            # type: (*Any, **Any) -> Any
            result = call(*args, **kwargs)
            if any(place_of(tensor) != CPU for tensor in tensors_in(args)):
                mark([tensor for tensor in tensors_in(result) if place_of(tensor) == CPU], EITHER)
            return result

        return run

    for kind in (torch._C.ScriptFunction, torch._C.ScriptMethod):
        kind.__call__ = unseen(kind.__call__)


def _follow_files():
    # type: () -> None
    def on_device(storage, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        getattr(storage, "_untyped_storage", storage).simulated_place = CUDA
        return storage

    torch.serialization.register_package(
        5,
        lambda storage: CUDA if place_of_storage(storage) == CUDA else None,
        lambda storage, location: on_device(storage) if wants_cuda(location) else None,
    )
    torch.UntypedStorage.cuda = torch.TypedStorage.cuda = on_device


def _scatter(value):
    # type: (Any) -> Any
    if type(value) in (list, tuple):
        return type(value)(_scatter(item) for item in value)
    if type(value) is dict:
        return {key: _scatter(item) for key, item in value.items()}
    return value.cuda() if isinstance(value, torch.Tensor) else value


def _scatter_in_data_parallel():
    # type: () -> None
    """With one GPU, DataParallel moves its module there, and each batch."""
    initialise = torch.nn.DataParallel.__init__

    def wrap(self, module, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> None
        initialise(self, module.cuda(), *args, **kwargs)

    def data_parallel(module, inputs, device_ids=None, output_device=None, dim=0, module_kwargs=None):
        # type: (Any, Any, Any, Any, int, Any) -> Any
        return module(*_scatter(inputs if isinstance(inputs, tuple) else (inputs,)), **_scatter(module_kwargs or {}))

    torch.nn.DataParallel.__init__ = wrap
    torch.nn.DataParallel.forward = lambda self, *args, **kwargs: data_parallel(self.module, args, module_kwargs=kwargs)
    torch.nn.parallel.data_parallel = data_parallel


def _scatter_in_distributed():
    # type: () -> None
    """Given its device, DistributedDataParallel moves each batch there. The rest it does as for a CPU module."""
    parallel = torch.nn.parallel.DistributedDataParallel
    initialise, forward = parallel.__init__, parallel.forward

    def wrap(self, module, device_ids=None, output_device=None, *args, **kwargs):
        # type: (Any, Any, Any, Any, *Any, **Any) -> None
        with torch._C.DisableTorchFunction():
            initialise(self, module, None, None, *args, **kwargs)
        self.scatters = bool(device_ids)

    def scatter_first(self, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        args, kwargs = _scatter((args, kwargs)) if self.scatters else (args, kwargs)
        return forward(self, *args, **kwargs)

    parallel.__init__, parallel.forward = wrap, scatter_first
