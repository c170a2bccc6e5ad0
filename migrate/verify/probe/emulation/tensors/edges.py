"""What operations and layers did at an edge: on a bound, at a size of one, or with a flag that changed on the way."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.conv import _ConvNd
from torch.optim.swa_utils import AveragedModel

from ..dispatch import OPERATORS
from ..registry import Function, changed, patched
from ..release import before, note, rest_on
from .spellings import argument, both, builds_graph, functionals, operators


@changed("border-gradient", *functionals("grid_sample"))
def _on_the_border(
    today: Function,
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: Any = None,
) -> Tensor:
    """A point on the edge was treated as one just inside it, with zeros beyond the last pixel."""
    if padding_mode != "zeros" and mode == "bilinear" and builds_graph(grid):
        edge = 1 - (0 if align_corners else 1) / grid.new_tensor(input.shape[:1:-1])
        if (grid.abs() == edge).any() and (padding_mode == "border" or align_corners):
            note("A point on the edge of the image had a gradient with this padding then, and has none now")
            outside = grid.detach().sign() * edge if padding_mode == "border" else ((grid - 1) % 4 - 2).abs() - 1
            grid, padding_mode = torch.where(grid.abs() <= edge, grid, outside), "zeros"
    return today(input, grid, mode, padding_mode, align_corners)


@changed("grid-single-row", *functionals("affine_grid"))
def _single_row(today: Function, theta: Tensor, size: Any, align_corners: Any = None) -> Tensor:
    """The only point along a side lay at -1, not in the middle."""
    if not align_corners or 1 not in size[2:]:
        return today(theta, size, align_corners)
    grid = today(theta, [*size[:2], *(max(side, 2) for side in size[2:])], True)
    return grid[(slice(None), *map(slice, size[2:]))]


@patched("batch-norm-buffers-decide", "forward", _BatchNorm)
def _flag_decides(today: Function, layer: Any, input: Tensor) -> Tensor:
    if layer.track_running_stats or layer.running_mean is None:
        return today(layer, input)
    note("With track_running_stats switched off, this layer used the batch's statistics even in evaluation then")
    momentum = 0.0 if before("batch-norm-momentum-kept") else layer.momentum or 0.0
    return F.batch_norm(
        input, layer.running_mean, layer.running_var, layer.weight, layer.bias, True, momentum, layer.eps
    )


@patched("conv-padding-modes", "__init__", _ConvNd)
def _padding_zeros(today: Function, layer: Any, *args: Any, **kwargs: Any) -> None:
    today(layer, *args, **kwargs)
    if layer.padding_mode in ("reflect", "replicate"):
        layer.padding_mode = "zeros"


@changed("zero-weights-nan", *functionals("nll_loss", "cross_entropy"))
def _without_weight(today: Function, input: Tensor, target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Where the weights of the targets added up to 0, the sum was not divided by that."""
    loss, weight = today(input, target, *args, **kwargs), argument(args, kwargs, 0, "weight")
    if weight is None or loss.dim() or target.is_floating_point() or not loss.isnan():
        return loss
    ignored = argument(args, kwargs, 2, "ignore_index", -100)
    if weight[target[target != ignored]].sum() != 0:
        return loss
    note("Every target here has a weight of 0: the loss was 0 then, and is NaN now")
    return today(input, target, weight, ignore_index=ignored, reduction="sum")


def _past_the_margin(position: int, default: float, direction: int) -> Function:
    def wrapper(today: Function, *args: Any, **kwargs: Any) -> Tensor:
        """A term exactly on the margin had a gradient, as it has with the margin one rounding step further."""
        margin = argument(args, kwargs, position, "margin", default)
        margin = margin + direction * max(abs(float(margin)) * 1.2e-7, 1e-30)
        if len(args) > position:
            return today(*args[:position], margin, *args[position + 1 :], **kwargs)
        return today(*args, **kwargs | {"margin": margin})

    return wrapper


for _loss, _margin in (
    ("margin_ranking_loss", (3, 0, 1)),
    ("triplet_margin_loss", (3, 1, 1)),
    ("hinge_embedding_loss", (2, 1, 1)),
    ("cosine_embedding_loss", (3, 0, -1)),
):
    changed("clamp-bound-gradient", *functionals(_loss), since="clamp-one-bound-passes")(_past_the_margin(*_margin))


@changed("poisson-reduction", *functionals("poisson_nll_loss"))
def _always_reduced(today: Function, *args: Any, **kwargs: Any) -> Tensor:
    """A reduction other than the mean gave the sum."""
    return today(*args, **kwargs).sum()


@changed("poisson-stirling-term", *functionals("poisson_nll_loss"))
def _never_full(
    today: Function, input: Tensor, target: Tensor, log_input: bool = True, *args: Any, **kwargs: Any
) -> Any:
    kwargs.pop("full", None)
    return today(input, target, log_input, False, *args[1:], **kwargs)


@patched("attention-output-bias", "__init__", nn.MultiheadAttention, since="attention-output-bias-added")
def _with_output_bias(today: Function, layer: Any, *args: Any, **kwargs: Any) -> None:
    today(layer, *args, **kwargs)
    if layer.out_proj.bias is None:
        rest_on("attention-output-bias-added")
        layer.out_proj.bias = nn.Parameter(torch.empty(layer.embed_dim).uniform_(-1, 1) / layer.embed_dim**0.5)


@patched("averaged-model-buffers", "update_parameters", AveragedModel)
def _own_buffers(today: Function, averaged: Any, model: nn.Module) -> None:
    buffers = [] if averaged.use_buffers else [(each, each.clone()) for each in averaged.module.buffers()]
    today(averaged, model)
    for buffer, values in buffers:
        buffer.copy_(values)


@changed("clamp-crossed-bounds", *both("clamp", "clamp_"))
def _crossed_bounds(today: Function, tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """What lay below `min` became `min`, even where that was above `max`."""
    low, high = argument(args, kwargs, 0, "min"), argument(args, kwargs, 1, "max")
    if not (isinstance(low, int | float) and isinstance(high, int | float) and low > high):
        return today(tensor, *args, **kwargs)
    below = tensor < low
    return today(tensor, *args, **kwargs).masked_fill_(below, low)


changed("remainder-in-place", *operators("imod"), since="variables-merged")(
    lambda today, left, right: OPERATORS["mod"](left, right)
)
changed("power-in-place", *operators("ipow"), since="variables-merged")(
    lambda today, left, right: OPERATORS["pow"](left, right)
)


@changed("hardswish-bound-gradient", *functionals("hardswish"))
def _hardswish(today: Function, input: Tensor, inplace: bool = False) -> Tensor:
    """At -3, the gradient was that of the curve above it."""
    if not builds_graph(input) or not (ties := input == -3).any():
        return today(input, inplace)
    original = input.clone()
    result = torch.where(ties, original * (original + 3) / 6, today(original))
    return input.copy_(result) if inplace else result


@changed("clip-spreads-nan", "torch.nn.utils.clip_grad_norm", "torch.nn.utils.clip_grad_norm_")
def _clip_finite(today: Function, parameters: Any, *args: Any, **kwargs: Any) -> Any:
    """A norm of NaN left the gradients as they were."""
    parameters = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    gradients = [each.grad for each in parameters if each.grad is not None and not each.grad.is_sparse]
    kept = [gradient.clone() for gradient in gradients] if any(each.isnan().any() for each in gradients) else []
    norm = today(parameters, *args, **kwargs)
    for gradient, values in zip(gradients, kept):
        gradient.data.copy_(values)
    return norm


@changed("pre-hook-result", "torch.nn.modules.module.Module.register_forward_pre_hook")
def _result_ignored(today: Function, module: nn.Module, hook: Function) -> Any:
    return today(module, _Silenced(hook))


class _Silenced:
    """A class, so that the module can still be pickled."""

    def __init__(self, hook: Function) -> None:
        self.hook = hook

    def __call__(self, *args: Any) -> None:
        self.hook(*args)


@patched("sequential-renumbers", "__delitem__", nn.Sequential)
def _keeping_names(today: Function, layers: nn.Sequential, index: Any) -> None:
    names = list(layers._modules)[index]
    for name in names if isinstance(index, slice) else [names]:
        delattr(layers, name)
