from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import note
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_DRAWS = {"shuffle", "choice", "sample", "randint", "randrange"}


class ChangedResults(Python2Rule):
    """Point out results that differ in Python 3 and have no sensible rewrite.

    The same seed gives other shuffles, choices and integers. A dict now keeps the order of insertion, where it had
    that of its hashes, so numbering its keys gives other numbers. `str` of a float shows 17 digits, not 12.
    """

    name = "changed-results"
    calls = ("random.seed", "builtins.enumerate", "builtins.str")
    before = after = "import random\nrandom.seed(0)\nrandom.shuffle(rows)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name = context.name(call.func)
        if not context.python2 or not call.args:
            return None
        if name == "random.seed" and _DRAWS & context.facts.project.mentioned:
            return note(
                "With the same seed, random's shuffle, choice, sample and randint give other results than in Python 2."
            )
        if name == "builtins.enumerate" and _in_hash_order(call.args[0], context):
            return note("Python 2 numbered these in hash order. Old checkpoints need the old numbering.")
        value = context.value(call.args[0])
        if name == "builtins.str" and value.is_scalar("float") and value.const is None:
            return note(
                "str showed 12 digits of a float in Python 2, and now shows up to 17. '%.12g' gives the old digits."
            )
        return None


def _in_hash_order(node: Node, context: Context) -> bool:
    if isinstance(node, n.Call) and node.receiver and (node.method or "").endswith(("keys", "items", "values")):
        node = node.receiver
    ordered = any("OrderedDict" in origin.text for origin in context.facts.origins(node))
    return not ordered and context.value(node).common("kind") in ("dict", "set")
