"""Rename and drop the keys that torch, or the port, has changed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.graph import Unreadable, attributes_of, entries_of, walk
from migrate.checkpoints.layers import Layers
from migrate.checkpoints.modules import is_module, members
from migrate.checkpoints.tensors import is_tensor

_COMPUTED = r"(?!(?:weight|bias|running_|num_batches_)\w*$)[^.]+"
"""The part of a name that the code computes. It is never a tensor of one of torch's layers."""
_PARAMETRIZED = {
    "weight_norm": {"_g": "original0", "_v": "original1"},
    "spectral_norm": {"_orig": "original", "_u": "0._u", "_v": "0._v"},
}


def is_state_dict(node: Any) -> bool:
    entries = entries_of(node)
    return bool(entries) and all(isinstance(key, str) and is_tensor(value) for key, value in (entries or {}).items())


def renew_keys(root: Any, layers: Layers, asked: Mapping[str, str]) -> Iterator[Alteration]:
    """`asked` gives new names for parts of keys, and outranks what the project shows."""
    done = set()
    for node in walk(root):
        if is_module(node):
            for holder in ("_parameters", "_buffers", "_modules"):
                entries = members(node, holder)
                done.add(id(entries))
                yield from _rename(entries, {key: asked.get(key, key.replace(".", "_")) for key in entries})
        elif is_state_dict(node) and (entries := entries_of(node) or {}) and id(entries) not in done:
            done.add(id(entries))
            yield from _state_dict(entries, entries_of(attributes_of(node).get("_metadata")), layers, asked)


def _state_dict(
    entries: dict[str, Any], metadata: dict[str, Any] | None, layers: Layers, asked: Mapping[str, str]
) -> Iterator[Alteration]:
    if metadata is None and not any(key.endswith("num_batches_tracked") for key in entries):
        yield from _old_statistics(entries, layers)
    for old, new in asked.items():
        for each in (entries, metadata or {}):
            renamed = _rename(each, {key: _whole(re.escape(old)).sub(new.replace("\\", r"\\"), key) for key in each})
            yield from (alteration for alteration in renamed if each is entries)
    if any(key.count(".") for key in entries):
        yield from _dotted(entries, metadata or {}, layers)
    for norm, endings in _PARAMETRIZED.items():
        first = next(iter(endings))
        stems = [key.removesuffix(first) for key in entries if key.endswith(first)]
        stems = [stem for stem in stems if all(stem + ending in entries for ending in endings)]
        if stems and layers.is_parametrized(norm):
            new_keys = {
                stem + ending: f"{owner}{dot}parametrizations.{name}.{part}"
                for stem in stems
                for owner, dot, name in [stem.rpartition(".")]
                for ending, part in endings.items()
            }
            # Torch's own weight norm still takes the old keys, unless the code filters them first.
            yield from (each._replace(needed=norm != "weight_norm") for each in _rename(entries, new_keys))


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^.]){pattern}(?![^.])")


def _dotted(entries: dict[str, Any], metadata: Mapping[str, Any], layers: Layers) -> Iterator[Alteration]:
    """`conv.1` may also be the second child of a container called `conv`. Its other keys tell, or its metadata."""
    if not layers.dotted:
        return
    names = sorted(layers.dotted, key=lambda name: -name.count("."))
    pattern = _whole("(?:" + "|".join(re.escape(name).replace(r"\*", _COMPUTED) for name in names) + ")")
    explained = {(key, found.start()) for key in entries for found in pattern.finditer(key)}
    unsure = set()

    def joined(found: re.Match[str]) -> str:
        head = found[0].partition(".")[0]
        container = found.string[: found.start()] + head
        children = [
            key for key in entries if key.startswith(f"{container}.") and key.count(".") > container.count(".") + 1
        ]
        if container in metadata or any((key, found.start()) not in explained for key in children):
            return found[0]
        if layers.has_attribute(head):
            unsure.add(
                f"{found[0]} was taken for one layer's name, but the project also has a `{head}` that may hold layers"
            )
        return found[0].replace(".", "_")

    yield from _rename(entries, {key: pattern.sub(joined, key) for key in entries})
    yield from (Alteration("unsure", doubt, needed=False) for doubt in sorted(unsure))


def _old_statistics(entries: dict[str, Any], layers: Layers) -> Iterator[Alteration]:
    for prefix in [key.removesuffix("running_mean") for key in entries if key.rpartition(".")[2] == "running_mean"]:
        found = layers.is_instance_norm(affine=f"{prefix}weight" in entries)
        if found is None:
            doubt = "running statistics were kept, as the code does not show whether their layer is an instance norm"
            yield Alteration("unsure", doubt, needed=False)
        for key in (f"{prefix}running_mean", f"{prefix}running_var") if found else ():
            entries.pop(key, None)
            yield Alteration("dropped", f"{key}, which an instance norm no longer has")


def _rename(entries: dict[str, Any], new_keys: Mapping[str, str]) -> Iterator[Alteration]:
    before = dict(entries)
    entries.clear()
    for key, value in before.items():
        if (new := new_keys.get(key, key)) in entries:
            raise Unreadable(f"two of its keys would both become {new}")
        entries[new] = value
        if new != key:
            yield Alteration("renamed", f"{key} to {new}")
