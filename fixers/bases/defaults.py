"""The base of rules that are a table of defaults which have changed, and which a port must state."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.callees import Callee, callee_or_partial
from fixers.queries.spread import is_spread, may_hide_keywords
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class Default(NamedTuple):
    position: int | None
    keyword: str
    value: str | Callable[[Callee, Context], str | None]
    """The old default as a template, or what finds it for one call. None leaves a call that it cannot affect."""
    change: str | None = None
    """The id of the silent change. Without one, leaving the argument out now raises or warns."""
    advice: str = ""


class DefaultRule(Rule):
    """Set `defaults`. A row also covers `functools.partial`, and the constructors of a class's subclasses."""

    defaults: ClassVar[Mapping[str, Default]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.calls = (*cls.defaults, "functools.partial")
        if any(name.rpartition(".")[2][0].isupper() for name in cls.defaults):
            cls.methods = (*cls.methods, "__init__")

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = callee_or_partial(call, context)
        row = self.defaults.get(called.name) if called else None
        if not called or not row or _is_given(called, row, context):
            return None
        value = row.value if isinstance(row.value, str) else row.value(called, context)
        if value is None or row.change and not context.before(row.change):
            return None
        stated = f"{row.keyword}={value}"
        if may_hide_keywords(call, context) or call.argument(None, "*") and row.position is not None:
            silent = context.asked_era
            return todo(f"The default was {stated}. Add it unless these arguments set it.") if silent else None
        return self.state(called, row, stated, context)

    def state(self, called: Callee, row: Default, stated: str, context: Context) -> Outcome:
        done = fixed(f"The default was {stated}.", context.edit.add_argument(called.call, stated))
        return [done, note(row.advice)] if row.advice else done


def _is_given(called: Callee, row: Default, context: Context) -> bool:
    """Callers of a partial function may pass it by position, which a keyword would clash with."""
    call = called.call
    if called.argument(row.position, row.keyword) or is_spread(call, row.keyword, context):
        return True
    if row.position is None or context.name(call.func) != "functools.partial":
        return False
    later = (use.parent for use in context.facts.uses(call))
    return any(isinstance(it, n.Call) and len(it.args) + len(call.args) - 1 > row.position for it in later)
