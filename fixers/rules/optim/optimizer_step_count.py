from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.control_flow import bound_to
from fixers.queries.saved_files.reads import is_loaded
from fixers.queries.training.optimizers import classes_of
from fixers.queries.uses import passed_to
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_COUNTING = {
    f"torch.optim.{name}" for name in ("Adam", "AdamW", "Adamax", "Adagrad", "Adadelta", "ASGD", "RMSprop", "Rprop")
}


class OptimizerStepCount(Rule):
    """Treat the `step` in an optimizer's state as the tensor that it now is.

    It was an integer. Reading it gives a float tensor that later steps change, and an optimizer whose state is filled
    in beforehand, as in A3C, raises on an integer.
    """

    name = "optimizer-step-count"
    kinds = (n.Subscript,)
    labels = ((n.Argument, "step"),)
    before = "steps = optim.Adam(params).state[p]['step']"
    after = "steps = int(optim.Adam(params).state[p]['step'])"

    def transform(self, node: Node, context: Context) -> Outcome:
        written: Node | None
        match node:
            case n.Argument(parent=n.Call(method="update") as call):
                state, written = call.receiver, node.value
            case n.Subscript(index=n.String(value="step")):
                stored = isinstance(node.parent, n.Assign) and is_stored(node)
                state, written = node.value, node.parent.children[-1] if stored and node.parent else None
            case _:
                return None
        if not _is_state(state, context, bool(written)):
            return None
        if written:
            if not context.value(written).is_int:
                return None
            count = f"{written.text}.0" if written.text.isdigit() else context.edit.code(node, "float($it)", it=written)
            return fixed(
                "The step count must be a tensor.", context.edit.replace(written, "torch.tensor($it)", it=count)
            )
        consumer = node.enclosing(n.Call, n.Statement)
        converted = isinstance(consumer, n.Call) and consumer.func.label == "int"
        as_tensor = any(_takes_a_tensor(use, context) for use in context.facts.uses(node))
        if is_stored(node) or converted or as_tensor or not context.before("optimizer-step-tensor"):
            return None
        return fixed("The step count was an integer.", context.edit.wrap(node, "int($it)"), certain=True)


def _takes_a_tensor(use: Node, context: Context) -> bool:
    """Such code was written for the tensor, or for both."""
    return isinstance(use.parent, n.Attribute) or passed_to(use, context) in ("torch.is_tensor", "builtins.isinstance")


def _is_state(node: Node | None, context: Context, written: bool) -> bool:
    """Whether it is part of the state of an optimizer that runs torch's own `step`. Reading suits any optimizer."""
    seen = set()
    while node not in seen:
        seen.add(node)
        match node:
            case n.Attribute(label="state") if is_loaded(node.value, context):
                return not written
            case n.Attribute(label="state" | "state_dict"):
                return bool(classes_of(node.value, context) & _COUNTING) and not context.facts.defines(
                    node.value, "step"
                )
            case n.Call(func=n.Name()) if node.args:
                node = node.args[0]
            case n.Subscript() | n.Attribute() | n.Call():
                node = node.children[0]
            case n.Name():
                node = bound_to(node)
    return False
