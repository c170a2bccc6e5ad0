import re
from collections.abc import Iterator

from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import Proposal, fixed, note, todo
from fixers.rewrites.fissix_fixers import edit_by_fissix
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.newer import may_name_two_classes


class Python2Syntax(Python2Rule):
    """Respell the statements, operators and numbers that only Python 2 reads.

    These are `except E, e`, `raise E, message`, the `exec` statement, backticks, `<>`, `0755`, `10L` and
    `[x for x in 1, 2]`. Since Python 3.14, `except A, B` catches two classes; where B may be one, it is respelt only in
    code that is known to be Python 2.
    """

    name = "python2-syntax"
    in_fallbacks = True
    kinds = (n.Backticks, n.Number, n.Compare, n.ForClause)
    labels = ((n.Handler, ","), (n.Keyword, "raise"), (n.Keyword, "exec"))
    before = "if mode <> 0644: raise ValueError, `mode`"
    after = "if mode != 0o644: raise ValueError(repr(mode))"

    def transform(self, node: Node, context: Context) -> Outcome:
        edit = context.edit
        match node:
            case n.Number() if (text := _number(node.label)) != node.label:
                return fixed(f"Write {text}.", edit.splice(node, node.start, node.end, text))
            case n.Compare() if "<>" in node.label:
                return fixed("Write != for <>.", _unequal(node, context))
            case n.ForClause(iterable=n.Tuple(label="") as values):
                return fixed(
                    "The tuple needs brackets.",
                    edit.replace(values, "($all,)" if len(values.children) == 1 else "($all)", all=values.children),
                )
            case n.Handler():
                return _handler(node, context)
            case n.Backticks():
                return _by_fissix("repr", "Write repr() for backticks.", node, context)
            case n.Keyword(label="exec"):
                return _exec(node, context)
            case n.Keyword(children=[first, second, *_]) if "," in node.file.text[first.outer_end : second.outer_start]:
                return _by_fissix("raise", "raise takes one exception.", node, context)
        return None


def _handler(node: n.Handler, context: Context) -> Outcome:
    bound = context.edit.splice(node, node.type.outer_end, node.target.outer_start, " as ")
    two = may_name_two_classes(node)
    if two and not context.python2:
        doubt = "Python 3.14 catches both, and Python 2 caught only the first. Say which it is with --from-python."
        return todo(doubt) if context.maybe_python2 else None
    if not isinstance(node.target, n.Name):
        return todo("Only a plain name can take the exception. Bind one with as, or put two classes in brackets.")
    advice = f"Python 2 caught only {node.type.text} here, and so does the port. To catch both, put them in brackets."
    return [fixed("Write except ... as.", bound), *[note(advice)] * two]


def _by_fissix(fixer: str, message: str, node: Node, context: Context) -> Proposal:
    edit = edit_by_fissix(fixer, node, context)
    return fixed(message, edit) if edit else todo(message)


def _exec(node: Node, context: Context) -> Iterator[Proposal]:
    yield _by_fissix("exec", "exec is a function.", node, context)
    if len(node.children) == 1 and node.enclosing(n.FunctionDef):
        yield todo("exec can no longer set a function's local variables. If it does, pass it a dict and read that.")


def _number(text: str) -> str:
    text = text.rstrip("lL")
    return "0o" + text.lstrip("0") if re.fullmatch(r"0+[1-7][0-7]*", text) else text


def _unequal(node: Node, context: Context) -> Iterator[Edit]:
    for operator, left, right in zip(node.label.split(","), node.children, node.children[1:]):
        if operator == "<>":
            start = node.file.text.index("<>", left.outer_end, right.outer_start)
            yield context.edit.splice(node, start, start + 2, "!=")
