from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class DroppedWeight(Rule):
    """Copy a dropped weight that is set as a module's attribute.

    Dropout always gave a new tensor. In evaluation it now returns its input, and a Parameter set as an attribute
    registers itself, after which the next training step cannot set a plain tensor there.
    """

    name = "dropped-weight"
    calls = ("torch.nn.functional.dropout",)
    only_before = "dropout-returns-input"
    before = "setattr(layer, name, F.dropout(getattr(layer, name + '_raw'), 0.5, layer.training))"
    after = "setattr(layer, name, F.dropout(getattr(layer, name + '_raw'), 0.5, layer.training).clone())"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        weight, training, rate = call.arg(0, "input"), call.arg(2, "training"), call.arg(1, "p")
        always_drops = training and context.value(training).const is True and (not rate or context.value(rate).const)
        if not weight or always_drops or call.argument(3, "inplace"):
            return None
        if not any(_may_be_parameter(origin, context) for origin in context.facts.origins(weight)):
            return None
        if not any(_is_set_as_attribute(place, context) for place in context.facts.appearances(call)):
            return None
        message = "In evaluation this would be the Parameter itself, and register itself on the module."
        return fixed(message, context.edit.wrap(call, "$it.clone()"), certain=True)


def _may_be_parameter(origin: Node, context: Context) -> bool:
    if isinstance(origin, n.Call):
        return context.name(origin.func) in ("builtins.getattr", "torch.nn.Parameter")
    return isinstance(origin, n.Attribute) and (
        context.value(origin).unknown and origin.value.label != "self" or bool(context.value(origin).common("grad"))
    )


def _is_set_as_attribute(place: Node, context: Context) -> bool:
    match place.parent:
        case n.Argument(parent=n.Call(args=[_, _, value]) as call):
            return value is place and context.name(call.func) == "builtins.setattr"
        case n.Assign(targets=targets):
            return any(isinstance(target, n.Attribute) and target.label != "data" for target in targets)
    return False
