"""Whether a value is a pandas frame or series, traced back to the call that made it."""

from typing import NamedTuple

from fixers.context import Context, remembered
from fixers.queries.origins import steps_back
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

READERS = ("pandas.read_csv", "pandas.read_table", "pandas.read_excel")
_MAKE_FRAMES = ("read_csv", "read_table", "read_excel", "read_parquet", "DataFrame", "from_dict", "concat", "merge")
_NO_COLUMNS = {"T", "loc", "iloc", "ix", "at", "iat", "index", "columns", "str", "dt", "attrs"}
_LEAVE_PANDAS = {"values", "as_matrix", "to_numpy", "tolist", "to_dict", "shape", "unique", "size", "item", "to_list"}
_KEEP_THE_AXES = {"loc", "iloc", "ix", "copy", "head", "tail", "sample", "dropna", "fillna", "astype", "replace"}
_KEEP_THE_AXES |= {"drop", "drop_duplicates", "sort_values", "sort_index", "query", "append"}


class Frames(NamedTuple):
    makers: list[n.Call]
    """The calls of pandas that the value may derive from."""
    sure: bool
    """It derives from nothing else."""
    same_axes: bool
    """And its rows and columns are labelled as they were there."""


@remembered
def frames(node: Node, context: Context) -> Frames:
    makers, sure, same_axes, waiting, seen = [], True, True, [node], {node}
    for each in waiting:
        if isinstance(each, n.Call) and (context.name(each.func) or "").startswith("pandas."):
            makers.append(each)
        elif not context.value(each).is_none:
            earlier = _earlier(each, context)
            sure &= bool(earlier)
            same_axes &= each.label in _KEEP_THE_AXES if _steps_into(each) else not isinstance(each, n.BinOp)
            waiting += [part for part in earlier if part not in seen]
            seen.update(earlier)
    return Frames(makers, sure and bool(makers), sure and bool(makers) and same_axes)


def _steps_into(node: Node) -> bool:
    return isinstance(node, n.Attribute) and node.value.text != "self"


def _earlier(node: Node, context: Context) -> list[Node]:
    value = context.value(node)
    if value.tensors or value.is_array or value.common("kind") or value.common("type"):
        return []
    origins = [each for each in context.facts.origins(node) if each is not node and not context.facts.callees(each)]
    match node:
        case n.Call() if context.name(node.func):
            return []
        case n.Call(func=n.Attribute() as part) if not context.facts.callees(node):
            return [part]
        case n.Subscript(value=part) if not context.value(part).common("kind") and not context.facts.callees(node):
            return [part]
        case n.BinOp() | n.Compare() | n.UnaryOp():
            return [each for each in node.children if not context.value(each).is_number]
        case n.Attribute() if _steps_into(node):
            return [] if node.label in _LEAVE_PANDAS else [node.value]
    return origins


def uses_pandas(context: Context) -> bool:
    imports = (name for summary in context.facts.project.summaries for name in summary.imports)
    return context.once(uses_pandas, lambda: any(name.partition(".")[0] == "pandas" for name in imports))


def is_column(node: Node, context: Context) -> bool:
    """`frame['a']` or `frame.a`."""
    if isinstance(node, n.Subscript):
        named = context.value(node.index).is_scalar("str") and node.value.label not in _NO_COLUMNS
    else:
        named = _steps_into(node) and node.label not in _NO_COLUMNS | _LEAVE_PANDAS
    if not named or not isinstance(node, n.Subscript | n.Attribute) or "groupby" in node.text:
        return False
    made = frames(node.value, context)
    tables = all(call.func.label in _MAKE_FRAMES and not call.argument(None, "sheet_name") for call in made.makers)
    steps = steps_back(node.value, context)
    parts = any(table_of_row(it, context) for it in steps)
    return made.sure and tables and not parts


def table_of_row(node: Node, context: Context) -> Node | None:
    """The `frame` of `frame.iloc[i]` or `frame.loc[i, :]`."""
    match node:
        case n.Subscript(value=n.Attribute(label="loc" | "iloc", value=table), index=index):
            one = index.children[0] if isinstance(index, n.Tuple) and index.children[-1].text == ":" else index
            function = node.enclosing(n.FunctionDef)
            asked = (
                function
                and function.label == "__getitem__"
                and one.text in [it.name for it in function.parameters.items]
            )
            return table if asked or context.value(one).is_int else None
    return None


def has_named_columns(maker: n.Call, context: Context) -> bool:
    if context.name(maker.func) in READERS:
        return not maker.argument(None, "header") or bool(maker.argument(None, "names"))
    names, data = maker.arg(2, "columns"), maker.arg(0, "data")
    if names:
        return context.facts.elements(context.value(names)).is_scalar("str")
    return isinstance(data, n.Dict) and all(isinstance(pair.children[0], n.String) for pair in data.children)
