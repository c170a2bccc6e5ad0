"""Pin dropout masks, those inside the RNN and attention kernels too.

Before 1.0 dropout is written in Python with `bernoulli_`, which gives the masks that these functions give.
"""

from __future__ import absolute_import, division

import functools
import sys

from .. import arrays, changes, hooks
from . import streams
from .tensors import scriptable

MYPY = False
if MYPY:
    from typing import Any

DROPOUTS = ["dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"]
SELU_FLOOR = -1.7580993408473766
RECURRENT = ("lstm", "gru", "rnn_tanh", "rnn_relu")


def install(torch):
    # type: (Any) -> None
    if changes.running_before("dropout-training-default"):
        return
    kernels = torch.nn.functional._VF
    for name in DROPOUTS + [name + "_" for name in DROPOUTS]:
        for owner in (kernels, torch):
            scriptable(hooks.wrap(owner, name, functools.partial(_dropout, name)), name)
    for name in RECURRENT:
        scriptable(hooks.wrap(kernels, name, _recurrent), name)
    table = getattr(torch.nn.modules.rnn, "_rnn_impls", {})
    for mode in table:
        table[mode] = getattr(kernels, mode.lower())
    name = "scaled_dot_product_attention"
    scriptable(hooks.wrap(torch.nn.functional, name, _attention), name)


def _mask(like, shape, p):
    # type: (Any, tuple[int, ...], float) -> Any
    mask = arrays.bare(like).new_empty(shape)
    kept = streams.uniform(streams.TORCH.source("uniform", mask.numel()), mask.numel()) < 1 - p
    arrays.write(mask, kept.astype("uint8"))
    return mask.div_(1 - p)


def _dropout(name, native, input, p, train):
    # type: (str, Any, Any, float, bool) -> Any
    if not (train and 0 < p < 1 and arrays.is_tensor(input) and input.is_floating_point() and input.numel()):
        return native(input, p, train)
    shape = tuple(input.shape)
    if name.startswith("feature"):
        if len(shape) < 2:
            return native(input, p, train)
        shape = shape[:2] + (1,) * (len(shape) - 2)
    mask = _mask(input, shape, p)
    if "alpha" in name:
        # What is dropped goes to SELU's floor; then mean and variance are restored.
        kept = (mask > 0).type_as(mask)
        result = (input * kept + SELU_FLOOR * (1 - kept - p)) / ((1 + p * SELU_FLOOR**2) * (1 - p)) ** 0.5
        return input.copy_(result) if name.endswith("_") else result
    return input.mul_(mask) if name.endswith("_") else input * mask


def _recurrent(native, *args):
    # type: (Any, *Any) -> Any
    """Run the kernel a layer at a time, with our masks in between."""
    torch = sys.modules["torch"]
    packed = isinstance(args[3], (list, tuple))
    hidden, weights, bias, layers, p, train, both_ways = args[1 + packed : 8 + packed]
    if not (train and 0 < p < 1 and layers > 1):
        return native(*args)
    batch_first = not packed and args[8]
    data = args[0].transpose(0, 1) if batch_first else args[0]
    ways, each, states = 1 + both_ways, len(weights) // layers, []
    for layer in range(layers):
        rows = slice(layer * ways, (layer + 1) * ways)
        start = hidden[rows] if arrays.is_tensor(hidden) else [part[rows] for part in hidden]
        options = (start, weights[layer * each : (layer + 1) * each], bias, 1, 0.0, train, both_ways)
        data = data * _mask(data, tuple(data.shape), p) if layer else data
        result = native(data, args[1], *options) if packed else native(data, *(options + (False,)))
        data = result[0]
        states.append(result[1:])
    return (data.transpose(0, 1) if batch_first else data,) + tuple(torch.cat(parts) for parts in zip(*states))


def _attention(native, query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, **kwargs):
    # type: (Any, Any, Any, Any, Any, float, bool, **Any) -> Any
    if not 0 < dropout_p < 1 or kwargs.get("enable_gqa"):
        return native(query, key, value, attn_mask, dropout_p, is_causal, **kwargs)
    # Attending to an identity matrix yields the attention weights.
    length = value.size(-2)
    identity = sys.modules["torch"].eye(length, out=value.new_empty(0)).expand(tuple(value.shape[:-1]) + (length,))
    weights = native(query, key, identity, attn_mask, 0.0, is_causal, **kwargs)
    return (weights * _mask(weights, tuple(weights.shape), dropout_p)).matmul(value)
