from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.rules.libraries.frames import frame_makers
from fixers.rules.python2.dialect import call_of, is_plain
from fixers.rules.python2.sequence_uses import callee
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_READERS = ("pandas.read_csv", "pandas.read_table", "pandas.read_excel")
_SHARE_MEMORY = ("torch.from_numpy", "torch.as_tensor", "numpy.random.shuffle")


class PandasMethods(Rule):
    """Replace `as_matrix`, `append` and `ix` of a frame, and copy `values` where it is written to.

    `ix` read an integer as a label if the axis had integer labels, and as a position otherwise. The array that a
    frame gives out is read-only since pandas 3, which `torch.from_numpy` warns about.
    """

    name = "pandas-methods"
    changed_in = "pandas 1.0 to 3.0"
    labels = tuple((n.Attribute, name) for name in ("as_matrix", "append", "ix", "values"))
    before = "import pandas as pd\npoints = pd.read_csv(path).as_matrix()"
    after = "import pandas as pd\npoints = pd.read_csv(path).to_numpy(copy=True)"

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        call, edit, owner = call_of(node), context.edit, node.value
        if not context.once("pandas", lambda: any("pandas" in each.text for each in context.facts.project.summaries)):
            return None
        if call and (node.label == "values" or node.label == "append" and isinstance(call.parent, n.ExprStatement)):
            return None  # a dict's or a list's
        if context.facts.defines(owner, node.label) and not frame_makers(owner, context):
            return None
        if node.label == "ix":
            return (
                _ix(node.parent, node, context)
                if isinstance(node.parent, n.Subscript) and node.parent.value is node
                else None
            )
        if node.label == "as_matrix" and call and (frame_makers(owner, context) or "Rotation" not in node.file.text):
            columns = call.arg(0, "columns")
            template = "$frame[$columns].to_numpy(copy=True)" if columns else "$frame.to_numpy(copy=True)"
            return fixed("as_matrix is now to_numpy.", edit.replace(call, template, frame=owner, columns=columns))
        if node.label == "append" and call and call.arguments:
            return (
                _append(call, owner, context)
                if frame_makers(owner, context) or call.argument(None, "ignore_index")
                else None
            )
        if (
            node.label == "values"
            and any(_writes(use, context) for use in context.facts.uses(node))
            and frame_makers(owner, context)
        ):
            return fixed(
                "A frame's values are read-only.", edit.replace(node, "$frame.to_numpy(copy=True)", frame=owner)
            )
        return None


def _writes(use: Node, context: Context) -> bool:
    stored = isinstance(use.parent, n.Subscript) and use.parent.value is use and is_stored(use.parent)
    return callee(use, context) in _SHARE_MEMORY or (isinstance(use, n.Name) and (stored or is_stored(use)))


def _append(call: n.Call, frame: Node, context: Context) -> Outcome:
    other, edit = call.arguments[0].value, context.edit
    if any(
        name.endswith("Index") for name in (context.name(each.func) or "" for each in frame_makers(frame, context))
    ) or frame.label in ("index", "columns"):
        return None
    value, makers = context.value(other), {context.name(each.func) for each in frame_makers(other, context)}
    own = {context.name(each.func) for each in frame_makers(frame, context)}
    rest = [each if each.label else edit.code(call, "ignore_index=$v", v=each.value) for each in call.arguments[1:]]
    one_row = (
        isinstance(other, n.Subscript) and other.value.label in ("loc", "iloc") and context.value(other.index).is_int
    )
    if value.common("kind") == "dict" or one_row or (makers == {"pandas.Series"} and own != makers):
        parts = "[$frame, pandas.DataFrame([$other])]"
    elif value.common("kind") == "list":
        parts = (
            "[$frame, *$other]"
            if not context.facts.elements(value).common("kind")
            else "[$frame, pandas.DataFrame($other)]"
        )
    else:
        parts = "[$frame, $other]"
    joined = edit.replace(call, f"pandas.concat({parts}, $rest)", frame=frame, other=other, rest=rest)
    if makers or value.common("kind"):
        return fixed("append is gone; concat does the same.", joined)
    return todo("append is gone. Use concat, and wrap a dict or a series in DataFrame([...]) first.", joined)


def _ix(subscript: n.Subscript, node: n.Attribute, context: Context) -> Outcome:
    index, edit = subscript.index, context.edit
    rows, columns = index.children[:2] if isinstance(index, n.Tuple) and len(index.children) == 2 else (index, None)
    makers = frame_makers(node.value, context)
    plain = bool(makers) and not {"set_index", "groupby", "pivot", "transpose"} & context.facts.project.mentioned
    numbered_rows = plain and all(_has_default_index(each, context) for each in makers)
    named_columns = plain and all(_has_named_columns(each, context) for each in makers)
    if numbered_rows or _is_label(rows, context):
        if columns is None or _is_label(columns, context):
            return fixed("ix is gone; these are labels.", edit.rename(node, "loc"))
        if named_columns and _is_position(columns, context) and is_plain(node.value):
            if rows.text == ":":
                return fixed("ix is gone; these are positions.", edit.rename(node, "iloc"))
            named = edit.splice(columns, columns.start, columns.end, f"{node.value.text}.columns[{columns.text}]")
            return fixed("ix is gone; the row is a label, the column a position.", edit.rename(node, "loc"), named)
    return todo(
        "ix is gone. Use loc if the axis has integer labels (a slice then includes its end), else iloc.",
        edit.rename(node, "iloc"),
    )


def _bounds(node: Node) -> list[Node]:
    return [part for part in node.children if part] if isinstance(node, n.Slice | n.List) else [node]


def _is_label(node: Node, context: Context) -> bool:
    return isinstance(node, n.Compare) or all(context.value(part).is_scalar("str") for part in _bounds(node))


def _is_position(node: Node, context: Context) -> bool:
    return all(context.value(part).is_int for part in _bounds(node))


def _has_default_index(maker: n.Call, context: Context) -> bool:
    if context.name(maker.func) in _READERS:
        return not maker.starred and not maker.argument(None, "index_col")
    return context.name(maker.func) == "pandas.DataFrame" and not maker.argument(1, "index")


def _has_named_columns(maker: n.Call, context: Context) -> bool:
    if context.name(maker.func) in _READERS:
        return not maker.argument(None, "header") or bool(maker.argument(None, "names"))
    names, data = maker.arg(2, "columns"), maker.arg(0, "data")
    if names:
        return context.facts.elements(context.value(names)).is_scalar("str")
    return isinstance(data, n.Dict) and all(isinstance(pair.children[0], n.String) for pair in data.children)
