"""`Variable`, gradients of another shape, and Functions that are called through an instance."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import unwrap
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function as Operation
from torch.autograd.function import BackwardCFunction

from ... import sites
from ..dispatch import tracked
from ..registry import Function, attribute, changed, patched, renaming, restored
from ..release import before, rest_on
from .kinds import PLAIN, VARIABLE, VOLATILE, keep_marks, kind_of, mark, promote
from .layout import linked
from .spellings import only_shapes_differ


class _VariableType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Tensor) and (kind_of(value) != PLAIN or not before("variables-merged"))


@restored("data-separate", "torch.autograd.Variable", "torch.autograd.variable.Variable")
class Variable(metaclass=_VariableType):
    def __new__(cls, data: Any = None, requires_grad: bool = False, volatile: bool = False, **kwargs: Any) -> Any:
        data = torch.empty(0) if data is None else data
        if not isinstance(data, Tensor):
            raise TypeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        result = keep_marks(data, linked(data.data, data, both_ways=True))
        if before("variables-merged"):
            mark(result, VOLATILE if volatile else VARIABLE)
            requires_grad = requires_grad and data.is_floating_point()
        return result.requires_grad_() if requires_grad else result


Variable.__module__ = "torch.autograd.variable"


def _fitted(gradients: Any, outputs: Any) -> Any:
    if isinstance(gradients, list | tuple):
        return [*map(_fitted, gradients, [outputs] if isinstance(outputs, Tensor) else outputs)]
    outputs = outputs[0] if isinstance(outputs, list | tuple) else outputs
    return gradients.reshape(outputs.shape) if only_shapes_differ(gradients, outputs) else gradients


def _with_gradient(position: int, *keywords: str) -> Function:
    """The gradient's shape was not checked: (1,) did for a scalar."""

    def wrapper(today: Function, *args: Any, **kwargs: Any) -> Any:
        outputs = args[0] if args else kwargs.get("outputs", kwargs.get("tensors"))
        if len(args) > position:
            args = (*args[:position], _fitted(args[position], outputs), *args[position + 1 :])
        fitted = {name: _fitted(kwargs[name], outputs) for name in keywords if name in kwargs}
        return today(*args, **kwargs | fitted)

    return wrapper


changed("gradient-shape-checked", "torch.Tensor.backward", "torch.autograd.backward")(
    _with_gradient(1, "gradient", "grad_tensors")
)
changed("gradient-shape-checked", "torch.autograd.grad")(_with_gradient(2, "grad_outputs"))
changed("backward-keywords", "torch.Tensor.backward", "torch.autograd.backward")(
    renaming(retain_variables="retain_graph", variables="tensors", grad_variables="grad_tensors")
)


def _bare(value: Any) -> Any:
    return value.data if isinstance(value, Tensor) else value


class _ThroughInstance(Operation):
    """Runs the `forward` and `backward` of an old-style Function, which keep their state on the instance."""

    @staticmethod
    def forward(ctx: Any, instance: Any, *inputs: Any) -> Any:
        ctx.instance, given = instance, [*map(_bare, inputs)] if before("function-gets-tensors") else inputs
        vars(instance).update(_era_needs=ctx.needs_input_grad[1:], _era_dirty=(), _era_constant=())
        outputs = instance.forward(*given)
        originals = {id(bare): tensor for bare, tensor in zip(given, inputs)}
        dirty = {id(bare): originals[id(bare)] for bare in instance._era_dirty}
        ctx.mark_dirty(*dirty.values())
        ctx.mark_non_differentiable(*instance._era_constant)
        if isinstance(outputs, tuple):
            return tuple(dirty.get(id(output), output) for output in outputs)
        return dirty.get(id(outputs), outputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        with torch.no_grad():
            results = ctx.instance.backward(*map(_bare, gradients))
        return None, *(results if isinstance(results, tuple) else (results,))


def _storing(name: str, convert: Function = lambda tensor: tensor) -> Function:
    return lambda instance, *tensors: vars(instance).update({name: tuple(map(convert, tensors))})


if before("function-static-only"):
    # A static Function's `ctx` belongs to another class, so these reach only old-style instances.
    Operation.__init__ = lambda self, *args, **kwargs: None
    Operation.__call__ = lambda self, *inputs: tracked("apply", _ThroughInstance.apply)(self, *inputs)
    Operation.save_for_backward = _storing("_era_saved", _bare)
    Operation.mark_dirty = _storing("_era_dirty")
    Operation.mark_non_differentiable = _storing("_era_constant")
    Operation.mark_shared_storage = lambda self, *pairs: None
    Operation.saved_tensors = property(lambda self: vars(self).get("_era_saved", ()))
    Operation.needs_input_grad = property(lambda self: self._era_needs)


@contextmanager
def _as_plain(values: tuple[Any, ...]) -> Iterator[None]:
    kinds = [(value, kind_of(value)) for value in values if isinstance(value, Tensor)]
    for tensor, _ in kinds:
        mark(tensor, PLAIN)
    try:
        yield
    finally:
        for tensor, kind in kinds:
            mark(tensor, kind)


def _given_tensors(function: Function) -> Function:
    @wraps(function)
    def unwrapping(*args: Any) -> Any:
        with _as_plain(args):
            return function(*args)

    return unwrapping


@patched("function-gets-tensors", "__init__", type(Operation))
def _define(today: Function, kind: Any, *args: Any) -> None:
    """In 0.3 a static `forward` got Tensors, and a static `backward` got Variables."""
    today(kind, *args)
    if isinstance(vars(kind).get("forward"), staticmethod) and not kind.__module__.startswith("torch."):
        if sites.user_path(unwrap(kind.forward).__code__.co_filename):
            rest_on("function-gets-tensors")
        kind.forward = staticmethod(_given_tensors(kind.forward))
        backward = kind.backward
        kind.backward = staticmethod(wraps(backward)(lambda ctx, *gradients: backward(ctx, *promote(gradients))))


changed("function-gets-tensors", "torch.autograd.function.once_differentiable")(
    lambda today, function: today(_given_tensors(function))
)

_CONTEXT = f"{BackwardCFunction.__module__}.{BackwardCFunction.__name__}"
attribute("function-gets-tensors", f"{_CONTEXT}.saved_tensors", lambda ctx: tuple(map(_bare, ctx.saved_tensors)))
attribute("function-gets-tensors", f"{_CONTEXT}.saved_variables", lambda ctx: promote(ctx.saved_tensors))
