from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import changes_defaults, is_guarded, is_legacy_gpu_code
from fixers.queries.devices.places import FACTORIES, VARIABLE, device_at_hand, may_be_on_gpu
from fixers.queries.uses import call_taking, passed_to
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ForwardDevice(Rule):
    """Create the tensors of `forward` on the module's device.

    A factory makes its tensor on the CPU, wherever the module is. The rule acts where that tensor goes straight into a
    layer or into arithmetic with the module's values, which fails on a GPU.
    """

    name = "forward-device"
    calls = FACTORIES
    example_era = ((1, 4), (3, 6))
    before = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.cell = nn.GRUCell(4, 8)

            def forward(self, x):
                return self.cell(x, torch.zeros(len(x), 8))

        device = 'cuda' if torch.cuda.is_available() else 'cpu'
        Net().to(device)(torch.ones(2, 4, device=device))
    """
    after = before.replace("8))", "8, device=x.device))")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or call.argument(None, "device") or call.argument(None, "out") or not call.arguments:
            return None
        if not is_legacy_gpu_code(context) or changes_defaults(context) or context.value(call).rank == 0:
            return None
        device = device_at_hand(call, context)
        if not device or is_guarded(call) or not _only_meets_the_module(call, context):
            return None
        return fixed("Create it on the module's device.", context.edit.add_argument(call, f"device={device}"))


def _only_meets_the_module(made: Node, context: Context) -> bool:
    uses = list(context.facts.uses(made))
    return bool(uses) and all(_meets_the_module(use, context) for use in uses)


def _meets_the_module(use: Node, context: Context) -> bool:
    if isinstance(operation := use.parent, n.BinOp):
        return may_be_on_gpu(operation.right if use is operation.left else operation.left, context)
    holder = use.parent if isinstance(use.parent, n.Tuple | n.List) else use
    call = call_taking(holder)
    if call is None:
        return False
    callee = passed_to(holder, context)
    if callee == VARIABLE:
        return _only_meets_the_module(call, context)
    if callee in ("torch.cat", "torch.stack"):
        return any(may_be_on_gpu(part, context) for part in holder.children)
    layers = ("torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN", "torch.nn.Linear", "torch.nn.Embedding", "torch.nn.Conv")
    return call.func.text.startswith("self.") and context.facts.is_a(call.func, *layers)
