from typing import Any

from fixers.analysis.values import Container, Scalar, Stream
from fixers.context import Context, remembered
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class RandomArguments(Rule):
    """Give `random.sample` a sequence, and `randint` and `randrange` integers.

    `sample` used to copy a set or a view of a dict in its own order, so a list draws the same items. A bound could be
    a float with a whole value.
    """

    name = "random-arguments"
    calls = ("random.sample", "random.randint", "random.randrange")
    methods = ("sample", "randint", "randrange")
    before = "import random\npair = random.sample(set(labels), 2)"
    after = "import random\npair = random.sample(list(set(labels)), 2)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name = context.name(call.func) or ""
        if not name.startswith("random.") and not (
            call.receiver and context.facts.is_a(call.receiver, "random.Random")
        ):
            return None
        if (name or call.method or "").endswith("sample"):
            pool = call.arg(0, "population")
            if pool is None:
                return None
            view = isinstance(pool, n.Call) and pool.method in ("keys", "items") and not pool.arguments
            if view or any(map(_is_unordered, context.value(pool).atoms)):
                return fixed("sample needs a sequence.", context.edit.wrap(pool, "list($it)"))
            return None
        floats = [arg for arg in call.args if _is_float(arg, context)]
        return (
            fixed("The bounds must be integers.", [context.edit.wrap(arg, "int($it)") for arg in floats])
            if floats
            else None
        )


@remembered
def _is_float(bound: Node, context: Context, depth: int = 4) -> bool:
    """Surely, on some path. The analysis also says "int or float" where it cannot tell, as for `.item()`."""
    value = context.value(bound)
    if value.is_scalar("float"):
        return True
    if not depth or not any(atom.type == "float" for atom in value.of(Scalar)):
        return False
    earlier = bound.children if isinstance(bound, n.BinOp | n.UnaryOp) else context.facts.origins(bound)
    return any(_is_float(each, context, depth - 1) for each in earlier if each is not bound)


def _is_unordered(atom: Any) -> bool:
    return (type(atom) is Container and atom.kind in ("set", "dict")) or (type(atom) is Stream and atom.kind == "view")
