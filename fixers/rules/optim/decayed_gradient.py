from fixers.context import Context
from fixers.findings import todo
from fixers.queries.control_flow import is_backward, is_gradient, is_zero_grad, next_after
from fixers.queries.training.optimizers import classes_of, stepped
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class DecayedGradient(Rule):
    """Report a gradient that is read after a step with weight decay.

    `SGD` added the decay into `.grad` itself. It now leaves it as `backward` computed it.
    """

    name = "decayed-gradient"
    methods = ("step",)
    before = after = """
        optim.SGD([weight], lr=0.1, weight_decay=0.01).step()
        print(weight.grad)
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        optimizer = stepped(call, context)
        if not optimizer or "torch.optim.SGD" not in classes_of(optimizer, context):
            return None
        decay = context.facts.held(context.value(optimizer), "weight_decay")
        if not decay or decay.const == 0:
            return None

        def read(node: Node) -> bool:
            statement = node.enclosing(n.Statement) if is_gradient(node, context) else None
            if statement is None or node.parent is statement:
                return False
            return not any(it.method == "zero_" for it in statement.find(n.Call))

        found = next_after(call, read, lambda node: is_zero_grad(node) or is_backward(node), context)
        if not found or not context.before("decay-out-of-gradient"):
            return None
        return todo("This gradient included weight_decay times the parameter, and no longer does.", at=found)
