"""Take the weights alone out of a checkpoint."""

from collections.abc import Iterator
from typing import Any

from migrate.checkpoints.alterations import Alteration
from migrate.checkpoints.graph import Unreadable, attributes_of, entries_of, ordered, walk
from migrate.checkpoints.keys import is_state_dict
from migrate.checkpoints.modules import is_module, members
from migrate.checkpoints.tensors import is_tensor, without_parameter

_DEEPEST = 100


def weights_of(root: Any, flat: bool) -> tuple[Any, list[Alteration]]:
    """One state dict. Where the file holds several, a dict of them by their places in it, unless it must be `flat`."""
    dropped: list[str] = []
    found = dict(_models(root, "", dropped, set()))
    if not found:
        raise Unreadable("it holds no module and no state dict")
    alterations = [Alteration("dropped", f"{place}, which holds no weights") for place in dropped]
    if len(found) == 1:
        [(place, state)] = found.items()
        return state, alterations + [Alteration("moved", f"the weights in {place}, to the top")] * bool(place)
    if flat:
        return {
            f"{place}.{key}": it for place, state in found.items() for key, it in _entries(state).items()
        }, alterations
    return found, alterations


def _entries(state: Any) -> dict[Any, Any]:
    return entries_of(state) or {}


def _models(node: Any, place: str, dropped: list[str], seen: set[int]) -> Iterator[tuple[str, Any]]:
    if is_module(node):
        yield place, ordered(dict(_state(node, "", 0)))
    elif is_state_dict(node):
        state = ordered({key: without_parameter(value) for key, value in _entries(node).items()})
        state.state = {"_metadata": metadata} if (metadata := attributes_of(node).get("_metadata")) else None
        yield place, state
    elif id(node) not in seen and len(seen) < _DEEPEST and _has_weights(node):
        seen.add(id(node))
        for key, part in _entries(node).items() or enumerate(node):
            yield from _models(part, f"{place}.{key}".removeprefix("."), dropped, seen)
    else:
        dropped.append(place)


def _has_weights(node: Any) -> bool:
    """An optimizer's state is full of dicts of tensors too."""
    container = isinstance(node, list | tuple) or _entries(node) and "param_groups" not in _entries(node)
    return bool(container) and any(is_module(part) or is_state_dict(part) for part in walk(node))


def _state(module: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > _DEEPEST:
        raise Unreadable("one of its modules holds itself")
    transient = attributes_of(module).get("_non_persistent_buffers_set")
    left_out = transient.args[0] if transient and transient.args else ()
    for holder in ("_parameters", "_buffers"):
        for name, value in members(module, holder).items():
            if is_tensor(value) and name not in left_out:
                yield prefix + name, without_parameter(value)
    for name, child in members(module, "_modules").items():
        if is_module(child):
            yield from _state(child, f"{prefix}{name}.", depth + 1)
        elif child is not None:
            raise Unreadable(f"its layer {prefix}{name} saves itself in a form of its own")
