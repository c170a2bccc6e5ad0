"""Losses: how they paired elements, saturated and averaged."""

from typing import Any

import torch
from torch import Tensor, nn

from ..registry import Function, changed, restored
from ..release import before, note, rest_on
from .spellings import builds_graph, functionals, only_shapes_differ

_EPSILON = 1e-12


def _reduction(size_average: Any = None, reduce: Any = None, reduction: str = "mean", **_: Any) -> str:
    if size_average is None and reduce is None:
        return reduction.removeprefix("elementwise_")
    return "none" if reduce is not None and not reduce else "mean" if size_average is None or size_average else "sum"


def _reduced(losses: Tensor, reduction: str) -> Tensor:
    return losses if reduction == "none" else losses.sum() if reduction == "sum" else losses.mean()


class _SaturatedEntropy(torch.autograd.Function):
    """Binary cross entropy with the old guards against zero, and no check of the target's range."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor) -> Tensor:
        ctx.save_for_backward(x, y)
        if before("bce-epsilon-added"):
            rest_on("bce-epsilon-added")
        high, low = (
            p + _EPSILON if before("bce-epsilon-added") else p.masked_fill(p == 0, _EPSILON) for p in (x, 1 - x)
        )
        return -(high.log() * y + low.log() * (1 - y))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        x, y = ctx.saved_tensors
        return gradient * (x - y) / ((1 - x + _EPSILON) * (x + _EPSILON)), None


@changed("bce-target-range", *functionals("binary_cross_entropy"))
def _binary_entropy(
    today: Function, input: Tensor, target: Tensor, weight: Any = None, *args: Any, **kwargs: Any
) -> Any:
    if before("bce-shape-checked") and only_shapes_differ(input, target):
        if weight is not None and weight.shape == target.shape:
            weight = weight.reshape(input.shape)
        target = target.reshape(input.shape)
    if not input.numel() or input.shape != target.shape:
        return today(input, target, weight, *args, **kwargs)
    (low, high), (lowest, highest) = input.detach().aminmax(), target.detach().aminmax()
    saturated = before("bce-saturation") and bool(low < 1e-7 or high == 1)
    if low < 0 or high > 1 or not (saturated or lowest < 0 or highest > 1):
        return today(input, target, weight, *args, **kwargs)
    if saturated and (((input == 0) & (target != 0)) | ((input == 1) & (target != 1))).any():
        note("This loss saturates: it was capped at 27.6 then, and is capped at 100 now")
    losses = _SaturatedEntropy.apply(input, target)
    return _reduced(losses if weight is None else losses * weight, _reduction(*args, **kwargs))


@changed("kl-div-targets", *functionals("kl_div"))
def _positive_targets(today: Function, input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Where the target was not positive, the loss was 0 whatever the input."""
    if kwargs.get("log_target") or not ((target < 0).any() or input.isinf().any() or builds_graph(target)):
        return today(input, target, *args, **kwargs)
    return today(torch.where(target > 0, input, 0), torch.where(target > 0, target, 0), *args, **kwargs)


@changed("l1-tie-gradient", *functionals("l1_loss"))
def _no_error(today: Function, input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """An element that equalled its target had the gradient of one above it."""
    loss = today(input, target, *args, **kwargs)
    if not builds_graph(input) or target.requires_grad or not (ties := input == target).any():
        return loss
    note("An element equal to its target had a gradient in this loss then, and has none now")
    return loss + _reduced(torch.where(ties, input - input.detach(), 0), _reduction(*args, **kwargs))


@changed("distance-last-dim", *functionals("triplet_margin_loss"))
def _triplet(today: Function, anchor: Tensor, positive: Tensor, negative: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Distances ran over the second dimension."""
    return today(*(x.movedim(1, -1) if x.dim() > 2 else x for x in (anchor, positive, negative)), *args, **kwargs)


@changed("loss-broadcasts-target", *functionals("mse_loss", "l1_loss", "smooth_l1_loss", "kl_div", "soft_margin_loss"))
def _one_to_one(today: Function, input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Only a target that required a gradient was broadcast."""
    paired = only_shapes_differ(input, target) and not target.requires_grad
    return today(input, target.reshape(input.shape) if paired else target, *args, **kwargs)


@changed("ignored-targets-nan", *functionals("nll_loss", "cross_entropy"))
def _all_ignored(today: Function, input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """The mean over no targets was 0."""
    loss = today(input, target, *args, **kwargs)
    ignored = args[2] if len(args) > 2 else kwargs.get("ignore_index", -100)
    if loss.dim() or not loss.isnan() or not target.numel() or not (target == ignored).all():
        return loss
    return today(input, target, ignore_index=ignored, reduction="sum")


@changed("ranking-loss-ranks", *functionals("margin_ranking_loss"))
def _ranking(
    today: Function, input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, *args: Any, **kwargs: Any
) -> Tensor:
    if not before("ranking-loss-rows"):
        return today(*torch.broadcast_tensors(input1, input2, target), margin, *args, **kwargs)
    rest = (x.reshape(input1.shape) if x.numel() == input1.numel() else x.expand_as(input1) for x in (input2, target))
    total = today(input1, *rest, margin, reduction="sum")
    return total / target.size(0) if _reduction(*args, **kwargs) == "mean" else total


@changed("multilabel-class-mean", *functionals("multilabel_soft_margin_loss"))
def _multilabel(
    today: Function, input: Tensor, target: Tensor, weight: Any = None, *args: Any, **kwargs: Any
) -> Tensor:
    """It did not divide by the number of classes."""
    if (reduction := _reduction(*args, **kwargs)) == "mean":
        return today(input, target, weight)
    return nn.functional.binary_cross_entropy_with_logits(input, target, weight, reduction=reduction)


def _flag(name: str) -> property:
    """`size_average` and `reduce` were read at each call."""

    def flags(loss: Any) -> dict[str, Any]:
        reduction = vars(loss).get("reduction", "mean")
        return {"size_average": reduction != "sum", "reduce": reduction != "none", **vars(loss).get("_era_flags", {})}

    def change(loss: Any, value: Any) -> None:
        vars(loss)["_era_flags"] = {**flags(loss), name: value}
        vars(loss)["reduction"] = _reduction(**flags(loss))

    return property(lambda loss: flags(loss)[name], change)


if before("loss-flags-removed"):
    nn.modules.loss._Loss.size_average = _flag("size_average")
    nn.modules.loss._Loss.reduce = _flag("reduce")

restored("assert-no-grad-removed", "torch.nn.modules.loss._assert_no_grad")(lambda tensor: None)


@restored("loss-helpers-removed", *functionals("_smooth_l1_loss"))
def _smooth_l1(input: Tensor, target: Tensor) -> Tensor:
    return nn.functional.smooth_l1_loss(input, target, reduction="none")


@restored("loss-helpers-removed", *functionals("_pointwise_loss"))
def _pointwise(formula: Function, kernel: Function, input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    given = args[0] if args else kwargs.get("reduction")
    named = {0: "none", 1: "mean", 2: "sum"}[given] if type(given) is int else given
    reduction = _reduction(reduction=named) if isinstance(named, str) else _reduction(*args, **kwargs)
    return _reduced(formula(input, target), reduction)
