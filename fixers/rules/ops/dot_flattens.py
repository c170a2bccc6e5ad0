from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call


class DotFlattens(Rule):
    """Flatten the matrices that go into `dot`.

    It used to flatten them itself, and now takes only vectors.
    """

    name = "dot-flattens"
    calls = ("torch.dot",)
    methods = ("dot",)
    before = "inner = torch.dot(torch.eye(2), other)"
    after = "inner = torch.dot(torch.eye(2).flatten(), other.flatten())"

    def transform(self, call: Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if not operation or len(operation.args) != 1:
            return None
        values = {each: context.value(each) for each in (operation.subject, *operation.args)}
        if not operation.skip and not values[operation.subject].is_tensor:
            return None
        if not any((tensor.rank or 0) > 1 for value in values.values() for tensor in value.tensors):
            return None
        edits = [context.edit.wrap(each, "$it.flatten()") for each, value in values.items() if value.rank != 1]
        if not context.predates("dot-vectors-only").maybe:
            return todo("dot takes only vectors. Flatten these, or use matmul for a matrix product.", edits)
        return fixed("dot now takes only vectors.", edits)
