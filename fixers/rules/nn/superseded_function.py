from fixers.bases.table import Move, TableRule
from fixers.context import Context
from fixers.rule import Outcome
from fixers.syntax.base import Node


class SupersededFunction(TableRule):
    """Use `torch.sigmoid`, `torch.tanh` and `nn.NLLLoss` for their older twins.

    They compute the same. `NLLLoss2d` warns, and `NLLLoss` takes inputs of any rank.
    """

    name = "superseded-function"
    before = "gate = F.sigmoid(x)"
    after = "gate = torch.sigmoid(x)"
    rows = {
        "torch.nn.functional.sigmoid": Move("torch.sigmoid"),
        "torch.nn.functional.tanh": Move("torch.tanh"),
        "torch.nn.NLLLoss2d": Move("torch.nn.NLLLoss"),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        if "functional" in (context.name(node) or "") and not context.predates("torch-2").maybe:
            return None  # they no longer warn, and whoever wrote for torch 2 chose them
        return super().transform(node, context)
