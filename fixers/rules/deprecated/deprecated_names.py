from fixers.bases.table import Move, TableRule
from fixers.context import Context
from fixers.rule import Outcome
from fixers.syntax.base import Node

_TRANSFORMS = "vmap grad grad_and_value vjp jvp jacrev jacfwd hessian functionalize"
_PRIVATE = {
    "distributed._all_gather_base": "distributed.all_gather_single",
    "distributed._reduce_scatter_base": "distributed.reduce_scatter_single",
    "distributed.distributed_c10d._get_global_rank": "distributed.get_global_rank",
    "nn.DistributedDataParallelCPU": "nn.parallel.DistributedDataParallel",
    "nn.utils.stateless.functional_call": "func.functional_call",
    "nn.utils._stateless.functional_call": "func.functional_call",
    "utils._pytree._register_pytree_node": "utils._pytree.register_pytree_node",
}


class DeprecatedNames(TableRule):
    """Call the equal successors of functorch's transforms and of private functions.

    The old names warn. One stays if the target does not have its successor yet.
    """

    name = "deprecated-names"
    example_era = ((1, 13), (3, 8))
    before = "from functorch import vmap\nnorms = vmap(torch.norm)(rows)"
    after = "from torch.func import vmap\nnorms = vmap(torch.norm)(rows)"
    rows = {
        **{f"functorch.{name}": Move(f"torch.func.{name}") for name in _TRANSFORMS.split()},
        **{f"torch.{old}": Move(f"torch.{new}") for old, new in _PRIVATE.items()},
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        match self.lookup(context.name(node)):
            case (_, Move(to=successor)) if context.interfaces.exists(successor):
                return super().transform(node, context)
        return None
