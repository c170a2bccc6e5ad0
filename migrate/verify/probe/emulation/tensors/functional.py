"""The functions behind layers. Torch's own layers call them through the same facade as the user's code."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..facade import disguise
from ..registry import Function, changed, defaulting
from ..release import before, meet
from .spellings import argument, functionals

_LINEAR = ("linear", "bilinear", "trilinear")

changed("dropout-training-default", *functionals("dropout", "dropout2d", "dropout3d"))(defaulting(2, "training", False))
changed("grid-corners", *functionals("grid_sample"))(defaulting(4, "align_corners", True))
changed("grid-corners", *functionals("affine_grid"))(defaulting(2, "align_corners", True))
changed("pool-counts-padding", *functionals("avg_pool2d", "avg_pool3d"))(defaulting(5, "count_include_pad", False))
changed("distance-drops-dim", *functionals("pairwise_distance"))(
    lambda today, *args, **kwargs: today(*args[:4], **kwargs).unsqueeze(1)
)


@changed("dropout-returns-input", *functionals("dropout"))
def _new_result(today: Function, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """A dropped weight is set as a module's attribute, where a Parameter would register itself."""
    result = today(input, *args, **kwargs)
    return result.view_as(result) if isinstance(result, nn.Parameter) else result


@changed("unbatched-input", *functionals("dropout3d"))
def _batched(today: Function, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """The first two dimensions were batch and channel at any rank."""
    if input.dim() == 5:
        return today(input, *args, **kwargs)
    return today(input[(..., *[None] * (5 - input.dim()))], *args, **kwargs).view(input.shape)


def _interpolate(
    today: Function,
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Tensor:
    """The scale was taken from the sizes, and in 0.3 the corners were aligned."""
    if before("upsample-corners") and align_corners is None and mode in _LINEAR:
        align_corners = True
    factors = scale_factor if isinstance(scale_factor, list | tuple) else [scale_factor or 1]
    if any(factor % 1 for factor in factors) and not args and kwargs.get("recompute_scale_factor") is None:
        kwargs["recompute_scale_factor"] = True
    return F.interpolate(input, size, scale_factor, mode, align_corners, *args, **kwargs)


changed("scale-factor-kept", *functionals("interpolate", "upsample"))(_interpolate)
changed("scale-factor-kept", *functionals("upsample_nearest"))(_interpolate)


@changed("interpolate-to-one", *functionals("interpolate", "upsample"))
def _to_one_point(today: Function, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """A side that became one point long was sampled at its start, not in its middle."""
    size, mode = argument(args, kwargs, 0, "size"), argument(args, kwargs, 2, "mode", "nearest")
    if size is None or not mode.endswith(("linear", "cubic")):
        return today(input, *args, **kwargs)
    for dim, side in enumerate(size if isinstance(size, list | tuple) else [size] * (input.dim() - 2), 2):
        if side == 1 and dim < input.dim() and input.size(dim) > 1:
            if mode == "bicubic":
                meet("interpolate-to-one", "F.interpolate")
            else:
                input = input.narrow(dim, 0, 1)
    return today(input, *args, **kwargs)


@changed("cosine-epsilon", *functionals("cosine_similarity"), "torch.cosine_similarity")
def _cosine(today: Function, x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """`eps` bounded the product of the norms, and a broadcast operand's norm was its own."""
    norms = x1.norm(2, dim) * x2.norm(2, dim)
    if x1.shape == x2.shape and not (norms < eps).any():
        return today(x1, x2, dim, eps)
    return (x1 * x2).sum(dim) / norms.clamp(min=eps)


def _over_second_dim(today: Function, x1: Tensor, x2: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    if max(x1.dim(), x2.dim()) <= 2:
        return today(x1, x2, *args, **kwargs)
    result = today(*(x.movedim(1, -1) for x in torch.broadcast_tensors(x1, x2)), *args, **kwargs)
    return result.movedim(-1, 1) if result.dim() == max(x1.dim(), x2.dim()) else result


changed("distance-last-dim", *functionals("pairwise_distance"), "torch.pairwise_distance", since="distance-drops-dim")(
    _over_second_dim
)


@changed("embedding-order", *functionals("embedding"))
def _embedding(today: Function, input: Tensor, embedding_matrix: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return today(input, embedding_matrix, kwargs.pop("padding_idx", None), *args, **kwargs)


@changed("instance-norm-one-element", *functionals("instance_norm"))
def _one_element(today: Function, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """A single spatial element was let through. Two equal ones normalise to the same."""
    if input.dim() < 3 or input.shape[2:].numel() != 1:
        return today(input, *args, **kwargs)
    return today(torch.cat([input, input], -1), *args, **kwargs)[..., :1]


@changed("unbatched-input", *functionals("conv1d", "conv2d"))
def _by_weight(today: Function, input: Tensor, weight: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """The weight's rank decided which convolution this was."""
    return getattr(F, f"conv{weight.dim() - 2}d")(input, weight, *args, **kwargs)


_LAYERS = "activation batchnorm conv distance dropout instancenorm loss padding pixelshuffle pooling upsampling"
for _home in _LAYERS.split():
    getattr(nn.modules, _home).F = disguise(F)
