from collections.abc import Iterator

from fixers.bases.keywords import KeywordRule
from fixers.context import Context
from fixers.findings import Proposal, fixed
from fixers.rewrites.arguments import name_arguments
from fixers.syntax import nodes as n

_WARPS = ("RandomRotation", "RandomAffine", "functional.rotate", "functional.affine")
_SAVE_IMAGE, _SQUEEZENET = "torchvision.utils.save_image", "torchvision.models.SqueezeNet"
_GRID = ("nrow", "padding", "normalize", "value_range", "scale_each", "pad_value")


class VisionKeywords(KeywordRule):
    """Use today's arguments for torchvision's functions.

    `resample`, `fillcolor`, `range` and others were renamed. The third argument of `save_image` was `nrow`, and is
    now the file's format.
    """

    name = "vision-keywords"
    before = "turn = transforms.RandomAffine(10, fillcolor=128)"
    after = "turn = transforms.RandomAffine(10, fill=128)"
    keywords = {
        **{f"torchvision.transforms.{name}": {"resample": "interpolation", "fillcolor": "fill"} for name in _WARPS},
        **{
            f"torchvision.transforms.functional.{name}": {"i": "top", "j": "left", "h": "height", "w": "width"}
            for name in ("crop", "resized_crop")
        },
        "torchvision.utils.make_grid": {"range": "value_range"},
        _SAVE_IMAGE: {"range": "value_range", "filename": "fp"},
        "torchvision.datasets.folder.make_dataset": {"dir": "directory"},
        _SQUEEZENET: {},
        "torchvision.models.squeezenet.SqueezeNet": {},
    }

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        yield from super().transform(call, context)
        name, third, version = context.name(call.func) or "", call.arg(2), call.arg(0, "version")
        if name == _SAVE_IMAGE and third and not context.value(third).is_scalar("str") and third.text != "None":
            certain = context.value(third).is_number or len(call.args) > 3
            if certain or context.before("save-image-keywords"):
                grid = zip(_GRID, (each for each in call.arguments[2:] if not each.label))
                yield fixed("Pass the grid's layout by keyword.", name_arguments(context, grid))
        if name.endswith("SqueezeNet") and version and context.value(version).is_scalar("float"):
            literal = repr(version.text.replace(".", "_")) if isinstance(version, n.Number) else None
            yield fixed(
                "The version is now a string.", context.edit.wrap(version, literal or "str($it).replace('.', '_')")
            )
