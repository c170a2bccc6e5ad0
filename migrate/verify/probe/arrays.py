"""Move values between numpy and the tensors of any torch release, unseen by autograd."""

from __future__ import absolute_import, division

import sys

MYPY = False
if MYPY:
    from typing import Any

CHUNK = 1 << 20  # elements handled at a time, so that big tensors cost no second copy


class Private(object):
    building = False


def random_state(seed):
    # type: (int) -> Any
    """A numpy generator of the probe's own. Numpy asks for entropy even so, which must not count as the program's."""
    module = __import__("numpy.random").random
    Private.building = True
    try:
        return module.RandomState(seed)
    finally:
        Private.building = False


def torch_version():
    # type: () -> tuple[int, ...]
    return tuple(int(part) for part in sys.modules["torch"].__version__.split(".")[:2])


def is_tensor(value):
    # type: (Any) -> bool
    torch = sys.modules.get("torch")
    return torch is not None and (torch.is_tensor(value) or isinstance(value, torch.autograd.Variable))


def bare(tensor):
    # type: (Any) -> Any
    """The same storage outside autograd. Before 0.4 a plain tensor is that already."""
    return tensor.data if hasattr(tensor, "requires_grad") else tensor


def to_array(tensor):
    # type: (Any) -> Any
    """Shares memory where it can."""
    tensor = bare(tensor)
    try:
        return tensor.numpy()
    except (RuntimeError, TypeError):
        pass
    if getattr(tensor, "is_quantized", False):
        tensor = tensor.dequantize()
    if tensor.is_sparse or "sparse" in str(getattr(tensor, "layout", "")):
        tensor = tensor.to_dense()
    tensor = tensor.cpu()
    if "bfloat" in str(getattr(tensor, "dtype", "")):
        tensor = tensor.float()
    if hasattr(tensor, "resolve_conj"):
        tensor = tensor.resolve_conj().resolve_neg()
    return tensor.numpy() if tensor.numel() else __import__("numpy").zeros(tuple(tensor.size()))


def write(tensor, array):
    # type: (Any, Any) -> None
    """Overwrite `tensor` with as many values from `array`."""
    if tensor.numel():
        source = sys.modules["torch"].from_numpy(array.reshape(-1))
        bare(tensor).copy_(source.view(tensor.size()))
