from collections.abc import Iterator

from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.edits.model import CannotEdit, Edit
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored


class TupleParameters(Python2Rule):
    """Take a tuple as one parameter, since a signature can no longer unpack it.

    A function unpacks it in its first statement, and a lambda indexes it.
    """

    name = "tuple-parameters"
    in_fallbacks = True
    kinds = (n.Parameter,)
    before = "ranked = sorted(pairs, key=lambda (word, count): -count)"
    after = "ranked = sorted(pairs, key=lambda word_count: -word_count[1])"

    def transform(self, parameter: n.Parameter, context: Context) -> Outcome:
        target, edit = parameter.target, context.edit
        if isinstance(target, n.Name) and parameter.text.startswith("("):
            end = parameter.file.text.index(")", target.end) + 1
            return fixed(
                "A parameter takes no brackets.",
                edit.splice(parameter, parameter.start, max(end, target.outer_end), target.label),
            )
        function = parameter.enclosing(n.FunctionDef, n.Lambda)
        if not isinstance(target, n.Tuple) or function is None:
            return None
        paths = dict(_paths(target, ""))
        words = [word for word in paths if word.strip("_")]
        name = edit.spelling(target).unused_name("_".join(words) if 1 < len(words) < 4 else "item")
        if sum(isinstance(each.target, n.Tuple) for each in parameter.parent.children) > 1 and name.startswith("item"):  # type: ignore[union-attr]
            name = edit.spelling(target).unused_name(f"item_{parameter.start - function.start}")
        renamed = edit.splice(parameter, target.outer_start, target.outer_end, name)
        if isinstance(function, n.Lambda):
            return fixed("A lambda cannot unpack its parameter.", renamed, _indexed(function, name, paths, context))
        return fixed(
            "Unpack the parameter in the body.", renamed, _unpacked(function, f"{_pattern(target)} = {name}", context)
        )


def _paths(target: Node, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(target, n.Name):
        yield target.label, path
    for index, part in enumerate(target.children):
        yield from _paths(part, f"{path}[{index}]")


def _pattern(target: Node) -> str:
    parts = [part.label if isinstance(part, n.Name) else f"({_pattern(part)})" for part in target.children]
    return ", ".join(parts) + "," * (len(parts) == 1)


def _indexed(function: n.Lambda, name: str, paths: dict[str, str], context: Context) -> list[Edit]:
    uses = [use for use in function.body.find(n.Name) if use.label in paths]
    if any(map(is_stored, uses)):
        raise CannotEdit("the lambda binds one of these names again")
    return [context.edit.splice(use, use.start, use.end, name + paths[use.label]) for use in uses]


def _unpacked(function: Node, line: str, context: Context) -> Edit:
    body = function.children[-1]
    first, file = body.children[0], function.file
    separator = "; " if body.label == "inline" else file.newline_at(first.start) + file.indent_at(first.start)
    if isinstance(first, n.ExprStatement) and isinstance(first.value, n.String):
        return context.edit.splice(function, first.end, first.end, separator + line)
    return context.edit.splice(function, first.start, first.start, line + separator)
