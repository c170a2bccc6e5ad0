from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.arguments import bind, prepend_argument
from fixers.queries.bindings import spells_outside_name
from fixers.rewrites.arguments import name_arguments
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SINCE = {"autocast": "autocast-added", "GradScaler": "device-scaler-added"}
_SINCE |= dict.fromkeys(("custom_fwd", "custom_bwd"), "amp-decorators-added")


class DeviceAmp(Rule):
    """Move from `torch.cuda.amp` to `torch.amp`.

    The old names warn. The new ones take the device first, where `autocast` took `enabled`.
    """

    name = "device-amp"
    references = (*(f"torch.cuda.amp.{name}" for name in _SINCE), "torch.cpu.amp.autocast")
    example_era = ((1, 8), (3, 7))
    before = "scaler = torch.cuda.amp.GradScaler(enabled=half)"
    after = "scaler = torch.amp.GradScaler('cuda', enabled=half)"

    def transform(self, node: Node, context: Context) -> Outcome:
        name, edit, call = context.name(node), context.edit, node.parent
        if not name or isinstance(node, n.Alias):
            return None
        _, device, _, last = name.split(".")
        new, message = f"torch.amp.{last}", f"Use torch.amp.{last}."
        if not context.target_has(_SINCE[last]):
            return None
        if not isinstance(call, n.Call) or call.func is not node:
            if last.startswith("custom") and isinstance(call, n.FunctionDef):
                return fixed(message, edit.replace(node, f"{new}(device_type='{device}')"))
            if last == "autocast" and isinstance(call, n.IfExp | n.Assign) and spells_outside_name(node, context):
                return note(f"{name} is deprecated. Its successor is {new}('{device}', ...).")
            return None
        moved = edit.retarget(node, new)
        if last.startswith("custom"):
            return fixed(message, moved, edit.add_argument(call, f"device_type='{device}'"))
        edits = [prepend_argument(context, call, f"'{device}'")]
        if last == "autocast" and (call.args or call.argument(None, "*")):
            given = bind(call, "enabled dtype cache_enabled")
            if given is None:
                return note(f"{name} is deprecated. Pass these arguments to {new}('{device}') by keyword.")
            edits += name_arguments(context, given.items())
        return fixed(message, moved, edits)
