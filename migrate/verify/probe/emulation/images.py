"""Pillow's old names and defaults."""

from typing import Any

from .facade import moved
from .registry import changed, defaulting, restored
from .release import changed_in, removed_in

PILLOW_7, PILLOW_10 = changed_in("pillow", 7), removed_in("pillow", 10)

moved(
    PILLOW_10,
    {
        "PIL.Image.ANTIALIAS": "PIL.Image:LANCZOS",
        "PIL.Image.LINEAR": "PIL.Image:BILINEAR",
        "PIL.Image.CUBIC": "PIL.Image:BICUBIC",
        "PIL.PILLOW_VERSION": "PIL:__version__",
        "PIL.Image.PILLOW_VERSION": "PIL:__version__",
    },
)
changed(PILLOW_7, "PIL.Image.Image.resize")(defaulting(2, "resample", 0))
changed(PILLOW_7, "PIL.Image.Image.thumbnail")(lambda today, *args, **kwargs: today(*args, reducing_gap=None, **kwargs))


@restored(PILLOW_10, "PIL.ImageFont.ImageFont.getsize", "PIL.ImageFont.FreeTypeFont.getsize")
def _getsize(font: Any, text: str, *args: Any, **kwargs: Any) -> Any:
    return font.getbbox(text, *args, **kwargs)[2:]


@restored(PILLOW_10, "PIL.ImageDraw.ImageDraw.textsize")
def _textsize(draw: Any, text: str, *args: Any, **kwargs: Any) -> Any:
    return draw.textbbox((0, 0), text, *args, **kwargs)[2:]
