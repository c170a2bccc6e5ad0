from collections.abc import Iterator

from fixers.bases.library import LibraryArguments
from fixers.bases.table import Advice
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.library import is_guarded, will_meet
from fixers.queries.numbers.frames import frames, is_column, uses_pandas
from fixers.queries.purity import can_repeat
from fixers.rewrites.rows import Becomes, written_out
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_READING = {
    "error_bad_lines": Becomes("on_bad_lines='error' if $it else 'warn'", {"False": "on_bad_lines='warn'", "True": ""}),
    "warn_bad_lines": Becomes(""),
    "delim_whitespace": Becomes(Advice(r"Give sep=r'\s+' where it is true."), {"True": r"sep=r'\s+'", "False": ""}),
    "squeeze": Becomes(Advice("Call squeeze('columns') on the result."), {"False": ""}),
}
_RENAMED = {"iteritems": "items", "applymap": "map", "get_values": "to_numpy"}
_FILLS = {"'ffill'": "ffill", "'pad'": "ffill", "'bfill'": "bfill", "'backfill'": "bfill"}
_ON_COLUMNS = ("fillna", "replace", "clip", "interpolate", "where", "mask")


class PandasArguments(LibraryArguments):
    """Port the arguments and methods that pandas renamed, and changes in place of a column.

    `frame['a'].fillna(0, inplace=True)` changed the frame. A column is now a copy, so the frame stays as it was.
    """

    name = "pandas-arguments"
    change = "pandas-arguments-removed"
    methods = (*_RENAMED, *_ON_COLUMNS, "apply", "split", "rsplit", "drop")
    example_era = ((1, 4), (3, 7))
    before = "import pandas as pd\nframe = pd.read_csv(path, error_bad_lines=False).fillna(method='ffill')"
    after = "import pandas as pd\nframe = pd.read_csv(path, on_bad_lines='warn').ffill()"
    arguments = {"pandas.read_csv": _READING, "pandas.read_table": _READING, "pandas.set_option": {}}

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        yield from super().transform(call, context)
        edit, owner = context.edit, call.receiver
        if not uses_pandas(context) or not will_meet(self.change, context):
            return
        if context.name(call.func) == "pandas.set_option" and len(call.args) == 2:
            option, value = call.args
            if written_out(option, context) in ("'precision'", "'max_columns'", "'max_rows'"):
                yield fixed(
                    "That name now fits several options.", edit.replace(option, f"'display.{option.text[1:-1]}'")
                )
            elif "max_colwidth" in option.text and value.text == "-1":
                yield fixed("No limit is now None.", edit.replace(value, "None"))
        if not owner or call.method not in self.methods or is_guarded(call, context):
            return
        sure, how = frames(owner, context).sure, call.argument(None, "method")
        if call.method in _RENAMED and (
            sure or call.method == "applymap" and not context.facts.defines(owner, "applymap")
        ):
            yield fixed(f"{call.method} is now {_RENAMED[call.method]}.", edit.rename(call.func, _RENAMED[call.method]))
        if call.method == "fillna" and how and (fill := _FILLS.get(written_out(how.value, context) or "")):
            yield fixed(f"That is now {fill}.", edit.rename(call.func, fill), edit.remove_items(call, [how]))
        if call.method == "apply" and is_column(owner, context) and (second := call.argument(1, "convert_dtype")):
            message = "A column's apply no longer takes convert_dtype."
            dropped = edit.remove_items(call, [second])
            usual = second.value.text in ("1", "True") and len(call.args) < 3
            yield fixed(message, dropped) if usual else todo(f"{message} Use astype(object) first.")
        if late := [
            edit.rename(it, name) for it, name in zip(call.arguments[1:], _keywords(call, context)) if not it.label
        ]:
            yield fixed("pandas now takes these by keyword.", late)
        if call.method in _ON_COLUMNS:
            yield from _in_place(call, owner, context)


def _keywords(call: n.Call, context: Context) -> tuple[str, ...]:
    """The names of the arguments after the first, where the call itself shows that it is pandas'."""
    owner = call.receiver
    if call.method in ("split", "rsplit") and isinstance(owner, n.Attribute) and owner.label == "str":
        return ("n", "expand") if owner.value.text != "self" else ()
    if call.method == "drop" and len(call.args) == 2 and call.args[1].text in ("0", "1") and owner:
        named = isinstance(call.args[0], n.List | n.String) and not context.name(call.func)
        return ("axis",) if named and not context.facts.defines(owner, "drop") else ()
    return ()


def _in_place(call: n.Call, column: Node, context: Context) -> Iterator[Proposal]:
    flag, statement = call.argument(None, "inplace"), call.parent
    if not flag or flag.value.text != "True" or not isinstance(statement, n.ExprStatement):
        return
    if not is_column(column, context):
        return
    message = "A column is now a copy, so changing it in place leaves the frame as it was. Assign the result."
    if not can_repeat(column, context):
        yield todo(message)
        return
    assigned = context.edit.splice(statement, statement.start, statement.start, f"{column.text} = ")
    yield fixed(message, assigned, context.edit.remove_items(call, [flag]))
