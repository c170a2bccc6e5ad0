"""What Pillow draws or computes otherwise now."""

from typing import Any

from ..release import python2
from .watch import Met, always, subjects, watch

_IMAGE = "PIL.Image.Image"


def is_translucent(image: Any) -> bool:
    return getattr(image, "mode", None) in ("RGBA", "LA") and image.getextrema()[-1][0] < 255


def _gives_fractions(call: Met) -> bool:
    function = call.argument(1, "lut")
    return callable(function) and call.first.mode not in ("I", "F") and any(function(level) % 1 for level in range(256))


watch("image-shapes-drawn", always, "PIL.ImageDraw.ImageDraw.ellipse")
watch(
    "image-shapes-drawn",
    lambda call: is_translucent(call.first),
    *(f"{_IMAGE}.{name}" for name in ("resize", "rotate", "transform")),
)

_DETAILS = {
    "Image.fromarray": ("PIL.Image.fromarray", lambda call: call.first.dtype == bool),
    "Image.point": (f"{_IMAGE}.point", _gives_fractions),
    "ImageOps.fit": (
        "PIL.ImageOps.fit",
        lambda call: call.first.width * call.result.height != call.first.height * call.result.width,
    ),
}
if python2():
    watch("pillow-details", lambda call: any(side % 1 == 0.5 for side in call.argument(1, "box")), f"{_IMAGE}.crop")
for _subject in _DETAILS.keys() & subjects("pillow-details"):
    watch("pillow-details", _DETAILS[_subject][1], _DETAILS[_subject][0])
