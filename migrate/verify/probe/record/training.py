"""Record losses, gradients, optimizer settings and parameter updates.

A gradient is recorded where it is used: at the step of the optimizer that owns its parameter, or else right after the
backward pass. What a backward pass leaves in parameters that are zeroed before their next step does not count.
"""

from __future__ import absolute_import, division

import collections
import threading
import zlib

from .. import align, arrays, hooks, log, sites
from ..settings import SETTINGS
from . import clipping, follow, schedules, sketch
from .forward import CONTEXT, INNER_NAMES, MAGNITUDE, NAMES, TRAINED
from .identity import ByIdentity

MYPY = False
if MYPY:
    from typing import Any

# An error in a step stays in the parameters, so a long run need not record them all.
DETAILED_STEPS = 100
LATER_EVERY = 20
EARLY_STEPS = 10  # gradients are recorded before clipping too, to locate a difference
FRUITLESS_WALKS = 5
BACKWARDS_PER_STEP = 100  # how --steps ends a loop whose optimizer never steps
SETTINGS_COMPARED = ["lr", "momentum", "dampening", "nesterov", "weight_decay", "betas", "alpha", "rho", "eps"]
SETTINGS_COMPARED += ["amsgrad", "centered", "maximize", "lr_decay", "etas", "step_sizes"]

_optimizers = ByIdentity()  # their key, once they have stepped
_built_at = ByIdentity()
_last_seen = ByIdentity()  # the sketch of each parameter as we left it
_fresh = ByIdentity()  # that of its gradient as the backward pass left it
_counts = collections.Counter()  # type: collections.Counter[Any]


class Training(threading.local):
    stepping = False
    closure = False
    backward_site = None  # type: Any


_training = Training()


def install(torch):
    # type: (Any) -> None
    hooks.wrap(torch.autograd, "backward", _backward)
    hooks.wrap(torch.autograd, "grad", _grad)
    hooks.wrap(torch.optim.Optimizer, "__init__", _adopt)
    hooks.wrap(torch.optim.Optimizer, "__setstate__", _restore)
    hooks.wrap(torch.optim.Optimizer, "state_dict", _name_states)
    clipping.install(torch)
    schedules.install(torch)
    log.at_end_of_part(_finish)


def _name_states(native, optimizer):
    # type: (Any, Any) -> Any
    """A saved optimizer lists its parameters in the order in which their layers were built, which must not count."""
    seen = collections.Counter()  # type: collections.Counter[str]
    for parameter in _parameters(optimizer):
        name, state = INNER_NAMES.get(parameter), getattr(optimizer, "state", {}).get(parameter)
        if name and state:
            sketch.STATE_NAMES[id(state)] = name + "'" * seen[name]
            seen[name] += 1
    return native(optimizer)


def _quietly(native, args, kwargs):
    # type: (Any, Any, Any) -> Any
    """Leave out what runs within, such as the forward pass that a checkpoint repeats."""
    saved = CONTEXT.inside, CONTEXT.details
    CONTEXT.inside, CONTEXT.details = True, None
    try:
        return native(*args, **kwargs)
    finally:
        CONTEXT.inside, CONTEXT.details = saved


def _unrecorded():
    # type: () -> bool
    return CONTEXT.inside or log.State.muted or sites.within("gradcheck")


def _grad(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    result = _quietly(native, args, kwargs)
    if not _unrecorded() and not sites.calling_module():
        log.emit("grad", site=sites.user_site(), name="autograd.grad", leaves=sketch.of_object(result))
    return result


def _backward(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if _unrecorded():
        return _quietly(native, args, kwargs)
    roots = _listed(args[0] if args else kwargs.get("tensors", kwargs.get("variables")))
    weights = _listed(args[1] if len(args) > 1 else kwargs.get("grad_tensors", kwargs.get("grad_variables")))
    _end_loop_without_optimizer()
    site = _training.backward_site = sites.user_site()
    loose = _loose_leaves(roots, site)
    result = _quietly(native, args, kwargs)
    log.emit("loss", site=site, name="loss", leaves=_losses(roots, weights), terms=_terms(roots, weights))
    loose = [leaf for leaf in loose if leaf.grad is not None]
    if loose and _detailed("loose"):
        log.emit("loose", site=site, parameters=_take(loose, "loose"))
    _note_fresh_gradients()
    _counts["backward"] += 1
    if not _counts["optimizers"]:
        log.State.step = _counts["backward"]
    return result


def _note_fresh_gradients():
    # type: () -> None
    _fresh.clear()
    clipping.CLIPPED.clear()
    for optimizer, _ in _optimizers.items() if _counts["backward"] < EARLY_STEPS else ():
        for parameter in _parameters(optimizer):
            if parameter.grad is not None:
                _fresh.set(parameter, sketch.of_tensor(parameter.grad))


def _listed(value):
    # type: (Any) -> list[Any]
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _losses(roots, weights):
    # type: (list[Any], list[Any]) -> list[tuple[str, Any, bool]]
    """`x.backward(minus_one)` and `(-x).backward()` have the same loss."""
    leaves = []
    for index, (root, weight) in enumerate(zip(roots, weights + [None] * len(roots))):
        if arrays.is_tensor(root):
            value = arrays.bare(root)
            if arrays.is_tensor(weight) and weight.numel() == value.numel():
                value = (value.contiguous().view(-1) * arrays.bare(weight).contiguous().view(-1).type_as(value)).sum(0)
            leaves.append(("[{0}]".format(index) if index else "", sketch.of_tensor(value), False))
    return leaves


def _terms(roots, weights):
    # type: (list[Any], list[Any]) -> float
    """The magnitude of what the loss adds up, if it is the plain sum of a module's output, which may cancel out."""
    node = getattr(roots[0], "grad_fn", None) if len(roots) == 1 and weights[0] is None else None
    if node is None or not type(node).__name__.startswith("SumBackward"):
        return 0.0
    return float(getattr(node.next_functions[0][0], "metadata", {}).get(MAGNITUDE, 0.0))


def _end_loop_without_optimizer():
    # type: () -> None
    allowed = (SETTINGS["steps"] or 0) * (BACKWARDS_PER_STEP if _counts["optimizers"] else 1)
    if allowed and not _counts["steps"] and _counts["backward"] >= allowed:
        log.stop()


def _loose_leaves(roots, site):
    # type: (list[Any], Any) -> list[Any]
    """The leaves of the graph whose gradients no optimizer's step will show."""
    if _counts["fruitless", site] >= FRUITLESS_WALKS:
        return []
    owners = [] if _training.closure else _optimizers.items()
    owned = {id(parameter) for optimizer, _ in owners for parameter in _parameters(optimizer)}
    waiting = [getattr(root, "grad_fn", None) for root in roots]
    seen, leaves = {}, []  # type: tuple[dict[int, Any], list[Any]]
    while waiting:
        node = waiting.pop()
        if node is not None and id(node) not in seen:
            seen[id(node)] = node  # held, or its id would be used again
            leaf = getattr(node, "variable", None)
            if arrays.is_tensor(leaf) and id(leaf) not in owned:
                leaves.append(leaf)
            waiting.extend(edge[0] for edge in node.next_functions)
    _counts["fruitless", site] += not leaves
    return leaves


def _parameters(optimizer):
    # type: (Any) -> list[Any]
    return [parameter for group in getattr(optimizer, "param_groups", ()) for parameter in group["params"]]


def _detailed(channel):
    # type: (str) -> bool
    number = _counts["channel", channel]
    _counts["channel", channel] += 1
    return follow.ACTIVE or number < DETAILED_STEPS or number % LATER_EVERY == 0


def _take(tensors, channel, with_gradients=True):
    # type: (list[Any], str | None, bool) -> list[dict[str, Any]]
    """Describe parameters, and only then re-align them."""
    items = []
    for tensor in tensors:
        value = sketch.of_tensor(tensor)
        gradient = sketch.of_tensor(tensor.grad) if with_gradients and tensor.grad is not None else None
        moved = sketch.change(_last_seen.get(tensor), value)
        items.append({"name": NAMES.get(tensor), "value": value, "gradient": gradient, "moved": moved})
        _last_seen.set(tensor, value)
    if channel and follow.ACTIVE:
        for tensor in follow.exchange(channel, tensors, items, with_gradients):
            _last_seen.set(tensor, sketch.of_tensor(tensor))
    return items


def _adopt(native, optimizer, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    native(optimizer, *args, **kwargs)
    if _optimizers.get(optimizer) is None:
        _optimizers.set(optimizer, "")
        _built_at.set(optimizer, sites.user_site())
        _counts["optimizers"] += 1
    if not getattr(type(optimizer).step, "recorded", False):
        hooks.wrap(type(optimizer), "step", _step).recorded = True


def _restore(native, optimizer, state):
    # type: (Any, Any, dict[str, Any]) -> None
    """A ported wrapper gets its hooks this way. Its original is no optimizer to us, so the inner one counts on both."""
    if "param_groups" in state:
        _adopt(native, optimizer, state)
    else:
        native(optimizer, state)


def _key(optimizer):
    # type: (Any) -> str
    """What an optimizer has in common with its port, in whatever order they are built."""
    if not _optimizers.get(optimizer):
        sizes = sorted(int(parameter.numel()) for parameter in _parameters(optimizer) if parameter.requires_grad)
        checksum = zlib.crc32(str(sizes).encode("ascii")) & 0xFFFFFFFF
        _optimizers.set(optimizer, "{0:x}-{1}".format(checksum, _counts["alike", checksum]))
        _counts["alike", checksum] += 1
    return str(_optimizers.get(optimizer))


def _step(native, optimizer, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> Any
    if _training.stepping or log.State.muted:
        return native(optimizer, *args, **kwargs)
    key, settings = _key(optimizer), _settings(optimizer)
    closure = callable(args[0] if args else kwargs.get("closure"))
    tensors = _parameters(optimizer) if _detailed(key) else []
    items = _take(tensors, key, not closure) if tensors else []
    schedules.note_step(optimizer, key)
    before = [_last_seen.get(tensor) for tensor in tensors]
    _training.stepping, _training.closure = True, closure
    try:
        result = native(optimizer, *args, **kwargs)
    finally:
        _training.stepping = _training.closure = False
    groups = {id(tensor): number for number, group in enumerate(optimizer.param_groups) for tensor in group["params"]}
    for tensor, item, value in zip(tensors, items, before):
        TRAINED.set(tensor, True)
        item["group"] = groups.get(id(tensor), 0)
        _last_seen.set(tensor, sketch.of_tensor(tensor))
        item["update"] = sketch.change(value, _last_seen.get(tensor))
        item["fresh"] = _fresh.get(tensor)
        item["clip"], item["clip_site"] = clipping.CLIPPED.get(tensor, (None, None))
    places = {"site": sites.user_site(), "backward": _training.backward_site, "built": _built_at.get(optimizer)}
    log.emit("step", key=key, name=type(optimizer).__name__, settings=settings, parameters=items, **places)
    _counts["steps"] += 1
    log.State.step = _counts["steps"]
    if log.State.step == SETTINGS["steps"]:
        log.stop()
    return result


def _settings(optimizer):
    # type: (Any) -> list[dict[str, float]]
    groups = []
    for group in optimizer.param_groups:
        numeric = {}  # type: dict[str, Any]
        for name in SETTINGS_COMPARED:
            value = group.get(name)
            if isinstance(value, (list, tuple)):
                numeric.update(("{0}[{1}]".format(name, index), part) for index, part in enumerate(value))
            else:
                numeric[name] = align.compared_epsilon(optimizer, group) if name == "eps" else value
        groups.append({name: float(value) for name, value in numeric.items() if sketch.is_number(value)})
    return groups


def _finish():
    # type: () -> None
    """An optimizer that never stepped has kept its gradients from us."""
    for optimizer, key in _optimizers.items():
        tensors = [tensor for tensor in _parameters(optimizer) if tensor.grad is not None]
        if tensors and not key:
            log.emit("loose", site=_training.backward_site, parameters=_take(tensors, None))
    for fields in schedules.take():
        log.emit("schedule", **fields)
    _optimizers.clear()
    _counts.clear()
