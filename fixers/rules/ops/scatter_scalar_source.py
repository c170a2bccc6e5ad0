from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call


class ScatterScalarSource(Rule):
    """Scatter a 0-dim tensor as the number that it holds.

    It used to count as a number. Now a tensor source needs as many dimensions as the index.
    """

    name = "scatter-scalar-source"
    calls = ("torch.scatter",)
    methods = ("scatter", "scatter_")
    example_era = ((1, 0), (3, 6))
    before = "hot.scatter_(1, labels, torch.tensor(1.))"
    after = "hot.scatter_(1, labels, torch.tensor(1.).item())"

    def transform(self, call: Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        index, source = (operation.arg(1, "index"), operation.argument(2, "src")) if operation else (None, None)
        if not index or not source:
            return None
        value = context.value(source.value)
        if not value.is_tensor or value.rank != 0 or context.value(index).rank == 0:
            return None
        message = "The source has no dimensions."
        if value.common("grad") is not False and can_repeat(index, context, Cost.COMPUTATION):
            return fixed(message, context.edit.wrap(source.value, "$it.expand_as($index)", index=index))
        keyword = [context.edit.rename(source, "value")] if source.label else []
        return fixed(message, context.edit.wrap(source.value, "$it.item()"), keyword)
