from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.control_flow import bound_to
from fixers.queries.training.optimizers import is_optimizer, members_used
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class OptimizerStateCopy(Rule):
    """Copy a live state before an optimizer loads it.

    `load_state_dict` made a deep copy. It now shares the tensors, so later steps change the snapshot, or the optimizer
    that it came from. A state that is read from a file needs no copy.
    """

    name = "optimizer-state-copy"
    methods = ("load_state_dict",)
    before = "optim.Adam(params).load_state_dict(optimizer.state_dict())"
    after = """
        import copy
        optim.Adam(params).load_state_dict(copy.deepcopy(optimizer.state_dict()))
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner, state = call.receiver, call.arg(0, "state_dict")
        if owner is None or state is None or isinstance(state, n.Call) and state.func.label == "deepcopy":
            return None
        sources = _live_sources(state, context)
        candidates = [owner, *sources] if context.value(owner).unknown and len(sources) == 1 else [owner]
        # A copy does no harm to a scheduler either, so whatever is stepped may have it.
        stepped = context.value(owner).unknown and "step" in members_used(owner, context)
        if not sources or not (stepped or any(is_optimizer(it, context) for it in candidates)):
            return None
        if not context.before("optimizer-load-shares"):
            return None
        return fixed("The state is no longer copied.", context.edit.wrap(state, "copy.deepcopy($it)"), certain=True)


def _live_sources(state: Node, context: Context) -> list[Node]:
    """The objects whose `state_dict()` this may be."""
    while isinstance(state, n.Subscript):
        state = state.value
    made = [state, *filter(None, [bound_to(state)]), *context.facts.origins(state)]
    return [call.func.children[0] for node in made for call in node.find(n.Call) if call.method == "state_dict"]
