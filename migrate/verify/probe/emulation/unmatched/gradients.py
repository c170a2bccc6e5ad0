"""Operations whose gradient is another now. That shows only when a backward pass goes through them."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ..registry import Function, changed
from ..release import meet
from ..tensors.spellings import functionals, operators
from .values import any_input, any_result, gives_no_number, is_maximum_norm, tensors
from .watch import Met, Test, always, subjects, watch, watch_subjects


def on_backward(test: Test = always) -> Test:
    def outer(call: Met) -> Any:
        results = [each for each in tensors(call.result) if each.requires_grad]

        def wait(met: Callable[[], None]) -> None:
            for result in results:
                result.register_hook(lambda gradient: met())

        with torch.no_grad():
            return results and test(call) and wait

    return outer


def watch_gradients(change: str, usual: Test | None, special: dict[str, Test | None]) -> None:
    watch_subjects(change, usual and on_backward(usual), {name: it and on_backward(it) for name, it in special.items()})


def _learns(position: int, name: str) -> Test:
    return lambda call: getattr(call.argument(position, name), "requires_grad", False)


_gets_zero, _gives_zero = any_input(lambda it: (it == 0).any()), any_result(lambda it: (it == 0).any())


def _zero_to_a_learnt_power(call: Met) -> bool:
    return _learns(1, "exponent")(call) and bool((torch.as_tensor(call.first) == 0).any())


def _norm_without_slope(call: Met) -> bool:
    """Below the first power there is none at an element of 0. Over several dimensions there was none at a norm of 0."""
    power = call.argument(1, "p")
    if isinstance(power, int | float) and power < 1:
        return bool((call.first.abs() < 1e-6).any())
    return isinstance(call.argument(2, "dim"), list | tuple) and _gives_zero(call)


watch_gradients(
    "singular-gradients",
    lambda call: (next(tensors(call.result)) == 0).any(),
    {
        "atan2": lambda call: ((call.first == 0) & (call.argument(1, "other") == 0)).any(),
        "norm": _norm_without_slope,
        "normalize": _norm_without_slope,
        "pow": _zero_to_a_learnt_power,
        "sinc": _gets_zero,
        "var_mean": gives_no_number,
        "xlogy": lambda call: (torch.as_tensor(call.first) == 0).any(),
    },
)
if "operator **" in subjects("singular-gradients"):
    watch("singular-gradients", on_backward(_zero_to_a_learnt_power), *operators("pow"))
if "torch.linalg.norm" in subjects("singular-matrices"):
    watch("singular-matrices", on_backward(_gives_zero), "torch.linalg.norm")

watch_gradients(
    "gradients-extended",
    always,
    {
        "binary_cross_entropy": _learns(1, "target"),
        "lerp": _learns(2, "weight"),
        "remainder": _learns(1, "other"),
        "square": None,  # only the method in place, which autograd's own check refuses
    },
)
if "Tensor.square_" in subjects("gradients-extended"):
    watch("gradients-extended", on_backward(), "torch.Tensor.square_")
if "operator %" in subjects("gradients-extended"):
    watch("gradients-extended", on_backward(_learns(1, "other")), *operators("mod", "imod"))


def _has_equal_values(call: Met) -> bool:
    return len(call.first.unique()) < call.first.numel()


def _has_equal_extremes(call: Met) -> bool:
    sizes = call.first.abs()
    return is_maximum_norm(call) and bool((sizes == sizes.max()).sum() > 1)


watch_gradients(
    "norm-tie-gradient",
    lambda call: (call.first == call.argument(1, "other")).any(),
    {
        **dict.fromkeys(("clamp_max", "clamp_min")),  # emulated with `clamp`
        **dict.fromkeys(("norm", "renorm"), _has_equal_extremes),
        **dict.fromkeys(("matrix_norm", "nanquantile", "quantile"), _has_equal_values),
    },
)
watch_gradients("softplus-threshold-gradient", lambda call: call.argument(2, "threshold", 20) < 10, {})


def _has_a_short_vector(call: Met) -> bool:
    dim, least = call.argument(2, "dim", 1), call.argument(3, "eps", 1e-8)
    return any((((norm := it.norm(2, dim)) > 0) & (norm < least)).any() for it in tensors(call.args[:2]))


watch_gradients(
    "rare-kernel-fixes",
    None,
    {
        "cosine_similarity": _has_a_short_vector,
        "hardsigmoid": lambda call: not call.first.is_contiguous() or (call.first.abs() == 3).any(),
        "smooth_l1_loss": lambda call: call.kwargs.get("beta") == 0 and (call.args[0] == call.args[1]).any(),
    },
)
watch(
    "binary-max-tie-gradient",
    on_backward(lambda call: call.argument(6, "swap") and (call.args[0] == call.args[1]).all(-1).any()),
    *functionals("triplet_margin_loss"),
)


def _if_written_before_backward(call: Met) -> Callable[[Callable[[], None]], None]:
    alias, version = call.first.detach(), call.first._version
    return lambda met: call.first.register_hook(lambda gradient: met() if alias._version != version else None)


watch("retained-gradient-follows", _if_written_before_backward, "torch.Tensor.retain_grad")


class _Gradients(tuple[Any, ...]):
    """Most hooks read only the gradients of the outputs."""

    def __getitem__(self, index: Any) -> Any:
        meet("backward-hook-inputs", "Module.register_backward_hook")
        return super().__getitem__(index)

    def __iter__(self) -> Any:
        return iter(self[:])


class _Reader:
    """A class, so that the module can still be pickled."""

    def __init__(self, hook: Function) -> None:
        self.reader = hook  # not `hook`, which torch would copy over its own

    def __call__(self, module: nn.Module, inputs: tuple[Any, ...], outputs: tuple[Tensor, ...]) -> Any:
        other = isinstance(module, nn.Conv1d) or outputs[0].dim() > 2
        return self.reader(module, _Gradients(inputs) if other else inputs, outputs)


@changed("backward-hook-inputs", "torch.nn.modules.module.Module.register_backward_hook")
def _reading(today: Function, module: nn.Module, hook: Function) -> Any:
    return today(module, _Reader(hook) if isinstance(module, nn.Linear | nn.Conv1d) else hook)
