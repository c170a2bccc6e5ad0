from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_GAINED = {
    ("vgg", "alexnet"): ("vgg-pooling-child", ("avgpool",)),
    ("inception",): ("inception-children", ("maxpool1", "maxpool2", "avgpool", "dropout")),
}
"""By how the names of their builders start: the change that gave models more children, and those."""


class ModelChildren(Rule):
    """Leave out the children that torchvision's models have gained, where code picks children by place.

    `list(vgg.children())[:-1]` was the convolutions alone. It now ends in a pooling layer, so the features silently
    have another size.
    """

    name = "model-children"
    methods = ("children",)
    before = """
        import torchvision
        net = torchvision.models.vgg16()
        layers = list(net.children())[:-1]
    """
    after = """
        import torchvision
        net = torchvision.models.vgg16()
        layers = [child for name, child in net.named_children() if name != 'avgpool'][:-1]
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        builders = [_builder(origin, context) for origin in context.facts.origins(call.receiver or call)]
        for starts, (change, gained) in _GAINED.items():
            affected = [builder.startswith(starts) for builder in builders]
            if any(affected) and _goes_by_place(call, context) and context.before(change):
                message = f"This model has gained {', '.join(gained)} among its children, which moves the others."
                test = f"!= {gained[0]!r}" if len(gained) == 1 else f"not in {gained!r}"
                old = f"child for name, child in $net.named_children() if name {test}"
                if not all(affected) or gained[0] in context.facts.project.summaries[call.file.number].mentioned:
                    return todo(f"{message} Pick the layers by name.")
                if (outer := call.enclosing(n.Call)) and outer.args == [call] and outer.func.label == "list":
                    return fixed(message, context.edit.replace(outer, f"[{old}]", net=call.receiver))
                return fixed(message, context.edit.replace(call, f"({old})", net=call.receiver))
        return None


def _builder(origin: Node, context: Context) -> str:
    """The name of the function or class of `torchvision.models` that this calls, past any `.cuda()` or `.eval()`."""
    while isinstance(origin, n.Call) and origin.receiver and not context.name(origin.func):
        origin = origin.receiver
    name = context.name(origin.func) if isinstance(origin, n.Call) else None
    return name.rpartition(".")[2].lower() if name and name.startswith("torchvision.models.") else ""


def _goes_by_place(call: n.Call, context: Context) -> bool:
    """The first child is still the first, and a loop that treats all alike does no harm."""
    consumer = call.parent.parent if isinstance(call.parent, n.Argument) else call.parent
    if not isinstance(consumer, n.Call | n.ForClause):
        return False
    whole = consumer.parent if isinstance(consumer, n.ForClause) else consumer
    picks = [use.parent for use in context.facts.uses(whole)] if whole else []
    return not picks or not all(isinstance(it, n.Subscript) and it.index.text in ("0", ":1") for it in picks)
