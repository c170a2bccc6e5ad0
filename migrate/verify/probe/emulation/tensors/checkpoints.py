"""Files load as they did: any object, from any format, into layers that ask only for what they had then.

What an old layer lacks is taken from today's constructor. None of this is shared with `convert`, which it checks.
"""

import _pickle
import inspect
import pickle
import re
import warnings
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn, optim
from torch.nn.modules.conv import _ConvNd
from torch.nn.modules.instancenorm import _InstanceNorm
from torch.nn.modules.loss import _Loss

from ..registry import Function, changed, patched
from ..release import before

DOTTED: set[str] = set()
"""The names with a dot under which layers were added."""

if before("load-weights-only"):
    vars(nn.modules.linear).setdefault("_LinearWithBias", nn.modules.linear.NonDynamicallyQuantizableLinear)


@changed("load-weights-only", "torch.load")
def _load(today: Function, f: Any, map_location: Any = None, pickle_module: Any = None, **options: Any) -> Any:
    """A file could hold any object. Latin-1 reads what Python 2 wrote, and has no effect on other files."""
    given = pickle_module or pickle
    if not isinstance(given.Unpickler, type) and before("unpickler-subclassed"):
        options = {**getattr(given.Unpickler, "keywords", {}), **options}
        pickle_module = SimpleNamespace(__name__="pickle", Unpickler=_pickle.Unpickler, load=given.load)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", torch.serialization.SourceChangeWarning)
        loaded = today(f, map_location, pickle_module, **{"weights_only": False, "encoding": "latin1", **options})
    if DOTTED:
        _restore_dots(loaded, depth=2)
    return loaded


def _restore_dots(loaded: Any, depth: int) -> None:
    """The user may have put a converted file in the old one's place already."""
    if depth and isinstance(loaded, dict):
        names = {name.replace(".", "_"): name for name in DOTTED}
        for key in list(loaded):
            _restore_dots(value := loaded.pop(key), depth - 1)
            loaded[re.sub(r"[^.]+", lambda part: names.get(part[0], part[0]), key) if type(key) is str else key] = value


@patched("load-weights-only", "__setstate__", nn.Module)
def _complete(today: Function, layer: nn.Module, state: dict[str, Any]) -> None:
    today(layer, state)
    if "_backward_pre_hooks" in state:  # today's torch made it
        return
    kind: Any = next(each for each in type(layer).__mro__ if each.__module__.startswith("torch.nn."))
    if isinstance(layer, _InstanceNorm) and "track_running_stats" not in state and not state.get("use_running_stats"):
        layer._buffers.update(running_mean=None, running_var=None)
    if layer._buffers.get("running_mean") is not None and "Norm" in kind.__name__:
        layer._buffers.setdefault("num_batches_tracked", torch.tensor(0))
    parameters = inspect.signature(kind.__init__).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    for name, value in {**defaults, **_unlike_the_default(layer)}.items():
        if not hasattr(layer, name) and name not in ("device", "dtype", "size_average", "reduce"):
            vars(layer)[name] = value


@patched("load-weights-only", "__setstate__", nn.Upsample, since="scale-factor-kept")
def _scale_as_given(today: Function, layer: nn.Upsample, state: dict[str, Any]) -> None:
    today(layer, {"recompute_scale_factor": None, **state})


def _unlike_the_default(layer: Any) -> dict[str, Any]:
    if isinstance(layer, _ConvNd) and not isinstance(layer.padding, str):
        halved = before("circular-padding") and getattr(layer, "padding_mode", "") == "circular"
        sides = [((each + 1) // 2 * (each > 1), each // 2) if halved else (each, each) for each in layer.padding[::-1]]
        return {"_reversed_padding_repeated_twice": [side for pair in sides for side in pair]}
    if isinstance(layer, nn.RNNBase):
        names = [name for weights in layer._all_weights for name in weights]
        weights = [getattr(layer, name, None) for name in names]
        return {"_flat_weights_names": names, "_flat_weights": weights, "proj_size": 0}
    if isinstance(layer, _Loss) and hasattr(layer, "size_average"):
        return {"reduction": nn._reduction.legacy_get_string(layer.size_average, getattr(layer, "reduce", True), False)}
    if isinstance(layer, nn.Upsample):
        return {"align_corners": "linear" in getattr(layer, "mode", "") or None}
    if isinstance(layer, nn.TransformerEncoderLayer):
        return {"activation_relu_or_gelu": 0}
    return {}


@patched("load-weights-only", "__setstate__", optim.Optimizer)
def _with_defaults(today: Function, optimizer: optim.Optimizer, state: dict[str, Any]) -> None:
    """This also runs for a state dict. Neither had the options that came later."""
    today(optimizer, {"defaults": getattr(optimizer, "defaults", None) or {}, **state})
    if type(optimizer).__module__.startswith("torch.optim."):
        for each in inspect.signature(type(optimizer).__init__).parameters.values():
            for group in optimizer.param_groups if each.default is not each.empty else ():
                group.setdefault(each.name, each.default)


@patched("load-into-expanded", "_load_from_state_dict", nn.Module)
def _last_value_stays(today: Function, layer: nn.Module, state: Any, prefix: str, *args: Any, **kwargs: Any) -> None:
    own = {prefix + name: each for name, each in (*layer._parameters.items(), *layer._buffers.items())}
    strided = {key: each for key, each in own.items() if key in state and type(each) in (torch.Tensor, nn.Parameter)}
    expanded = {key: each.data for key, each in strided.items() if not each.is_sparse and 0 in each.stride()}
    for key, data in expanded.items():
        last = tuple(slice(None if step else -1, None) for step in data.stride())
        own[key].data, state[key] = data[last], state[key][last]
    try:
        today(layer, state, prefix, *args, **kwargs)
    finally:
        for key, data in expanded.items():
            own[key].data = data
