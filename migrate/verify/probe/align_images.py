"""Give a real old torchvision and Pillow today's pixels, where they moved by one place or by one level."""

from __future__ import absolute_import, division

import sys

from . import align, hooks, sites
from .settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any


def install():
    # type: () -> None
    if not SETTINGS["emulated"]:
        hooks.after_import("torchvision.utils", _patch_utils)
        hooks.after_import("torchvision.transforms.functional", lambda it: hooks.wrap(it, "center_crop", _centre))
        hooks.after_import("PIL.Image", _patch_pillow)


def _patch_utils(utils):
    # type: (Any) -> None
    rounds = 0.5 in getattr(utils.save_image, "__wrapped__", utils.save_image).__code__.co_consts
    if not rounds and align.applies("save-image-rounds"):
        hooks.wrap(utils, "make_grid", _grid)


def _grid(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    grid = native(*args, **kwargs)
    if not sites.within("save_image"):
        return grid
    align.report("save-image-rounds")
    return (grid.mul(255).add(0.5).clamp(0, 255).floor() + 0.5) / 255


def _centre(native, img, output_size):
    # type: (Any, Any, Any) -> Any
    """Today a margin of half a pixel goes to the even side."""
    result = native(img, output_size)
    if not hasattr(result, "getbands") or not align.applies("centre-crop-pads"):
        return result
    margins = [(side - kept) / 2 for side, kept in zip(img.size, result.size)]
    left, top = (int(half) + (int(half) % 2 if half % 1 else 0) for half in margins)
    today = img.crop((left, top, left + result.size[0], top + result.size[1]))
    if min(margins) < 0 or today.tobytes() == result.tobytes():
        return result
    align.report("centre-crop-pads")
    return today


def aligns_gray():
    # type: () -> bool
    """Only inside colour jitter. A conversion that the project asks for is data, and gets a to-do."""
    aligned = align.applies("pillow-gray-rounds") and sites.within("adjust_")
    if aligned:
        align.report("pillow-gray-rounds")
    return aligned


def _patch_pillow(module):
    # type: (Any) -> None
    if module.new("RGB", (1, 1), (0, 1, 0)).convert("L").getpixel((0, 0)) == 0:
        hooks.wrap(module.Image, "convert", _gray)


def _gray(native, image, mode=None, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    result = native(image, mode, *args, **kwargs)
    if (image.mode, mode) == ("RGB", "L") and aligns_gray():
        luma = sys.modules["numpy"].asarray(image).astype("int64").dot([19595, 38470, 7471])
        result.frombytes((luma + 0x8000 >> 16).astype("uint8").tobytes())
    return result
