"""Keywords that reach a call in a dict: `f(**options)`."""

from collections.abc import Callable

from fixers.analysis.values import Container
from fixers.context import Context
from fixers.queries.uses import call_taking
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def _dicts_with(call: n.Call, keyword: str, context: Context) -> list[Node]:
    def holds(node: Node) -> bool:
        return any(context.facts.cell(it.key, f"[{keyword}") for it in context.value(node).of(Container))

    return [it.value for it in call.arguments if it.label == "**" and holds(it.value)]


def is_spread(call: n.Call, keyword: str, context: Context) -> bool:
    return bool(_dicts_with(call, keyword, context))


def spread_entry(
    call: n.Call, keyword: str, alike: Callable[[n.Call], bool], context: Context
) -> n.Pair | n.Argument | None:
    """Where the keyword is written, if its dict is made in one place and serves only calls that are `alike`."""
    made = [origin for it in _dicts_with(call, keyword, context) for origin in context.facts.origins(it)]
    if len(made) != 1:
        return None
    for use in context.facts.uses(made[0]):
        taker = call_taking(use)
        if not taker or not use.parent or use.parent.label != "**" or not alike(taker):
            return None
    if isinstance(made[0], n.Call):
        return made[0].argument(None, keyword) if context.name(made[0].func) == "builtins.dict" else None
    pairs = (it for it in made[0].children if isinstance(it, n.Pair))
    return next((it for it in pairs if context.value(it.key).const == keyword), None)


def may_hide_keywords(call: n.Call, context: Context) -> bool:
    """Whether a `**` may pass more than the keys that the project writes. A function's `**kwargs` always may."""

    def is_written_out(settings: Node) -> bool:
        made = context.facts.origins(settings)
        plain = all(isinstance(it, n.Dict) or isinstance(it, n.Call) and _is_dict(it, context) for it in made)
        spread_only = all(use.parent and use.parent.label == "**" for it in made for use in context.facts.uses(it))
        closed = not any(it.label == "**" for each in made for it in each.children)
        return bool(made) and plain and spread_only and closed and context.facts.keywords(settings) is not None

    return not all(is_written_out(it.value) for it in call.arguments if it.label == "**")


def _is_dict(call: n.Call, context: Context) -> bool:
    return context.name(call.func) == "builtins.dict" and not call.args
