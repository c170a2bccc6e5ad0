"""The base of rules that are a table of qualified names. A row also covers every name below its own."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import fixed, todo
from fixers.queries import bindings
from fixers.queries.arguments import bind_values
from fixers.rewrites.late_import import IMPORTED_LATE, imported_late
from fixers.rewrites.rows import Advice
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class Move(NamedTuple):
    """The same function, class, constant or module under another qualified name, such as `builtins.int`."""

    to: str


class Expression(NamedTuple):
    """A template that has the name's value, such as `(str, bytes)`."""

    template: str


class Inline(NamedTuple):
    """A template for a call of the name: `Inline("a", "$a.item()")`. Every parameter is required."""

    parameters: str
    template: str


Row = Move | Expression | Inline | Advice


class TableRule(Rule):
    """Set `rows`. Override `use` where a name needs more than its row says; its import is still looked after."""

    rows: ClassVar[Mapping[str, Row]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.references = (*cls.rows, *(f"{name}.*" for name in cls.rows))

    def lookup(self, name: str | None) -> tuple[str, Row] | None:
        """The longest row that covers the name, with a move carried down to it."""
        key = name or ""
        while key and key not in self.rows:
            key = key.rpartition(".")[0]
        if not name or not key:
            return None
        row = self.rows[key]
        return key, Move(row.to + name[len(key) :]) if isinstance(row, Move) else row

    def transform(self, node: Node, context: Context) -> Outcome:
        name, found = context.name(node), self.lookup(context.name(node))
        if not name or not found or found[1] == Move(name):
            return None
        if isinstance(node, n.Alias):
            mine = not bindings.comes_from_project(node, context)
            return self._import(node, name, found[1], context) if mine else None
        if not bindings.spells_outside_name(node, context) or self._settled_elsewhere(node, found[0], context):
            return None
        return self.use(node, name, found[1], context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        edit = context.edit
        if isinstance(row, Advice):
            return todo(f"{name} is gone. {row.text}")
        if isinstance(row, Expression):
            return fixed(f"Replace {name} by {row.template}.", edit.replace(node, row.template))
        if isinstance(row, Inline):
            call, shown = node.parent, row.template.replace("$", "")
            given = bind_values(call, row.parameters) if isinstance(call, n.Call) and call.func is node else None
            if call is None or given is None or len(given) < len(row.parameters.split()):
                return todo(f"{name} is gone. A call of it is {shown}.")
            return fixed(f"Replace the call of {name} by {shown}.", edit.replace(call, row.template, **given))
        return fixed(f"Replace {name} by {row.to.removeprefix('builtins.')}.", _moved(node, row.to, context))

    def _settled_elsewhere(self, node: Node, key: str, context: Context) -> bool:
        """By the import, by a shorter dotted name with the same row, or by a longer one with a row of its own."""
        longest = self.lookup(context.name(bindings.dotted(node, context)[-1]))
        if longest and longest[0] != key:
            return True
        if isinstance(node, n.Attribute):
            shorter = self.lookup(context.name(node.value))
            return shorter is not None and shorter[0] == key
        aliases = [each for each in bindings.binders(node, context) if isinstance(each, n.Alias)]
        return any(self._keeps_name(alias, context) for alias in aliases)

    def _keeps_name(self, alias: n.Alias, context: Context) -> bool:
        """Whether the import is mended so that it binds the same name, and the uses can stay."""
        found = self.lookup(context.name(alias))
        if not found or isinstance(found[1], Advice | Inline) or _is_dotted_import(alias):
            return False
        if bindings.is_shared(alias, context):
            return True
        row = found[1]
        return (
            isinstance(row, Move)
            and not row.to.startswith("builtins.")
            and (bool(alias.asname) or row.to.rpartition(".")[2] == alias.bound)
        )

    def _import(self, alias: n.Alias, name: str, row: Row, context: Context) -> Outcome:
        edit, statement = context.edit, alias.parent
        assert statement is not None
        if alias.label == "*" and isinstance(row, Move):
            return fixed(f"Import from {row.to}.", _restated(alias, f"from {row.to} import *", context))
        if self._keeps_name(alias, context):
            return fixed(f"Bind {alias.bound} to what replaces {name}.", rebound(alias, row, context))
        if isinstance(row, Advice | Inline) and self._still_needed(alias, name, context):
            advice = row.text if isinstance(row, Advice) else "Other code relies on this import; define it here."
            if isinstance(row, Advice) and (moves := imported_late(alias, bindings.uses_of(alias, context), context)):
                return fixed(f"{name} is gone. {IMPORTED_LATE}", moves)
            return todo(f"{name} is gone. {advice}")
        message = f"Drop the import of {name}."
        if _is_dotted_import(alias):  # `import a.b` binds `a` too
            if isinstance(row, Move) and row.to.partition(".")[0] == alias.bound:
                return fixed(f"Import {row.to} instead.", edit.splice(alias, alias.start, alias.end, row.to))
            alone = edit.spelling(alias).visible(alias.bound, alias) == [alias]
            if alone and None in self._rows_used(alias, context):
                return fixed(message, edit.splice(alias, alias.start, alias.end, alias.bound))
        return fixed(message, edit.drop_import(alias, always=True))

    def _rows_used(self, alias: n.Alias, context: Context) -> list[Row | None]:
        names = (context.name(bindings.dotted(use, context)[-1]) for use in bindings.uses_of(alias, context))
        return [found[1] if (found := self.lookup(name)) else None for name in names]

    def _still_needed(self, alias: n.Alias, name: str, context: Context) -> bool:
        if alias.label == "*":
            return not any(key.startswith(f"{name}.") for key in self.rows)
        exported = (bindings.is_exported(alias, context) or bindings.is_fallback(alias)) and not _is_dotted_import(
            alias
        )
        return exported or any(isinstance(row, Advice) for row in self._rows_used(alias, context))


def _is_dotted_import(alias: n.Alias) -> bool:
    return isinstance(alias.parent, n.Import) and "." in alias.label and not alias.asname


def _moved(node: Node, to: str, context: Context) -> Change:
    """With the attribute that follows, which shows how much of the new name is a module to import."""
    above = bindings.dotted(node, context)[1:2]
    in_place = isinstance(node, n.Attribute) and context.name(node.value) == to.rpartition(".")[0]
    if above and not in_place and to.rpartition(".")[2].islower():
        return context.edit.retarget(above[0], f"{to}.{above[0].label}")
    return context.edit.retarget(node, to)


def rebound(alias: n.Alias, row: Row, context: Context) -> list[Change]:
    if not isinstance(row, Move):
        assert isinstance(row, Expression)
        return _restated(alias, f"{alias.bound} = {row.template}", context)
    module, _, last = row.to.rpartition(".")
    statement = alias.parent
    if isinstance(statement, n.Import) or not module:
        text = row.to if row.to == alias.bound else f"{row.to} as {alias.bound}"
        return _restated(alias, f"import {text}", context)
    text = last if last == alias.bound else f"{last} as {alias.bound}"
    if statement and statement.label == module:
        return [context.edit.splice(alias, alias.start, alias.end, text)]
    return _restated(alias, f"from {module} import {text}", context)


def _restated(alias: n.Alias, template: str, context: Context) -> list[Change]:
    """Put a statement in the place of one alias of an import."""
    statement = alias.parent
    assert statement is not None
    if len(statement.children) == 1:
        return [context.edit.replace(statement, template)]
    return [context.edit.drop_import(alias, always=True), context.edit.insert_after(statement, template)]
