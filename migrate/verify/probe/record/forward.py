"""Record the inputs and outputs of modules, and their parameters at the first call and at the end."""

from __future__ import absolute_import

import sys
import threading

from .. import arrays, hooks, log, sites
from ..pin import origins
from ..settings import SETTINGS
from . import modes, owners, sketch
from .identity import ByIdentity

MYPY = False
if MYPY:
    from typing import Any

DETAILED_CALLS = 3  # of a module in one mode: the calls within it are recorded too, to locate a difference
MOST_DETAILS = 400
CALLS_PER_STEP = 1000  # how --steps ends a loop that never trains
MAGNITUDE = "torch-migrate magnitude"

NAMES = ByIdentity()  # of modules and parameters
INNER_NAMES = ByIdentity()  # the same without their owner's
TRAINED = ByIdentity()  # parameters that an optimizer's step shows
_looked_at = ByIdentity()  # the step at which a module's other parameters were last recorded
_roots = ByIdentity()  # modules called from outside any other: their key, calls by mode, and layers that have modes
_first_seen = ByIdentity()  # the sketch of each buffer of the program's own


class CallState(threading.local):
    inside = False  # a module call, or a backward pass
    details = None  # type: list[Any] | None
    calls = 0
    step = 0


CONTEXT = CallState()


def install(torch):
    # type: (Any) -> None
    hooks.wrap(torch.nn.Module, "__call__", _call)
    log.at_end_of_part(_finish)


def _call(*args, **kwargs):
    # type: (*Any, **Any) -> Any
    native, module, args = args[0], args[1], args[1:]  # not named: the module's keywords may be any
    if log.State.muted or (CONTEXT.inside and CONTEXT.details is None):
        return native(*args, **kwargs)
    if CONTEXT.inside:
        output = native(*args, **kwargs)
        if CONTEXT.details is not None and len(CONTEXT.details) < MOST_DETAILS:
            CONTEXT.details.append(_describe(module, _key(module), output))
        return output
    if not _worth_recording():
        return native(*args, **kwargs)
    key, calls = _meet(module)
    inputs = sketch.of_inputs(args[1] if len(args) == 2 else args[1:]) + sketch.of_inputs(kwargs)
    training = modes.flags(_roots.get(module)[2])
    CONTEXT.inside, CONTEXT.details = True, [] if calls <= DETAILED_CALLS else None
    try:
        output = native(*args, **kwargs)
        details = CONTEXT.details
    finally:
        CONTEXT.inside, CONTEXT.details = False, None
    described = _describe(module, key, output)
    log.emit("call", details=details, inputs=inputs, training=training, **described)
    _note_magnitude(output, described["leaves"])
    _end_idle_loop()
    return output


def _note_magnitude(output, leaves):
    # type: (Any, list[Any]) -> None
    """Leave on the graph a bound on the sum of the output's absolute values, for a loss that adds them up."""
    notes = getattr(getattr(output, "grad_fn", None), "metadata", None) if arrays.is_tensor(output) else None
    if notes is not None and leaves[0][1] is not None:
        notes[MAGNITUDE] = leaves[0][1][2] * output.numel() ** 0.5


def _worth_recording():
    # type: () -> bool
    """Tracing and gradcheck call a module as often as their release sees fit."""
    if sites.calling_module().startswith(("torch.autograd", "torch.jit", "torch.onnx", "torch.fx")):
        return False
    return not getattr(sys.modules["torch"]._C, "_is_tracing", bool)()


def _describe(module, key, output):
    # type: (Any, tuple[str, str], Any) -> dict[str, Any]
    name = NAMES.get(module) or key[0]
    return {"key": key, "name": name, "site": sites.user_site(), "leaves": sketch.of_object(output)}


def _key(module):
    # type: (Any) -> tuple[str, str]
    """What a module has in common with its port: the class, and the size of its parameters or else its reduction."""
    while type(module).__name__.endswith(("DataParallel", "AveragedModel")) and hasattr(module, "module"):
        module = module.module
    size = sum(parameter.numel() for parameter in _parameters(module).values())
    facts = vars(module)
    summed = "sum" if facts.get("size_average") is False else "mean" if "size_average" in facts else ""
    reduction = "none" if facts.get("reduce") is False else summed or str(facts.get("reduction", ""))
    return type(module).__name__, str(size) if size else reduction.replace("elementwise_", "")


def _parameters(module):
    # type: (Any) -> dict[str, Any]
    return {name: value for name, value in module.named_parameters() if "Uninitialized" not in type(value).__name__}


def _meet(module):
    # type: (Any) -> tuple[tuple[str, str], int]
    """The module's key, and how often it has been called in its present mode."""
    if _roots.get(module) is None:
        _roots.set(module, (_key(module), {}, modes.sensitive_layers(module)))
        prefix = NAMES.get(module) or owners.name_of(module) or _key(module)[0]
        NAMES.set(module, prefix)
        for name, part in list(module.named_modules()) + list(_parameters(module).items()):
            if name and NAMES.get(part) is None:
                NAMES.set(part, prefix + "." + name)
                INNER_NAMES.set(part, name)
        _record_state(module, "initial", True)
    key, calls, _ = _roots.get(module)
    calls[module.training] = calls.get(module.training, 0) + 1
    if module.training and calls[True] == 2:
        _record_state(module, "early", False)
    _record_followers(module)
    return key, calls[module.training]


def _record_followers(module):
    # type: (Any) -> None
    """A target net or a moving average may be gone by the end. It is recorded each time that the steps have doubled."""
    step = log.State.step
    if step >= 2 * _looked_at.get(module, 1):
        _looked_at.set(module, step)
        tensors = {name: value for name, value in _parameters(module).items() if not TRAINED.get(value)}
        _emit_state(module, tensors, "step {0}".format(step), {})


def _record_state(module, moment, with_parameters):
    # type: (Any, str, bool) -> None
    tensors = _parameters(module) if with_parameters else {}
    draws = {name: origins.draw_of(tensor) for name, tensor in tensors.items()} if moment == "initial" else {}
    for prefix, part in module.named_modules():
        buffers = [item for item in part._buffers.items() if item[1] is not None and _is_state(part, *item)]
        tensors.update(((prefix + "." + name).lstrip("."), value) for name, value in buffers)
    _emit_state(module, tensors, moment, draws)


def _emit_state(module, tensors, moment, draws):
    # type: (Any, dict[str, Any], str, dict[str, Any]) -> None
    if tensors:
        leaves = [(name, sketch.of_tensor(tensors[name]), False) for name in sorted(tensors)]
        facts = {"key": _roots.get(module)[0], "moment": moment, "name": NAMES.get(module), "site": sites.user_site()}
        log.emit("state", leaves=leaves, draws=draws, **facts)


def _is_state(module, name, buffer):
    # type: (Any, str, Any) -> bool
    """Running statistics, and those of the program's own buffers that it changes: a constant may be respelt."""
    if "BatchNorm" in type(module).__name__ or type(module).__module__.startswith("torch."):
        return name.startswith("running_")
    if _first_seen.get(module) is None:
        _first_seen.set(module, {})
    now = sketch.of_tensor(buffer)
    first = _first_seen.get(module).setdefault(name, now)
    return bool(now and first and now[1] and now[0] == first[0] and now != first)


def _end_idle_loop():
    # type: () -> None
    if SETTINGS["steps"]:
        CONTEXT.calls = CONTEXT.calls + 1 if CONTEXT.step == log.State.step else 1
        CONTEXT.step = log.State.step
        if CONTEXT.calls >= SETTINGS["steps"] * CALLS_PER_STEP:
            log.stop()


def _finish():
    # type: () -> None
    for module, _ in _roots.items():
        _record_state(module, "final", True)
    _roots.clear()
