from typing import Any

from fixers.analysis.values import Container, Scalar, Stream
from fixers.context import Context, remembered
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_STATE = "numpy.random.get_state"


class RandomArguments(Rule):
    """Give `random.sample` a sequence, and `randint` and `randrange` integers.

    `sample` used to copy a set or a view of a dict in its own order, so a list draws the same items. A bound could be
    a float with a whole value, and a seed one of NumPy's integers.
    """

    name = "random-arguments"
    calls = ("random.sample", "random.randint", "random.randrange", "random.seed")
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
        if name == "random.seed":
            seeds = [it for it in call.args if _is_numpy_integer(it, context)]
            edits = [context.edit.wrap(it, "int($it)") for it in seeds]
            return fixed("A seed must be one of Python's own types.", edits) if edits else None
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


def _is_numpy_integer(seed: Node, context: Context) -> bool:
    value, origins = context.value(seed), (seed, *context.facts.origins(seed))
    if value.is_scalar("int") and any(atom.numpy for atom in value.of(Scalar)):
        return not any(it.func.label == "randint" for origin in origins for it in origin.find(n.Call))  # Python's own
    sums = (it for it in origins if isinstance(it, n.BinOp | n.Subscript))
    states = (it for origin in sums if not any(origin.find(n.String)) for it in origin.find(n.Subscript))
    return any(isinstance(it.value, n.Call) and context.name(it.value.func) == _STATE for it in states)


def _is_unordered(atom: Any) -> bool:
    return (type(atom) is Container and atom.kind in ("set", "dict")) or (type(atom) is Stream and atom.kind == "view")
