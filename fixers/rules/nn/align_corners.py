from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.callees import Callee, callee_or_partial
from fixers.queries.purity import can_repeat
from fixers.queries.spread import is_spread
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_GRIDS = {"torch.nn.functional.grid_sample": 4, "torch.nn.functional.affine_grid": 2}
_UPSAMPLERS = {"torch.nn.functional.upsample": 4, "torch.nn.Upsample": 3}
"""With the position of `align_corners`."""


class AlignCorners(Rule):
    """State the `align_corners` that used to be implied.

    Linear upsampling used to align the corners, and `grid_sample` and `affine_grid` did so for longer. The
    default is now the opposite, and the grid functions warn unless it is stated.
    """

    name = "align-corners"
    calls = (*_GRIDS, *_UPSAMPLERS, "functools.partial")
    methods = ("__init__",)
    before = "warped = F.grid_sample(image, grid)"
    after = "warped = F.grid_sample(image, grid, align_corners=True)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = callee_or_partial(call, context)
        position = called and (_GRIDS | _UPSAMPLERS).get(called.name)
        if not called or not position or called.argument(position, "align_corners"):
            return None
        if is_spread(call, "align_corners", context) or _given_later(called, context):
            return None
        if called.name in _UPSAMPLERS:
            return _upsampler(called, position, context)
        aligned = context.before("grid-corners")
        if call.starred and not aligned:
            return None
        edit = context.edit.add_argument(call, "align_corners=$it", it=aligned)
        return fixed(f"The default was align_corners={aligned}.", edit)


def _given_later(called: Callee, context: Context) -> bool:
    """Callers of a partial function may pass it by position, which a keyword would clash with."""
    if context.name(called.call.func) != "functools.partial":
        return False
    calls = (use.parent for use in context.facts.uses(called.call))
    return any(isinstance(it, n.Call) and len(it.args) > 2 for it in calls)


def _upsampler(called: Callee, position: int, context: Context) -> Outcome:
    mode = called.arg(position - 1, "mode")
    if not mode and not called.call.starred or mode and context.value(mode).const == "nearest":
        return None
    if not context.before("upsample-corners"):
        return None
    if isinstance(mode, n.String):
        edit = context.edit.add_argument(called.call, "align_corners=True")
    elif mode and can_repeat(mode, context):
        edit = context.edit.add_argument(called.call, "align_corners=None if $mode == 'nearest' else True", mode=mode)
    else:
        return todo("The mode is not known. Add align_corners=True unless it is 'nearest'.")
    return fixed("Linear upsampling aligned the corners.", edit)
