"""Move an import that now fails into the functions that need it, so that the rest of the file loads."""

from collections.abc import Sequence

from fixers.context import Context
from fixers.edits.model import Change
from fixers.edits.splicing import alone_on_its_lines
from fixers.queries.bindings import is_shared
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

IMPORTED_LATE = "Import it only where it is used, so that the rest of the file loads."
_MOST_PLACES = 3


def imported_late(alias: n.Alias, uses: Sequence[Node], context: Context) -> list[Change]:
    """Nothing if the file needs the name in order to load, or hands it on."""
    statement, places = alias.parent, list(dict.fromkeys(map(_statement_in_function, uses)))
    if not isinstance(statement, n.ImportFrom) or not isinstance(statement.parent, n.Module):
        return []
    found = [place for place in places if place and alone_on_its_lines([place])]
    if alias.label == "*" or not 0 < len(found) == len(places) <= _MOST_PLACES or is_shared(alias, context):
        return []
    line = f"from {statement.label} import {alias.text}"
    return [context.edit.drop_import(alias, always=True), *(context.edit.insert_before(it, line) for it in found)]


def _statement_in_function(use: Node) -> Node | None:
    statement = use.enclosing(n.Statement)
    in_block = statement and isinstance(statement.parent, n.Block)
    return statement if statement and in_block and statement.enclosing(n.FunctionDef) else None
