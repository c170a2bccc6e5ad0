"""Give whole modules the attributes that their classes have gained since they were saved."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.graph import Global, Made, attributes_of, entries_of, walk
from migrate.checkpoints.layers import Layers
from migrate.checkpoints.tensors import scalar_tensor

RECORDED = Path(__file__).with_name("classes.json")
"""Written by tools/record_layers.py."""
_MOVED = {
    "torch.nn.modules.linear._LinearWithBias": "torch.nn.modules.linear.NonDynamicallyQuantizableLinear",
    "torch.nn.modules.loss.NLLLoss2d": "torch.nn.modules.loss.NLLLoss",
}
_PADDINGS = {"_padding_repeated_twice", "_reversed_padding_repeated_twice"}
_HOLDERS = ("_parameters", "_buffers", "_modules")


@cache
def recorded() -> dict[str, dict[str, Any]]:
    return json.loads(RECORDED.read_text("utf-8"))


def is_module(node: Any) -> bool:
    return all(entries_of(attributes_of(node).get(holder)) is not None for holder in _HOLDERS)


def members(module: Made, holder: str) -> dict[Any, Any]:
    """Its `_parameters`, `_buffers` or `_modules`."""
    found = entries_of(attributes_of(module)[holder])
    assert found is not None
    return found


def renew_modules(root: Any, layers: Layers, sequential: bool) -> Iterator[Alteration]:
    """`sequential` says that the file is older than the zip format, which came with `scale-factor-kept`."""
    for node in walk(root):
        if type(node) is Made and node.name in _MOVED:
            yield Alteration("renamed", f"the class {node.name} to {_MOVED[node.name]}")
            node.maker = Global.of(_MOVED[node.name])
        if is_module(node):
            yield from _module(node, _torch_class(node.maker, layers), sequential)
            if node.maker.module.startswith(("torchvision.", "timm.", "transformers.")):
                advice = "nothing is recorded of that class, so it may lack attributes; --state-dict avoids that"
                yield Alteration("unsure", f"{node.name}: {advice}", needed=False)


def _torch_class(kind: Global, layers: Layers) -> str:
    """The class of torch.nn that it is or derives from."""
    return kind.name if kind.module.startswith("torch.nn.") else layers.torch_base(kind.name)


def _module(node: Made, kind: str, sequential: bool) -> Iterator[Alteration]:
    state = attributes_of(node)
    known = recorded().get(kind, {"defaults": {}, "restores": []})
    state.pop("_backend", None)
    if kind.startswith("InstanceNorm") and "track_running_stats" not in state:
        state["track_running_stats"] = bool(state.get("use_running_stats"))
        yield Alteration("added", f"{kind}.track_running_stats")
        if not state["track_running_stats"]:
            members(node, "_buffers").update(running_mean=None, running_var=None)
            yield Alteration("dropped", f"the running statistics of {kind}, which it never used")
    if (
        "running_mean" in (buffers := members(node, "_buffers"))
        and "Norm" in kind
        and "num_batches_tracked" not in buffers
    ):
        buffers["num_batches_tracked"] = buffers["running_mean"] and scalar_tensor(0)
        yield Alteration("added", f"{kind}.num_batches_tracked")
    if kind == "DataParallel" and state.get("device_ids"):
        state["device_ids"] = []
        yield Alteration("dropped", "the GPUs of DataParallel, as its weights are now on the CPU", needed=False)
    if (
        state.get("padding_mode") in ("reflect", "replicate")
        and kind.startswith("Conv")
        and not _PADDINGS & state.keys()
    ):
        state["padding_mode"] = "zeros"
        yield Alteration("changed", f"{kind}.padding_mode, to the zeros that it padded with")
    present = {*state, *(name for holder in _HOLDERS for name in members(node, holder))}
    for name, value in (known["defaults"] | _derived(node, kind, sequential)).items():
        if name not in present:
            state[name] = value
            restored = name in known["restores"] and (name != "recompute_scale_factor" or sequential)
            unread = name == "name" or (name in _PADDINGS and state["padding_mode"] == "zeros")
            yield Alteration("added", f"{kind}.{name}", needed=not (restored or unread))


def _derived(node: Made, kind: str, sequential: bool) -> dict[str, Any]:
    """The attributes whose right value is not the constructor's default."""
    state = attributes_of(node)
    if kind.startswith("Conv") and type(padding := state.get("padding")) is tuple:
        if "_padding_repeated_twice" in state:
            return {"_reversed_padding_repeated_twice": state["_padding_repeated_twice"]}
        total = state.get("padding_mode") == "circular"
        sides = [((size + 1) // 2 * (size > 1), size // 2) if total else (size, size) for size in reversed(padding)]
        return {"_reversed_padding_repeated_twice": [side for pair in sides for side in pair]}
    if kind in ("RNN", "LSTM", "GRU") and "_all_weights" in state:
        names = [name for layer in state["_all_weights"] for name in layer]
        found = {"_flat_weights_names": names, "_flat_weights": [*map(members(node, "_parameters").get, names)]}
        return found | ({"nonlinearity": state["mode"][4:].lower()} if kind == "RNN" else {})
    if kind.endswith("Loss") and "size_average" in state:
        return {"reduction": "none" if not state.get("reduce", True) else "mean" if state["size_average"] else "sum"}
    if kind.startswith("Upsampl"):
        mode = state.get("mode", "bilinear" if "Bilinear" in kind else "nearest")
        recompute = sequential and state.get("scale_factor") is not None
        return {"align_corners": "linear" in mode or None, "recompute_scale_factor": recompute or None}
    if kind == "MultiheadAttention":
        return {"kdim": state["embed_dim"], "vdim": state["embed_dim"]}
    if kind == "TransformerEncoderLayer":
        activation = getattr(state.get("activation"), "name", "relu")
        return {"activation_relu_or_gelu": {"relu": 1, "gelu": 2}.get(activation, 0)}
    if kind == "TransformerEncoder":
        return {"enable_nested_tensor": False}
    return {}
