from fixers.analysis.scopes import own_nodes
from fixers.context import Context
from fixers.findings import note
from fixers.queries.control_flow import runs_once
from fixers.queries.training.steps import LOOPS, is_forward, is_work, stretches
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ColdTiming(Rule):
    """Note a timer around one first step.

    The first call loads libraries, starts the device, picks kernels and fills the allocator. That cost differs from
    release to release, and can be a hundred times that of a step.
    """

    name = "cold-timing"
    kinds = (n.Module, n.FunctionDef)
    before = after = """
        model = nn.Linear(4, 2)
        import time
        start = time.time()
        scores = model(batch)
        print(time.time() - start)
    """

    def transform(self, scope: Node, context: Context) -> Outcome:
        for stretch in stretches(scope, context):
            nodes, first = stretch.nodes, stretch.statements[0]
            if any(is_work(node, context) for node in nodes) and not any(isinstance(node, LOOPS) for node in nodes):
                earlier = (node for node in own_nodes(scope) if node.end <= first.start)
                if runs_once(first, context) and not any(is_forward(node, context) for node in earlier):
                    return note(
                        "This times one first step, which is mostly start-up. Run a few steps first, then time many.",
                        at=stretch.end,
                    )
        return None
