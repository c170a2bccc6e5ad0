from fixers.context import Context
from fixers.findings import note
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class LayerAdvice(Rule):
    """Point out changes to layers that are better left than rewritten.

    Batch norm's scale now starts at 1, and instance norm no longer saves running statistics.
    """

    name = "layer-advice"
    calls = ("torch.nn.BatchNorm*", "torch.nn.InstanceNorm*")
    before = after = "layer = nn.BatchNorm1d(2)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name = context.name(call.func) or ""
        if "Batch" in name and context.predates("batch-norm-weight-ones").maybe:
            advice = "Batch norm's weight started uniform in [0, 1), and now starts at 1. Only new training differs."
        elif (
            "Instance" in name
            and context.predates("norm-state-keys").maybe
            and "load_state_dict" in context.facts.project.mentioned
        ):
            advice = "Old checkpoints hold running statistics for instance norm. `torch-migrate convert` drops them."
        else:
            return None
        return note(advice) if context.once(advice, lambda: call.site) == call.site else None
