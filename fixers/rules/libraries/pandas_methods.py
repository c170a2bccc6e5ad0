from collections.abc import Iterator

from fixers.analysis.scopes import scope_of
from fixers.analysis.values import Unknown
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, todo
from fixers.queries.numbers.frames import READERS, frames, has_named_columns, uses_pandas
from fixers.queries.origins import calls_behind
from fixers.queries.purity import Cost, can_repeat
from fixers.queries.python2.sequence_uses import callee
from fixers.queries.uses import call_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_SHARE_MEMORY = ("torch.from_numpy", "torch.as_tensor")


class PandasMethods(Rule):
    """Replace `as_matrix`, `append` and `ix` of a frame, and copy `values` where it is written to.

    `ix` read an integer as a label if the axis had integer labels, and as a position otherwise. The array that a
    frame gives out is read-only since pandas 3, which `torch.from_numpy` warns about. Where writing to it also changed
    a frame that is still in use, no copy does the same, and the rule gives a to-do.
    """

    name = "pandas-methods"
    labels = tuple((n.Attribute, name) for name in ("as_matrix", "append", "ix", "values"))
    before = "import pandas as pd\npoints = pd.read_csv(path).as_matrix()"
    after = "import pandas as pd\npoints = pd.read_csv(path).to_numpy(copy=True)"

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        call, edit, owner = call_of(node), context.edit, node.value
        if not uses_pandas(context):
            return None
        if call and (node.label == "values" or node.label == "append" and isinstance(call.parent, n.ExprStatement)):
            return None  # a dict's or a list's
        made = frames(owner, context)
        if context.facts.defines(owner, node.label) and not made.makers:
            return None
        if node.label == "ix":
            return (
                _ix(node.parent, node, context)
                if isinstance(node.parent, n.Subscript) and node.parent.value is node
                else None
            )
        if node.label == "as_matrix" and call:
            columns = call.arg(0, "columns")
            template = "$frame[$columns].to_numpy(copy=True)" if columns else "$frame.to_numpy(copy=True)"
            copied = edit.replace(call, template, frame=owner, columns=columns)
            if made.makers:
                return _copy("as_matrix is now to_numpy.", copied, call, owner, context)
            unknown = context.value(owner).only(Unknown) and not any(_made_elsewhere(owner, context))
            if unknown and context.predates("pandas-ix-removed").maybe:
                return todo("If this is a pandas frame, as_matrix is now to_numpy.", copied)
        if node.label == "append" and call and call.arguments:
            return _append(call, owner, context) if made.makers or call.argument(None, "ignore_index") else None
        if node.label == "values" and made.makers and any(_writes(use, context) for use in context.facts.uses(node)):
            copied = edit.replace(node, "$frame.to_numpy(copy=True)", frame=owner)
            if made.sure:
                return _copy("A frame's values are read-only.", copied, node, owner, context)
            return todo("If this is a pandas frame, its values are read-only. Copy them.", copied)
        return None


def _made_elsewhere(node: Node, context: Context) -> Iterator[bool]:
    """By a function of another library, such as SciPy's rotations, which still have an `as_matrix`."""
    return (bool(name) for name, _ in calls_behind(node, context))


def _copy(message: str, copied: Edit, array: Node, frame: Node, context: Context) -> Outcome:
    if any(_changes(use, context) for use in context.facts.uses(array)) and _outlives(frame):
        return todo(f"{message} Writing to this array also changed the frame; write to the frame itself.", copied)
    return fixed(message, copied)


def _outlives(frame: Node) -> bool:
    """Whether other code may read the frame afterwards."""
    while isinstance(frame, n.Subscript | n.Attribute):
        frame = frame.value
    if not isinstance(frame, n.Name):
        return False
    same = [each for each in scope_of(frame).find(n.Name) if each.label == frame.label]
    own = any(isinstance(each.parent, n.Assign) and is_stored(each) for each in same)
    return not own or any(each.start > frame.start and not is_stored(each) for each in same)


def _changes(use: Node, context: Context) -> bool:
    stored = isinstance(use.parent, n.Subscript) and use.parent.value is use and is_stored(use.parent)
    return stored or callee(use, context) == "numpy.random.shuffle" or isinstance(use, n.Name) and is_stored(use)


def _writes(use: Node, context: Context) -> bool:
    return callee(use, context) in _SHARE_MEMORY or _changes(use, context)


def _append(call: n.Call, frame: Node, context: Context) -> Outcome:
    other, edit = call.arguments[0].value, context.edit
    if any(
        name.endswith("Index") for name in (context.name(each.func) or "" for each in frames(frame, context).makers)
    ) or frame.label in ("index", "columns"):
        return None
    value, makers = context.value(other), {context.name(each.func) for each in frames(other, context).makers}
    own = {context.name(each.func) for each in frames(frame, context).makers}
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
    if frames(other, context).sure or value.common("kind"):
        return fixed("append is gone; concat does the same.", joined)
    return todo("append is gone. Use concat, and wrap a dict or a series in DataFrame([...]) first.", joined)


def _ix(subscript: n.Subscript, node: n.Attribute, context: Context) -> Outcome:
    index, edit = subscript.index, context.edit
    rows, columns = index.children[:2] if isinstance(index, n.Tuple) and len(index.children) == 2 else (index, None)
    makers, _, same_axes = frames(node.value, context)
    touched = (use.parent for each in makers for use in context.facts.uses(each))
    plain = same_axes and not any(isinstance(each, n.Attribute) and _relabels(each) for each in touched)
    numbered_rows = plain and all(_has_default_index(each, context) for each in makers)
    named_columns = plain and all(has_named_columns(each, context) for each in makers)
    if numbered_rows or _is_label(rows, context):
        if columns is None or _is_label(columns, context):
            return fixed("ix is gone; these are labels.", edit.rename(node, "loc"))
        if named_columns and _is_position(columns, context) and can_repeat(node.value, context, Cost.ARITHMETIC):
            if rows.text == ":":
                return fixed("ix is gone; these are positions.", edit.rename(node, "iloc"))
            named = edit.splice(columns, columns.start, columns.end, f"{node.value.text}.columns[{columns.text}]")
            return fixed("ix is gone; the row is a label, the column a position.", edit.rename(node, "loc"), named)
    return todo(
        "ix is gone. Use loc if the axis has integer labels (a slice then includes its end), else iloc.",
        edit.rename(node, "iloc"),
    )


def _relabels(attribute: n.Attribute) -> bool:
    call = call_of(attribute)
    if call and call.argument(None, "inplace"):
        return attribute.label in ("set_index", "rename", "set_axis")
    return attribute.label in ("index", "columns") and is_stored(attribute)


def _bounds(node: Node) -> list[Node]:
    return [part for part in node.children if part] if isinstance(node, n.Slice | n.List) else [node]


def _is_label(node: Node, context: Context) -> bool:
    return isinstance(node, n.Compare) or all(context.value(part).is_scalar("str") for part in _bounds(node))


def _is_position(node: Node, context: Context) -> bool:
    return all(context.value(part).is_int for part in _bounds(node))


def _has_default_index(maker: n.Call, context: Context) -> bool:
    if context.name(maker.func) in READERS:
        return not maker.starred and not maker.argument(None, "index_col")
    return context.name(maker.func) == "pandas.DataFrame" and not maker.argument(1, "index")
