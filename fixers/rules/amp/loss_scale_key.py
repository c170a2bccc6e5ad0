from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import is_gpu_only
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored


class LossScaleKey(Rule):
    """Read the scale of a gradient scaler as 1 where the scaler is switched off.

    Without a GPU it switches itself off, and its state is then empty.
    """

    name = "loss-scale-key"
    methods = ("state_dict",)
    example_era = ((1, 8), (3, 7))
    before = "scaler = torch.amp.GradScaler()\nprint(scaler.state_dict()['scale'])"
    after = before.replace("['scale']", ".get('scale', 1.0)")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        read, scaler = call.parent, call.receiver
        if not isinstance(read, n.Subscript) or context.value(read.index).const != "scale" or is_stored(read):
            return None
        if not scaler or context.facts.is_a(scaler, "torch.nn.") or not is_gpu_only(call, context):
            return None
        if not {"GradScaler", "NativeScaler"} & context.facts.project.mentioned:
            return None
        edit = context.edit.replace(read, "$state.get($key, 1.0)", state=call, key=read.index)
        return fixed("Without a GPU the scaler has no state.", edit)
