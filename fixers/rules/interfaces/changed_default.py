from ast import literal_eval
from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.library import is_guarded
from fixers.queries.library_calls import literal, recorded_callees, written_for
from fixers.releases.interfaces import Timeline
from fixers.releases.interfaces.signatures import NOT_LITERAL, SENTINELS
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_SWEPT = ("torch", "torchvision", "python")
"""Their changes of behaviour are measured, and have rules of their own."""
_DRAWS = "matplotlib"
"""Its defaults change how a figure looks, and no result."""


class ChangedDefault(Rule):
    """Follow a library's default that has changed since the code was written.

    An old default that the code spells out is replaced where today's means the same, and reported where it only stood
    for "not given", since today's release may refuse it. A call that leaves the argument out gets a note.
    """

    name = "changed-default"
    changed_in = "any recorded release"
    before = "from sklearn.tree import DecisionTreeRegressor\ntree = DecisionTreeRegressor(criterion='mse')"
    after = "from sklearn.tree import DecisionTreeRegressor\ntree = DecisionTreeRegressor(criterion='squared_error')"
    general = True
    kinds = (n.Call,)

    def transform(self, call: n.Call, context: Context) -> Outcome:
        for name, entry, skip in recorded_callees(call, context)[:1]:
            if len(entry.signatures) > 1 and (entry.present or entry.moved) and entry.package not in _SWEPT:
                found = list(_changes(call, name, entry, skip, context))
                return found if found and not is_guarded(call, context) else None
        return None


def _changes(call: n.Call, name: str, entry: Timeline, skip: int, context: Context) -> Iterator[Proposal]:
    *olds, (_, today) = entry.signatures.items()
    then = entry.signature_at(written_for(entry.package, context)[1])
    for parameter, new in today.defaults.items():
        past = {at: old.defaults[parameter] for at, old in olds if old.defaults.get(parameter) not in (None, new)}
        if not past or new in (None, NOT_LITERAL):
            continue
        position = then.positional.index(parameter) + skip if parameter in then.positional else None
        argument = call.argument(position, parameter)
        was = literal(argument.value, context) if argument else then.defaults.get(parameter)
        if was is None or was not in past.values():
            continue
        last = max(at for at in past if past[at] == was)
        since = min(at for at in entry.signatures if at > last)
        change = f"The default of `{parameter}` in {name} changed from {was} to {new} {entry.when(since)}."
        same = entry.is_respelt(parameter, was)
        if argument is None:
            real = not (same or was in SENTINELS or new in SENTINELS) and _differ(was, new)
            if real and not call.starred and entry.package != _DRAWS:
                yield note(f"{change} State the old one if your results depend on it.")
            continue
        value, edit = argument.value, context.edit.replace(argument.value, "$new", new=new)
        if same and context.before(entry.release(since), entry.package):
            spelt_here = isinstance(value, n.String | n.Number) or value.text == was
            yield (fixed if spelt_here else todo)(f"{change} Both mean the same.", [edit] * spelt_here).of(value)
        elif was in SENTINELS and was == then.defaults.get(parameter):
            yield todo(f"{change} Check that today's release still takes {was} to mean the same.", edit).of(value)


def _differ(old: str, new: str) -> bool:
    """1 and True do not, nor do a list and a tuple of the same items."""
    try:
        values = [literal_eval(text) for text in (old, new)]
    except ValueError:  # inf or nan
        return True
    first, second = (tuple(value) if isinstance(value, list) else value for value in values)
    return bool(first != second)
