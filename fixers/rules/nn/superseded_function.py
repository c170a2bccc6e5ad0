from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SUCCESSORS = {
    "torch.nn.functional.sigmoid": "torch.sigmoid",
    "torch.nn.functional.tanh": "torch.tanh",
    "torch.nn.NLLLoss2d": "torch.nn.NLLLoss",
}


class SupersededFunction(Rule):
    """Use `torch.sigmoid`, `torch.tanh` and `nn.NLLLoss` for their older twins.

    They compute the same. `NLLLoss2d` warns, and `NLLLoss` takes inputs of any rank.
    """

    name = "superseded-function"
    references = tuple(_SUCCESSORS)
    before = "gate = F.sigmoid(x)"
    after = "gate = torch.sigmoid(x)"

    def transform(self, node: Node, context: Context) -> Outcome:
        name = context.name(node)
        if isinstance(node, n.Alias) or not name or not spelt_out(node, name, context):
            return None
        if "functional" in name and not context.predates("torch-2").maybe:
            return None  # they no longer warn, and whoever wrote for torch 2 chose them
        return fixed(f"Use {_SUCCESSORS[name]}.", context.edit.retarget(node, _SUCCESSORS[name]))


def spelt_out(node: Node, name: str, context: Context) -> bool:
    """Whether the node is the library's name or an import of it, and not a variable that holds it."""
    if isinstance(node, n.Attribute):
        return context.name(node.value) is not None
    aliases = node.file.of(n.Alias)
    short = name.rpartition(".")[2]
    return any(
        it.bound == node.label and it.label == short or it.label == "*" and node.label == short for it in aliases
    )
