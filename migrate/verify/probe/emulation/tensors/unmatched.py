"""Leave a note where a run meets a change that is not emulated. The sweep's recording names the functions."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import lr_scheduler

from ...settings import SETTINGS
from ..registry import changed, noting, patched
from .spellings import argument, builds_graph, is_integral

Arguments = tuple[Any, ...]
Test = Callable[[Any, Arguments, dict[str, Any]], Any]


def _tensors(*values: Any) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _tensors(*value)
        elif isinstance(value, Tensor) and value.layout == torch.strided:
            yield value


def _any_input(test: Callable[[Tensor], Any]) -> Test:
    return lambda result, args, kwargs: any(map(test, _tensors(args, *kwargs.values())))


def _has_ties(result: Any, args: Arguments, kwargs: dict[str, Any]) -> bool:
    """Whether the value that an index was given for stands more than once."""
    if not isinstance(result, tuple) or not args[0].dim():
        return False
    dim = next((each for each in (kwargs.get("dim"), *args[:0:-1]) if type(each) is int), -1)
    chosen = result[0] if result[0].dim() == args[0].dim() else result[0].unsqueeze(dim)
    return bool(((args[0] == chosen).sum(dim) > 1).any())


def _ties_in_graph(result: Any, args: Arguments, kwargs: dict[str, Any]) -> bool:
    """Between two operands, or at the top of a maximum norm."""
    if not builds_graph(result):
        return False
    first, *others = _tensors(args, *kwargs.values())
    if any(type(each) is float and each == torch.inf for each in (*args, *kwargs.values())):
        return bool((first.abs() == first.abs().max()).sum() > 1)
    return any(other.shape in (first.shape, ()) and (first == other).any() for other in others)


def _at_zero(result: Any, args: Arguments, kwargs: dict[str, Any]) -> bool:
    return any(builds_graph(each) and (each == 0).any() for each in _tensors(result))


def _below_first_power(result: Any, args: Arguments, kwargs: dict[str, Any]) -> bool:
    """Powers and norms have a derivative at 0 from the first power on."""
    power = argument(args, kwargs, 1, "p", kwargs.get("exponent"))
    singular = builds_graph(power) or (isinstance(power, int | float) and power < 1)
    return singular and _at_zero(args[0], args, kwargs)


def _window_in_a_gap(result: Any, args: Arguments, kwargs: dict[str, Any]) -> bool:
    window, stride = argument(args, kwargs, 1, "kernel_size"), argument(args, kwargs, 2, "stride")
    rounds_up = kwargs.get("ceil_mode") or any(each is True for each in args[4:6])
    return bool(rounds_up and stride and (torch.tensor(window) < torch.tensor(stride)).any())


_TESTS: dict[str, Test] = {
    "nan-handling": _any_input(lambda tensor: tensor.isnan().any()),
    "infinity-handling": _any_input(lambda tensor: tensor.isinf().any()),
    "empty-input-handling": _any_input(lambda tensor: not tensor.numel()),
    "integer-kernels": lambda result, args, kwargs: args and is_integral(args[0]),
    "zero-dim-shapes": lambda result, args, kwargs: args and isinstance(args[0], Tensor) and not args[0].dim(),
    "singular-gradients": _at_zero,
    "order-statistic-ties": _has_ties,
    "pool-drops-empty-window": _window_in_a_gap,
    "softplus-threshold-gradient": lambda result, args, kwargs: argument(args, kwargs, 2, "threshold", 20) < 10,
    "gaussian-loss-shape": lambda result, args, kwargs: result.dim(),
    "interpolate-same-size": lambda result, args, kwargs: (
        result.shape == args[0].shape and argument(args, kwargs, 2, "scale_factor") not in (None, 1)
    ),
    "mean-of-no-dims": lambda result, args, kwargs: argument(args, kwargs, 1, "dim") in ((), []),
    "norm-tie-gradient": _ties_in_graph,
    "ctc-empty-target": lambda result, args, kwargs: 0 in argument(args, kwargs, 3, "target_lengths"),
}
"""By change: whether this call, with its result, meets it."""

_CLASSES = {
    "cyclic-schedulers-fixed": (
        lr_scheduler.CyclicLR,
        lr_scheduler.OneCycleLR,
        lr_scheduler.CosineAnnealingWarmRestarts,
    )
}


def watch() -> None:
    for change, test in _TESTS.items():
        for function in SETTINGS["era"]["unmatched"][change]["functions"]:
            power = test is _at_zero and function.endswith((".pow", ".norm", ".normalize"))
            changed(change, function)(noting(change, _below_first_power if power else test))
    for change, kinds in _CLASSES.items():
        patched(change, "__init__", *kinds)(noting(change))
    changed("backward-hook-inputs", "torch.nn.modules.module.Module.register_backward_hook")(
        noting("backward-hook-inputs", lambda result, args, kwargs: isinstance(args[0], nn.Linear | nn.Conv1d))
    )
