"""Torch's version, its removed names, and TorchScript, which cannot compile instrumented code."""

from typing import Any

import torch
from torch import nn

from .. import release
from ..dispatch import of
from ..facade import gone, moved
from ..registry import ALWAYS, ENTRIES, Function, attribute, changed, restored

_VERSION = release.version("torch")
restored(ALWAYS, "torch.__version__", "torch.version.__version__")(
    _VERSION if release.before("version-object") else type(torch.__version__)(_VERSION)
)

gone("six-removed", {"torch._six": None, "torch.nn._VF": "torch._VF"})
gone(
    "deprecated-modules-removed",
    {"torch.onnx.symbolic": "torch.onnx.symbolic_opset9", "torch.distributed.deprecated": "torch.distributed"},
)
gone("tensor-module-private", {"torch.tensor": "torch._tensor"})
if not release.before("variables-merged") and "tensor" in ENTRIES["torch"]:
    ENTRIES["torch"]["tensor"].value = None  # the function hid the module

moved(
    "private-names-moved",
    {
        "torch._six.container_abcs": "collections.abc:",
        "torch._six.inf": "math:inf",
        "torch._six.nan": "math:nan",
        "torch._six.imap": "builtins:map",
        "torch._six.queue": "queue:",
        "torch._six.builtins": "builtins:",
        "torch._six.StringIO": "io:StringIO",
        "torch._six.FileNotFoundError": "builtins:FileNotFoundError",
        "torch._utils._accumulate": "itertools:accumulate",
        "torch.utils.data.dataset._accumulate": "itertools:accumulate",
        "torch.nn.modules.linear._LinearWithBias": "torch.nn.modules.linear:NonDynamicallyQuantizableLinear",
        "torch.nn.modules.normalization._BatchNorm": "torch.nn.modules.batchnorm:_BatchNorm",
        "torch.jit.get_trace_graph": "torch.jit:_get_trace_graph",
        "torch.utils.data.dataloader.pin_memory_batch": "torch.utils.data._utils.pin_memory:pin_memory",
        "torch.utils.data.dataloader._worker_loop": "torch.utils.data._utils.worker:_worker_loop",
        "torch.utils.model_zoo._download_url_to_file": "torch.hub:download_url_to_file",
        "torch.utils.model_zoo.HASH_REGEX": "torch.hub:HASH_REGEX",
        "torch.utils.model_zoo.urlparse": "urllib.parse:urlparse",
        "torch.hub._download_url_to_file": "torch.hub:download_url_to_file",
        "torch.set_deterministic": "torch:use_deterministic_algorithms",
        "torch.is_deterministic": "torch:are_deterministic_algorithms_enabled",
    },
)

_COLLATING = ("torch._six", "torch.utils.data.dataloader", "torch.utils.data._utils.collate")
_ARRAY_TYPES = {"float64": "Double", "float32": "Float", "float16": "Half", "int64": "Long", "int32": "Int"}
_ARRAY_TYPES |= {"int16": "Short", "int8": "Char", "uint8": "Byte"}
restored("six-removed", *(f"{home}.string_classes" for home in _COLLATING))((str, bytes))
restored("six-removed", *(f"{home}.int_classes" for home in _COLLATING), "torch.utils.data.sampler._int_classes")(int)
restored("six-removed", "torch._six.PY2")(False)
restored("six-removed", "torch._six.PY3", "torch._six.PY37")(True)
restored("six-removed", "torch._six.with_metaclass")(lambda meta, *bases: meta("Base", bases, {}))
restored("loader-internals-moved", "torch.utils.data.dataloader._use_shared_memory")(False)
restored(
    "deprecated-modules-removed",
    "torch.utils.data.dataloader._DataLoaderIter",
    "torch.utils.data.dataloader.DataLoaderIter",
)(iter)
restored("loader-internals-moved", "torch.utils.data.dataloader.numpy_type_map")(
    {dtype: getattr(torch, f"{name}Tensor") for dtype, name in _ARRAY_TYPES.items()}
)
restored("loader-internals-moved", "torch.distributions.utils._finfo")(lambda tensor: torch.finfo(tensor.dtype))
restored("tensor-module-private", "torch.autograd.variable.__call__", "torch.tensor.__call__")(torch.tensor)
moved(
    "type-variables-private",
    {
        f"torch.utils.data.{home}.{name}": f"torch.utils.data.dataset:_{name}"
        for home in ("dataset", "dataloader", "sampler", "distributed")
        for name in ("T", "T_co")
    },
)
changed("onnx-exporter-default", "torch.onnx.export")(
    lambda today, *args, **kwargs: today(*args, **{"dynamo": False, **kwargs})
)


@restored(ALWAYS, "torch.jit.script", "torch.jit.script_method")
@restored(
    "weak-script-removed", *(f"torch._jit_internal.weak_{name}" for name in ("module", "script", "script_method"))
)
def _uncompiled(code: Any, *args: Any, **kwargs: Any) -> Any:
    return code


@restored(ALWAYS, "torch.jit.ScriptModule")
class ScriptModule(nn.Module):
    def __init__(self, optimize: bool = True) -> None:
        super().__init__()


restored(ALWAYS, "torch.compile")(lambda model=None, **options: model or _uncompiled)


@changed("profiler-use-cuda", "torch.autograd.profiler.profile")
def _profile(today: Function, *args: Any, use_cuda: bool = False, **kwargs: Any) -> Any:
    return today(*args, **kwargs)


def _unbound(name: str) -> Function:
    """`torch.Tensor.div(a, b)` is `a.div(b)`."""
    return lambda kind: lambda tensor, *args, **kwargs: getattr(of(tensor), name)(*args, **kwargs)


def add_unbound_methods() -> None:
    meta = type(torch.Tensor)
    for name, entry in ENTRIES["torch.Tensor"].items():
        if entry.wrappers or entry.value:
            attribute(ALWAYS, f"{meta.__module__}.{meta.__qualname__}.{name}", _unbound(name))
