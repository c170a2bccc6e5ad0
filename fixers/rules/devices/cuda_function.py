from fixers.context import Context
from fixers.edits.splicing import alone_on_its_lines
from fixers.findings import fixed
from fixers.queries.devices.guards import AVAILABLE, gpu_test, is_gpu_only
from fixers.queries.devices.places import is_index_handed_on
from fixers.queries.uses import used_as_number
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_ACTIONS = (
    "synchronize set_device init ipc_collect set_per_process_memory_fraction reset_peak_memory_stats "
    "reset_accumulated_memory_stats reset_max_memory_allocated reset_max_memory_cached"
)
_CURRENT = "torch.cuda.current_device"
_STAND_INS = {_CURRENT: "'cpu'", "torch.cuda.get_device_name": "'cpu'", "torch.cuda.memory_summary": "''"}
_DEFAULT_TYPE = "torch.set_default_tensor_type"


class CudaFunction(Rule):
    """Call `torch.cuda.synchronize`, `set_device` and their kin only where there is a GPU.

    They raise on a machine that has none, where there is nothing to wait for or to choose. So does making a CUDA type
    the default.
    """

    name = "cuda-function"
    calls = (*(f"torch.cuda.{name}" for name in _ACTIONS.split()), *_STAND_INS, _DEFAULT_TYPE)
    run_order = 4
    before = "torch.cuda.synchronize()"
    after = "\nif torch.cuda.is_available():\n    torch.cuda.synchronize()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name, statement, message = context.name(call.func), call.parent, "Skip this where there is no GPU."
        if not is_gpu_only(call, context):
            return None
        if name == _CURRENT and (is_index_handed_on(call, context) or used_as_number(call, context)):
            return None
        if name in _STAND_INS:
            return fixed(message, context.edit.wrap(call, f"$it if {AVAILABLE} else {_STAND_INS[name]}"))
        if not isinstance(statement, n.ExprStatement) or not alone_on_its_lines([statement]):
            return None
        if name != _DEFAULT_TYPE:
            return fixed(message, context.edit.enclose([statement], f"if {AVAILABLE}:"))
        kind = call.arg(0, "t")
        if kind and (context.name(kind) or context.value(kind).const) == "torch.cuda.FloatTensor":
            return fixed(message, context.edit.enclose([statement], f"if {gpu_test(call, context)}:"))
        return None
