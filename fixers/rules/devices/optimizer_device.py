from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.purity import is_dotted_name
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class OptimizerDevice(Rule):
    """Remove `optimizer.to(device)` and `optimizer.cuda()`.

    Optimisers have no such methods. They keep their state where the parameters are, so move the model, and do so
    before loading an optimiser's state.
    """

    name = "optimizer-device"
    methods = ("to", "cuda")
    example_era = ((1, 4), (3, 6))
    before = "optimizer = optim.SGD(model.parameters(), lr=0.1)\noptimizer.to(device)"
    after = "optimizer = optim.SGD(model.parameters(), lr=0.1)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        optimizer, statement, facts = call.func.children[0], call.parent, context.facts
        if not facts.is_a(optimizer, "torch.optim.") or facts.defines(optimizer, call.func.label):
            return None
        if call.enclosing(n.Try) or any("hasattr" in it.test.text for it in call.ancestors() if type(it) is n.Branch):
            return None
        message = "An optimiser follows its parameters."
        rebound = isinstance(statement, n.Assign) and [each.text for each in statement.targets] == [optimizer.text]
        if statement and is_dotted_name(optimizer) and (rebound or isinstance(statement, n.ExprStatement)):
            return fixed(message, context.edit.delete(statement))
        return fixed(message, context.edit.replace(call, "$x", x=optimizer))
