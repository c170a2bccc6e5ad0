"""Pillow's old names and defaults."""

from typing import Any

from .facade import moved
from .registry import changed, defaulting, restored

moved(
    "pillow-constants-removed",
    {
        "PIL.Image.ANTIALIAS": "PIL.Image:LANCZOS",
        "PIL.Image.LINEAR": "PIL.Image:BILINEAR",
        "PIL.Image.CUBIC": "PIL.Image:BICUBIC",
        "PIL.PILLOW_VERSION": "PIL:__version__",
        "PIL.Image.PILLOW_VERSION": "PIL:__version__",
    },
)
changed("pillow-resize-bicubic", "PIL.Image.Image.resize")(defaulting(2, "resample", 0))
changed("pillow-resize-bicubic", "PIL.Image.Image.thumbnail")(
    lambda today, *args, **kwargs: today(*args, reducing_gap=None, **kwargs)
)


@restored("pillow-text-size-removed", "PIL.ImageFont.ImageFont.getsize", "PIL.ImageFont.FreeTypeFont.getsize")
def _getsize(font: Any, text: str, *args: Any, **kwargs: Any) -> Any:
    return font.getbbox(text, *args, **kwargs)[2:]


@restored("pillow-text-size-removed", "PIL.ImageDraw.ImageDraw.textsize")
def _textsize(draw: Any, text: str, *args: Any, **kwargs: Any) -> Any:
    return draw.textbbox((0, 0), text, *args, **kwargs)[2:]
