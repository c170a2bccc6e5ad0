from fixers.analysis.scopes import own_nodes
from fixers.context import Context
from fixers.findings import note
from fixers.queries.control_flow import is_backward
from fixers.queries.training.steps import fetches, loop_around, uses_cuda
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class SyncEveryStep(Rule):
    """Note a training loop that fetches a value from the device on every step.

    `.item()` and `.cpu()` wait until the GPU has finished, so the next batch is not prepared while it works. Summing
    detached tensors, and fetching the sum only to log it, keeps the GPU busy.
    """

    name = "sync-every-step"
    kinds = (n.For, n.While)
    example_era = ((1, 4), (3, 7))
    before = after = """
        device = 'cuda' if torch.cuda.is_available() else 'cpu'
        model = nn.Linear(4, 1).to(device)
        total = 0
        for batch in batches:
            loss = model(batch).sum()
            loss.backward()
            total += loss.item()
    """

    def transform(self, loop: n.For | n.While, context: Context) -> Outcome:
        if not uses_cuda(loop, context) or "backward" not in loop.text:
            return None
        nodes = [node for node in own_nodes(loop.body) if loop_around(node) is loop]
        if not any(map(is_backward, nodes)):
            return None
        always = (node for node in nodes if node.enclosing(n.Branch, n.IfExp, n.For, n.While) is loop)
        if first := next((node for node in always if fetches(node, context)), None):
            return note("On a GPU this waits for the device on every step. Fetch values only now and then.", at=first)
        return None
