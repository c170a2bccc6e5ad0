from fixers.bases.table import Advice, TableRule
from fixers.context import Context
from fixers.queries.bindings import uses_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_GONE = "gesv solve gels lstsq potrf potrs potri trtrs btrifact btrifact_with_info btrisolve symeig eig matrix_rank"


class SolverReference(TableRule):
    """Deal with removed linear algebra that is imported or passed around without being called.

    Such an import fails even if nothing uses it. The successors take other arguments, so a reference cannot simply
    be renamed.
    """

    name = "solver-reference"
    before = """
        from torch import gesv, mm
        product = mm(a, b)
    """
    after = """
        from torch import mm
        product = mm(a, b)
    """
    rows = {
        f"torch.{name}": Advice("Wrap its successor in torch.linalg or torch.fft, which takes other arguments.")
        for name in (*_GONE.split(), "rfft", "irfft", "ifft")
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        called = isinstance(node.parent, n.Call) and node.parent.func is node
        return (
            None
            if called or (isinstance(node, n.Alias) and uses_of(node, context))
            else super().transform(node, context)
        )
