"""Torchvision's transforms and models that give other results now."""

import math
from typing import Any

import numpy as np
from torch import Tensor, nn
from torchvision import models, transforms

from ..registry import Function, patched
from ..tensors.spellings import is_bytes
from .pictures import is_translucent
from .watch import Met, Test, always, subjects, watch, watch_class

_FUNCTIONAL = "torchvision.transforms.functional"
FLAT_IMAGE = 1e-2
"""The range of values below which the epsilon of normalising shows."""


def _reaches_beyond(call: Met) -> bool:
    image, top, left, height, width = (*call.args, *call.kwargs.values())[:5]
    return (
        isinstance(image, Tensor) and min(top, left, image.size(-2) - top - height, image.size(-1) - left - width) < 0
    )


def _outgrows(call: Met) -> bool:
    return isinstance(call.first, Tensor) and any(map(int.__gt__, call.result.shape[-2:], call.first.shape[-2:]))


def _is_flat(call: Met) -> Any:
    return (
        call.first.numel() // 3 == 1
        or call.kwargs.get("normalize")
        and call.first.max() - call.first.min() < FLAT_IMAGE
    )


watch("affine-shear", lambda call: np.any(call.argument(4, "shear")), f"{_FUNCTIONAL}.affine")
watch("centre-crop-pads", _outgrows, f"{_FUNCTIONAL}.center_crop")
watch("gamma-and-perspective", lambda call: call.argument(1, "gamma") != 1, f"{_FUNCTIONAL}.adjust_gamma")
watch("gamma-and-perspective", always, f"{_FUNCTIONAL}.perspective")
watch(
    "image-shapes-drawn",
    lambda call: is_translucent(call.first),
    *(f"{_FUNCTIONAL}.{name}" for name in ("affine", "resize", "rotate")),
)

_DETAILS: dict[str, tuple[str, Test]] = {
    "T.GaussianBlur": (
        f"{_FUNCTIONAL}.gaussian_blur",
        lambda call: not isinstance(call.first, Tensor) or is_bytes(call.first),
    ),
    "T.RandomRotation": (f"{_FUNCTIONAL}.rotate", _outgrows),
    "T.Resize": (f"{_FUNCTIONAL}.resize", lambda call: is_bytes(call.first) and _is_interpolated(call)),
    "TF.adjust_hue": (f"{_FUNCTIONAL}.adjust_hue", lambda call: is_bytes(call.first) or call.first.mode == "P"),
    "TF.crop": (f"{_FUNCTIONAL}.crop", _reaches_beyond),
    "TF.rotate": (f"{_FUNCTIONAL}.rotate", lambda call: call.first.mode == "RGBA"),
    "torchvision.ops.roi_align": ("torchvision.ops.roi_align", lambda call: 1 in call.first.shape[2:]),
    "torchvision.utils.make_grid": ("torchvision.utils.make_grid", _is_flat),
}


def _is_interpolated(call: Met) -> bool:
    nearest = call.argument(2, "interpolation") in (0, transforms.InterpolationMode.NEAREST)
    return not nearest and call.result.shape != call.first.shape


for _subject in subjects("tensor-transforms-details"):
    watch("tensor-transforms-details", _DETAILS[_subject][1], _DETAILS[_subject][0])


@patched("models-pool-adaptively", "__init__", models.ResNet, models.SqueezeNet)
def _mark_window(today: Function, net: Any, *args: Any, **kwargs: Any) -> None:
    today(net, *args, **kwargs)
    pool, window = (net.avgpool, 7) if isinstance(net, models.ResNet) else (net.classifier[-1], 13)
    pool._era_window = window


watch_class(
    "models-pool-adaptively",
    lambda call: max(call.args[1].shape[-2:]) > getattr(call.first, "_era_window", math.inf),
    nn.AdaptiveAvgPool2d,
    "forward",
)
watch_class("detection-frozen-norm", always, models.detection.backbone_utils.BackboneWithFPN)

_GREW = {
    "models.googlenet": models.GoogLeNet,
    "models.mobilenet_v3_small": models.MobileNetV3,
    "models.shufflenet_v2_x0_5": models.ShuffleNetV2,
}
for _subject in subjects("model-internals"):
    if _kind := _GREW.get(_subject):
        watch(
            "model-internals",
            always,
            *(f"{_kind.__module__}.{_kind.__name__}.{each}" for each in ("modules", "named_modules")),
        )
    else:
        watch_class("model-internals", lambda call: call.first.alpha != 1, models.MNASNet)
