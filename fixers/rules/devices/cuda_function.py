from fixers.analysis.guesses import SEVERAL_GPUS
from fixers.context import Context
from fixers.edits.splicing import alone_on_its_lines
from fixers.findings import fixed
from fixers.queries.devices.guards import AVAILABLE, COUNT, gpu_test, is_gpu_only, must_not_be_zero
from fixers.queries.devices.places import is_index_handed_on
from fixers.queries.uses import is_condition, passed_to, used_as_number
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
    the default. A count of GPUs by which work is shared out becomes at least 1.
    """

    name = "cuda-function"
    calls = (*(f"torch.cuda.{name}" for name in _ACTIONS.split()), *_STAND_INS, COUNT, _DEFAULT_TYPE)
    run_order = 4
    before = "torch.cuda.synchronize()"
    after = "\nif torch.cuda.is_available():\n    torch.cuda.synchronize()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name, statement, message = context.name(call.func), call.parent, "Skip this where there is no GPU."
        if not is_gpu_only(call, context):
            return None
        if name == COUNT:
            edit = context.edit.wrap(call, "max($it, 1)")
            return fixed("Count the CPU where there is no GPU.", edit) if _only_shares_work(call, context) else None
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


def _only_shares_work(count: n.Call, context: Context) -> bool:
    """Nothing learns from this count whether there is a GPU, or which."""
    uses = list(context.facts.uses(count))
    tests = [it.parent for it in uses if isinstance(it.parent, n.Compare)]
    asks = any(is_condition(it) or passed_to(it, context) in ("builtins.range", "builtins.bool") for it in uses)
    return any(map(must_not_be_zero, uses)) and not asks and all(SEVERAL_GPUS.fullmatch(it.text) for it in tests)
