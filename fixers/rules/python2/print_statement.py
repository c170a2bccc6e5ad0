from collections.abc import Sequence

from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.edits.model import Code, Keep
from fixers.edits.templates import concatenate, keep
from fixers.findings import fixed, note
from fixers.queries.python2.dialect import has_future
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_MESSAGE = "print is a function."
_FORMATTING = ((n.BinOp, "%"), (n.Attribute, "format"))


class PrintStatement(Python2Rule):
    """Turn the print statement into a call that prints the same text.

    A final comma becomes `end=' '`, and no space follows a text that ends in a line break or a tab. Without the
    `print_function` import, Python 2 read `print(a, b)` as printing one tuple, and `print (a), b` as two values.
    """

    name = "print-statement"
    in_fallbacks = True
    kinds = (n.Print,)
    labels = ((n.Name, "print"),)
    before = "print >>log, 'epoch', epoch,"
    after = "print('epoch', epoch, end=' ', file=log)"

    def transform(self, node: Node, context: Context) -> Outcome:
        if isinstance(node, n.Print):
            return _statement(node, context)
        statement = node.enclosing(n.Statement)
        if not isinstance(statement, n.ExprStatement) or statement.start != node.start:
            return None
        call = call_of(node)
        if not (context.python2 or context.maybe_python2 and call and _is_formatted(call, context)):
            return None
        if not context.once(("prints", node.file.path), lambda: _is_statement_in(node)):
            return None
        if statement.value is node:
            return fixed(_MESSAGE, context.edit.splice(node, node.start, node.end, "print()"))
        if call is None:
            return None
        if statement.value is not call:
            return _starts_with_brackets(statement, call, context)
        if len(call.arguments) == 1 and not call.text[:-1].rstrip().endswith(","):
            return None
        opening = call.file.text.index("(", node.end)
        inside = (opening + 1, call.end - 1)
        edit = context.edit.splice(call, call.start, call.end, concatenate(["print((", Keep(inside, inside), "))"]))
        advice = "Python 2 printed a tuple here, and so does the port. Drop the inner brackets if that was not meant."
        return [fixed(_MESSAGE, edit), note(advice)]


def _is_formatted(call: n.Call, context: Context) -> bool:
    """`print ('%d') % n` and `print ('{}').format(n)` fail in Python 3, where print returns None."""
    after = call.parent
    return context.name(call.func) == "builtins.print" and (type(after), after and after.label) in _FORMATTING


def _is_statement_in(node: Node) -> bool:
    """Python 2 without the import refuses a `print` that takes keywords, or that does not open a statement."""
    for name in node.file.nodes:
        if type(name) is n.Name and name.label == "print":
            call, statement = call_of(name), name.enclosing(n.Statement)
            if (call and any(each.label for each in call.arguments)) or not statement or statement.start != name.start:
                return False
            if is_stored(name):
                return False
    return not has_future(node, "print_function")


def _statement(node: n.Print, context: Context) -> Outcome:
    values = node.values
    tight = [_ends_in_break(value, context) for value in values[:-1]]
    pieces: list[Code | Keep | str] = []
    if any(tight):
        for value, joined in zip(values, [*tight, True]):
            pieces += [keep(value)] if joined else [keep(value), context.edit.code(node, "' '")]
        pieces.append(context.edit.code(node, "sep=''"))
    elif len(values) == 1:
        pieces.append(keep(values[0]))
    elif values:
        span = values[0].outer_start, values[-1].outer_end
        pieces.append(Keep(span, span))
    if node.label and values:
        pieces.append(_ending(node, values[-1], context))
    if node.destination:
        pieces.append(concatenate(["file=", keep(node.destination)]))
    return _call(node, pieces, context)


def _starts_with_brackets(statement: n.ExprStatement, call: n.Call, context: Context) -> Outcome:
    """`print (a), b` and `print (a) % b`, which were parsed as if they began with a call."""
    values = statement.value.children if isinstance(statement.value, n.Tuple) else [statement.value]
    span = call.file.text.index("(", call.func.end), values[-1].outer_end
    last = values[-1]
    if last is call and len(call.arguments) == 1 and not call.text[:-1].rstrip().endswith(","):
        last = call.arguments[0].value
        span = last.outer_start, last.outer_end
    ending = [_ending(statement, last, context)] if statement.text.endswith(",") else []
    return _call(statement, [Keep(span, span), *ending], context)


def _call(statement: Node, arguments: Sequence[Code | Keep | str], context: Context) -> Outcome:
    separated = [piece for argument in arguments for piece in (", ", argument)][1:]
    code = concatenate(["print(", *separated, ")"])
    return fixed(_MESSAGE, context.edit.splice(statement, statement.start, statement.end, code))


def _ending(statement: Node, last: Node, context: Context) -> Code:
    """The soft space was written only by a later print of a value."""
    siblings = list(statement.parent.children) if statement.parent else [statement]
    following = siblings[siblings.index(statement) + 1 :][:1]
    closed = any(each.text == "print" or each.text.startswith("sys.stdout.write(") for each in following)
    return context.edit.code(statement, "end=''" if closed or _ends_in_break(last, context) else "end=' '")


def _ends_in_break(value: Node, context: Context) -> bool:
    match value:
        case n.BinOp(label="%"):
            return _ends_in_break(value.left, context)
        case n.BinOp(label="+"):
            return _ends_in_break(value.right, context)
        case n.Call(method="format", receiver=Node() as receiver):
            return _ends_in_break(receiver, context)
        case n.Call(method="readline"):
            return True
        case n.Name() if (loop := value.enclosing(n.For)) and loop.target.text == value.label:
            lines = context.facts.is_a(loop.iterable, "io.") or loop.iterable.text.endswith(".readlines()")
            return lines and not any(each.targets[0].text == value.label for each in loop.body.find(n.Assign))
    text = value.value if isinstance(value, n.String) else context.value(value).const
    return isinstance(text, str) and text.endswith(("\n", "\r", "\t"))
