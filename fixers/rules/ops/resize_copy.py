from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call


class ResizeCopy(Rule):
    """Replace `resize` and `resize_as` by `reshape` and `reshape_as`.

    Without an underscore they never changed the number of elements. They are deprecated.
    """

    name = "resize-copy"
    methods = ("resize", "resize_as")
    before = "column = Variable(torch.ones(3)).resize(3, 1)"
    after = "column = torch.ones(3).reshape(3, 1)"

    def transform(self, call: Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if not operation or (operation.op == "resize" and not context.value(operation.subject).is_tensor):
            return None
        name = operation.op.replace("resize", "reshape")
        return fixed(f"Use {name}.", context.edit.rename(call.func, name))
