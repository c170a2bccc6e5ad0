"""The simulated device on old releases of torch: every request for the GPU is served by the CPU."""

from __future__ import absolute_import

import torch

from .cuda_api import wants_cuda

MYPY = False
if MYPY:
    from typing import Any, Callable

FACTORIES = (
    "tensor as_tensor empty zeros ones full eye arange range linspace logspace rand randn randint randperm "
    "empty_like zeros_like ones_like full_like rand_like randn_like randint_like sparse_coo_tensor tril_indices "
    "triu_indices hann_window hamming_window bartlett_window blackman_window"
)
METHODS = "new new_tensor new_empty new_zeros new_ones new_full"
TYPES = "Float Double Half Long Int Short Char Byte Bool"


def _on_cpu(function):
    # type: (Callable[..., Any]) -> Callable[..., Any]
    def call(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        if wants_cuda(kwargs.get("device")):
            kwargs["device"] = "cpu"
        kwargs.pop("pin_memory", None)
        return function(*args, **kwargs)

    return call


def _to_cpu(to):
    # type: (Callable[..., Any]) -> Callable[..., Any]
    def call(self, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        if args and wants_cuda(args[0]):
            args = ("cpu",) + args[1:]
        return to(self, *args, **kwargs)

    return _on_cpu(call)


def _cpu_type_names(function):
    # type: (Callable[..., Any]) -> Callable[..., Any]
    def call(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        return function(*[arg.replace(".cuda", "") if isinstance(arg, str) else arg for arg in args], **kwargs)

    return call


def _stay(self, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    return self


def _data_parallel(module, inputs, device_ids=None, output_device=None, dim=0, module_kwargs=None):
    # type: (Any, Any, Any, Any, int, Any) -> Any
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


def _wrap(owner, names, wrapper):
    # type: (Any, str, Callable[[Any], Any]) -> None
    for name in names.split():
        if hasattr(owner, name):
            setattr(owner, name, wrapper(getattr(owner, name)))


def install():
    # type: () -> None
    # Before 0.4, tensors and Variables were classes of their own.
    for owner in [torch.Tensor] if hasattr(torch, "device") else [torch._TensorBase, torch.autograd.Variable]:
        owner.cuda = owner.pin_memory = _stay
        _wrap(owner, "to", _to_cpu)
        _wrap(owner, "type", _cpu_type_names)
        _wrap(owner, METHODS, _on_cpu)
    _wrap(torch, FACTORIES, _on_cpu)
    _wrap(torch, "set_default_tensor_type", _cpu_type_names)
    for name in [kind + "Tensor" for kind in TYPES.split()]:
        for cuda, cpu in (torch.cuda, torch), (torch.cuda.sparse, torch.sparse):
            if hasattr(cpu, name):
                setattr(cuda, name, getattr(cpu, name))
    torch.storage._StorageBase.cuda = _stay
    torch.serialization.register_package(
        5, lambda storage: None, lambda storage, location: storage if wants_cuda(location) else None
    )
    torch.nn.parallel.data_parallel = _data_parallel
