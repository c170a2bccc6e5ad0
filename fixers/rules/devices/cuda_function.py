from fixers.context import Context
from fixers.edits.model import CannotEdit
from fixers.findings import fixed, note
from fixers.queries.devices.guards import AVAILABLE, is_gpu_only
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class CudaFunction(Rule):
    """Call `torch.cuda.synchronize` and `set_device` only where there is a GPU.

    They raise on a machine that has none, where there is nothing to wait for or to choose.
    """

    name = "cuda-function"
    calls = ("torch.cuda.synchronize", "torch.cuda.set_device", "torch.cuda.reset_peak_memory_stats")
    run_order = 4
    before = "torch.cuda.synchronize()"
    after = "\nif torch.cuda.is_available():\n    torch.cuda.synchronize()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if not isinstance(call.parent, n.ExprStatement) or not is_gpu_only(call, context):
            return None
        try:
            return fixed("Skip this where there is no GPU.", context.edit.enclose([call.parent], f"if {AVAILABLE}:"))
        except CannotEdit:
            return note(f"This needs a GPU. Put it under `if {AVAILABLE}:` to run anywhere.")
