"""Layers, schedulers, distributions and copies that behave otherwise now."""

from typing import Any

import torch
from torch import Tensor, distributions, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.optim import lr_scheduler

from ..tensors.spellings import is_integral
from .values import any_input, gives_no_number, tensors
from .watch import Met, Test, always, subjects, watch, watch_class

_MODULE = "torch.nn.modules.module.Module"


def _hides_a_row(call: Met) -> bool:
    masks = (each for each in tensors(call.args[2:], *call.kwargs.values()) if each.numel())
    return any((each.isneginf() if each.is_floating_point() else each != 0).all(-1).any() for each in masks)


if subjects("attention-all-masked"):
    for _layer in (nn.MultiheadAttention, nn.TransformerEncoderLayer):
        watch_class("attention-all-masked", _hides_a_row, _layer, "forward")

watch_class("initial-attention-weights", always, nn.MultiheadAttention)
watch(
    "attention-unused-weight",
    lambda call: any(getattr(each, "_qkv_same_embed_dim", True) is False for each in call.first.modules()),
    f"{_MODULE}.state_dict",
    f"{_MODULE}.load_state_dict",
)


def _keeps_its_count(call: Met) -> bool:
    layer, state, prefix, notes = call.args[:4]
    added = notes.get("version") is None and state.get(f"{prefix}num_batches_tracked") is layer.num_batches_tracked
    return added and bool(layer.num_batches_tracked)


watch_class("load-keeps-batch-count", _keeps_its_count, _BatchNorm, "_load_from_state_dict")


def _carries_more_than_values(call: Met) -> bool:
    tensor = call.first
    return tensor.grad is not None or any(not name.startswith("_") for name in vars(tensor))


if "copy.deepcopy" in subjects("copies-keep-attributes"):
    watch_class("copies-keep-attributes", _carries_more_than_values, Tensor, "__deepcopy__")

for _subject in subjects("cyclic-schedulers-fixed"):
    watch_class("cyclic-schedulers-fixed", always, getattr(lr_scheduler, _subject.removeprefix("S.")))

_GIVEN_EPOCH: dict[str, Test] = {
    "S.MultiStepLR": lambda call: 0 in call.first.milestones or max(call.first.milestones.values()) > 1,
    "S.MultiplicativeLR": lambda call: call.argument(1, "epoch") != call.first._step_count - 1,
}
for _subject in subjects("scheduler-given-epoch"):
    watch(
        "scheduler-given-epoch",
        lambda call, test=_GIVEN_EPOCH[_subject]: call.argument(1, "epoch") is not None and test(call),  # type: ignore[misc]
        f"torch.optim.lr_scheduler.{_subject.removeprefix('S.')}.step",
    )

SATURATED_LOGIT, TINY_CHANCE = 15, 1e-6
_of_integers = any_input(is_integral)
_at_an_end = any_input(lambda it: ((it.abs() < TINY_CHANCE) | (it == 1)).any())
_saturated = any_input(lambda it: (it.abs() > SATURATED_LOGIT).any())


_LIMITS: dict[str, dict[str, Test]] = {
    "Beta": {"__init__": _of_integers},
    "Binomial": {"log_prob": lambda call: _saturated(Met(None, (call.first.logits,), {}))},
    "Dirichlet": {"__init__": _of_integers, "log_prob": lambda call: (call.args[1] == 0).any()},
    "Geometric": {"entropy": lambda call: (call.first.probs < TINY_CHANCE).any()},
    "Gumbel": {"log_prob": lambda call: (call.result.abs() > 1 / TINY_CHANCE).any()},
    "Multinomial": {"__init__": _of_integers},
    "MultivariateNormal": {
        "__init__": lambda call: call.argument(1, "loc").size(-1) != call.first._unbroadcasted_scale_tril.size(-1)
    },
    "Poisson": {"log_prob": lambda call: (call.first.rate == 0).any()},
    "RelaxedBernoulli": {"log_prob": lambda call: _at_an_end(Met(None, call.args[1:], {}))},
    "SigmoidTransform": {"log_abs_det_jacobian": _saturated},
    "StickBreakingTransform": {"log_abs_det_jacobian": _saturated},
    "Uniform": {"__init__": _of_integers},
    "Weibull": {"log_prob": lambda call: (call.first.scale < TINY_CHANCE).any()},
}
for _subject in subjects("distribution-limits"):
    for _method, _test in _LIMITS.get(_name := _subject.removeprefix("D."), {}).items():
        watch_class("distribution-limits", _test, getattr(distributions, _name), _method)


def _diverges_from_certainty(call: Met) -> Any:
    chances = [each.probs for each in call.args if isinstance(each, distributions.Bernoulli)]
    return chances and (gives_no_number(call) or any(((each == 0) | (each == 1)).any() for each in chances))


if "D.Bernoulli" in subjects("distribution-limits"):
    watch(
        "distribution-limits",
        lambda call: torch.is_grad_enabled() and _diverges_from_certainty(call),
        "torch.distributions.kl_divergence",
        "torch.distributions.kl.kl_divergence",
    )
