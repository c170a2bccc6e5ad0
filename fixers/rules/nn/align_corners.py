from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.callees import Callee
from fixers.queries.purity import can_repeat
from fixers.rule import Outcome
from fixers.syntax import nodes as n

_UPSAMPLERS = {"torch.nn.functional.upsample": 4, "torch.nn.Upsample": 3}
"""With the position of `align_corners`, which follows `mode`."""


def _of_grid(called: Callee, context: Context) -> str | None:
    aligned = context.before("grid-corners")
    return str(aligned) if aligned or not called.call.starred else None


def _unless_nearest(called: Callee, context: Context) -> str | None:
    mode = called.arg(_UPSAMPLERS[called.name] - 1, "mode")
    return "True" if (context.value(mode).const != "nearest" if mode else called.call.starred) else None


class AlignCorners(DefaultRule):
    """State the `align_corners` that used to be implied.

    Linear upsampling used to align the corners, and `grid_sample` and `affine_grid` did so for longer. The
    default is now the opposite, and the grid functions warn unless it is stated.
    """

    name = "align-corners"
    before = "warped = F.grid_sample(image, grid)"
    after = "warped = F.grid_sample(image, grid, align_corners=True)"
    defaults = {
        "torch.nn.functional.grid_sample": Default(4, "align_corners", _of_grid),
        "torch.nn.functional.affine_grid": Default(2, "align_corners", _of_grid),
        **{name: Default(at, "align_corners", _unless_nearest, "upsample-corners") for name, at in _UPSAMPLERS.items()},
    }

    def state(self, called: Callee, row: Default, stated: str, context: Context) -> Outcome:
        mode = called.arg(_UPSAMPLERS[called.name] - 1, "mode") if called.name in _UPSAMPLERS else None
        if mode is None or isinstance(mode, n.String):
            return super().state(called, row, stated, context)
        if not can_repeat(mode, context):
            return todo("The mode is not known. Add align_corners=True unless it is 'nearest'.")
        edit = context.edit.add_argument(called.call, "align_corners=None if $mode == 'nearest' else True", mode=mode)
        return fixed("Linear upsampling aligned the corners.", edit)
