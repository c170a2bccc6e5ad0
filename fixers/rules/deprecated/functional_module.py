from fixers.context import Context
from fixers.findings import todo
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_CALL = "torch.func.functional_call(model, parameters, arguments)"
_SUCCESSORS = {
    "functorch.make_functional": _CALL,
    "functorch.make_functional_with_buffers": _CALL,
    "functorch.combine_state_for_ensemble": "torch.func.stack_module_state",
}


class FunctionalModule(Rule):
    """Report functorch's ways to make a module functional.

    They warn. Their successors keep parameters in a dict by name, where these keep a tuple, so every use of the
    parameters and of their gradients changes.
    """

    name = "functional-module"
    calls = tuple(_SUCCESSORS)
    example_era = ((1, 13), (3, 8))
    before = after = "import functorch\nfunction, parameters = functorch.make_functional(model)"

    def transform(self, call: Call, context: Context) -> Outcome:
        successor = _SUCCESSORS.get(context.name(call.func) or "", _CALL)
        return todo(f"This is deprecated. Use {successor}, which takes and gives dicts of tensors in place of tuples.")
