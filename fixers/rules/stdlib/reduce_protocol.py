from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class ReduceProtocol(Rule):
    """Give `__reduce_ex__` the protocol that it used to assume.

    `object.__reduce_ex__` took protocol 0 where none was given, and now needs one.
    """

    name = "reduce-protocol"
    methods = ("__reduce_ex__",)
    before = "state = record.__reduce_ex__()"
    after = "state = record.__reduce_ex__(0)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner = call.func.children[0]
        unbound = context.name(owner) == "builtins.object"
        if len(call.arguments) != unbound or call.starred:
            return None
        through_super = isinstance(owner, n.Call) and context.name(owner.func) == "builtins.super"
        if context.facts.defines(owner, "__reduce_ex__") and not (through_super and context.value(owner).unknown):
            return None
        return fixed("The default protocol was 0.", context.edit.add_argument(call, "0"))
