from collections.abc import Collection

from fixers.analysis.values import Container, Items, Object, Ref
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.python2 import sequence_uses as uses_of
from fixers.queries.python2.dialect import is_python2_builtin, under_version_test
from fixers.queries.uses import call_taking
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_BUILTINS = ("map", "filter", "zip", "range")


class LazySequences(Python2Rule):
    """Make a list of `map`, `filter`, `zip`, `range` or a dict's keys where the code needs one.

    Python 2 returned lists. An iterator is empty after one pass: `filter(...)` given to an optimizer leaves nothing
    for `clip_grad_norm_`. A result that is only gone through once, on the spot, stays lazy.
    """

    name = "lazy-sequences"
    calls = tuple(f"builtins.{name}" for name in _BUILTINS)
    methods = ("keys", "values", "items")
    before = "lengths = np.array(map(len, rows))"
    after = "lengths = np.array(list(map(len, rows)))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        kind = _kind(call, context) if context.maybe_python2 and not under_version_test(call, context) else None
        if kind is None:
            return None
        if kind in ("map", "filter") and (special := _special(kind, call, context)):
            return special
        uses = set(context.facts.uses(call))
        direct = [use for use in uses if _is_whole(use, call, context)]
        if any(uses_of.refuses_list(use, context) for use in direct):
            return None
        listed = context.edit.wrap(call, "list($it)")
        message = f"{call.func.label}() gave a list in Python 2, and this code needs one."
        fails = any(_fails(use, kind, context) for use in uses)
        may_be_tensor = call.method == "values" and not context.value(call.receiver or call).of(Container)
        if may_be_tensor and any(uses_of.tells_list_from_tensor(use, context) for use in direct):
            advice = "If this is a dict, Python 2 gave a list here: write list(). A sparse tensor's values are right."
            return todo(advice, listed) if context.python2 or fails else None
        if fails:
            return fixed(message, listed, certain=True)
        if context.python2:
            return fixed(message, listed) if _differs(call, kind, uses, context) else None
        if kind in ("map", "filter", "zip") and any(_repeats(call, use, context) for use in uses):
            return todo("This iterator is empty after one pass. If the code is for Python 2, make it a list.", listed)
        return None


def _is_whole(use: Node, call: n.Call, context: Context) -> bool:
    """The uses of a sequence include those of its items."""
    return not isinstance(use, n.Subscript) and context.value(use).atoms == context.value(call).atoms


def _kind(call: n.Call, context: Context) -> str | None:
    if call.receiver is None:
        own = call.func.label in _BUILTINS and is_python2_builtin(call.func, context)
        return call.func.label if own else None
    value = context.value(call.receiver)
    if (
        call.method in _BUILTINS
        or call.arguments
        or value.tensors
        or context.facts.defines(call.receiver, call.method or "")
    ):
        return None
    if value.only(Ref) or any(each.name.startswith(("pandas.", "torch.nn.")) for each in value.of(Object)):
        return None
    return "view"


def _special(kind: str, call: n.Call, context: Context) -> Outcome:
    """`map(None, a, b)` padded with None, and `filter` gave a string for a string and a tuple for a tuple."""
    if len(call.args) < 2 or not context.python2:
        return None
    edit, given = context.edit, context.value(call.args[1])
    if kind == "map" and call.args[0].text == "None":
        template = "list(itertools.zip_longest($all))" if call.args[2:] else "list($all)"
        return fixed("map no longer takes None.", edit.replace(call, template, all=call.args[1:]))
    if kind == "filter" and not uses_of.iterates(call, context) and (given.is_scalar("str") or given.only(Items)):
        template = "tuple($it)" if given.only(Items) else "''.join($it)"
        return fixed("filter kept the type of a string or a tuple.", edit.wrap(call, template))
    return None


def _fails(use: Node, kind: str, context: Context) -> bool:
    return uses_of.needs_list(use, context) if kind == "range" else uses_of.needs_sequence(use, context, kind == "view")


def _differs(call: n.Call, kind: str, uses: Collection[Node], context: Context) -> bool:
    if kind == "range":
        return any(uses_of.shows(use, context) for use in uses)
    outer: Node = call
    while uses_of.callee(outer, context) in ("builtins.enumerate", "builtins.zip"):
        outer = call_taking(outer) or outer
    loop = outer.parent
    if isinstance(loop, n.For) and loop.iterable is outer:
        sources = [call.receiver] if call.receiver else call.args
        runs_code = kind == "map" and not context.name(call.arguments[0].value)
        return runs_code or any(uses_of.changed_in(loop.body, source) for source in sources)
    return not uses_of.iterates(call, context) and not (
        kind == "view" and uses_of.callee(call, context) == "builtins.len"
    )


def _repeats(call: n.Call, use: Node, context: Context) -> bool:
    """Whether a loop comes back to an iterator that was made outside it."""
    loops = (each for each in use.ancestors() if isinstance(each, n.For | n.While) and each.body.contains(use))
    same_function = use.enclosing(n.FunctionDef) is call.enclosing(n.FunctionDef)
    return same_function and isinstance(use, n.Name) and any(not loop.contains(call) for loop in loops)
