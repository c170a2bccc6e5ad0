from fixers.analysis.guesses import ABOUT_GPU
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import USES_CUDA, gpu_test, is_gpu_only
from fixers.queries.uses import is_condition
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class CudaFlag(Rule):
    """Switch on a flag such as `use_cuda = True` only where there is a GPU.

    The code has a path for the CPU, but no user can choose it without editing the source. With a GPU nothing changes.
    """

    name = "cuda-flag"
    labels = ((n.Name, "True"),)
    before = "def noise(size, cuda=True):\n    x = torch.rand(size)\n    return x.cuda() if cuda else x\nnoise(3)"
    after = before.replace("=True", "=torch.cuda.is_available()")

    def transform(self, true: n.Name, context: Context) -> Outcome:
        if not ABOUT_GPU.search(_flag_set_by(true, context)) or not is_gpu_only(true, context):
            return None
        uses = list(context.facts.uses(true))
        if not any(map(_chooses_cuda, uses)) or any(map(_is_checked, uses)):
            return None
        return fixed("Use the GPU if there is one.", context.edit.replace(true, gpu_test(true, context)))


def _flag_set_by(true: Node, context: Context) -> str:
    match true.parent:
        case n.Parameter(name=name):
            return name
        case n.Pair(key=n.String(value=str(key))):
            return key
        case n.Argument(label=keyword, parent=n.Call() as call) if context.facts.callees(call):
            return keyword
        case n.Assign(targets=[n.Name() | n.Attribute() as target]):
            others = (it for it in target.file.of(type(target)) if it.text == target.text and it is not target)
            return "" if any(map(is_stored, others)) else target.label
    return ""


def _chooses_cuda(use: Node) -> bool:
    choice = use.parent
    return isinstance(choice, n.Branch | n.IfExp) and use is choice.test and bool(USES_CUDA.search(choice.body.text))


def _is_checked(use: Node) -> bool:
    """The code asks for a GPU beside it, or insists on the flag."""
    test = use
    while isinstance(test.parent, n.BoolOp | n.UnaryOp):
        test = test.parent
    return "is_available" in test.text or is_condition(test) and isinstance(test.parent, n.Keyword)
