"""Add methods to a class, and statements to a method."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from fixers.context import Context
from fixers.edits.model import CannotEdit, Edit
from fixers.edits.splicing import alone_on_its_lines
from fixers.queries.classes import super_calls
from fixers.queries.uses import mentioning
from fixers.syntax import nodes as n


def _tidy(edit: Edit) -> Edit:
    """Without the indentation that a blank line of the template was given."""
    runs = groupby(edit.code.parts, lambda part: isinstance(part, str))
    joined = [part for is_text, run in runs for part in (["".join(map(str, run))] if is_text else run)]
    parts = (re.sub(r"[ \t]+(?=[\r\n])", "", it) if isinstance(it, str) else it for it in joined)
    return replace(edit, code=replace(edit.code, parts=tuple(parts)))


def define(header: str, body: Sequence[str]) -> str:
    return "\n    ".join([f"def {header}:", *"\n".join(body).split("\n")])


def add_before(method: n.FunctionDef, members: Sequence[str], context: Context) -> Edit:
    return _tidy(context.edit.insert_before(method, "\n\n".join(members) + "\n"))


def add_after(method: n.FunctionDef, members: Sequence[str], context: Context) -> Edit:
    return _tidy(context.edit.insert_after(method, "\n" + "\n\n".join(members)))


def open_with(definition: n.FunctionDef | n.ClassDef, lines: Sequence[str], context: Context) -> Edit:
    """Put statements first in a body, below any docstring. In `__init__` they follow the base's."""
    if definition.body.label == "inline":
        raise CannotEdit(f"the body of {definition.label} shares its line with the header")
    first, text = definition.body.statements[0], "\n".join(lines)
    if isinstance(definition, n.FunctionDef) and definition.label == "__init__":
        calls = super_calls(definition)
        found = [it for it in definition.body.statements if any(map(it.contains, calls))]
        if found and alone_on_its_lines(found[:1]):
            return context.edit.insert_after(found[0], text)
    if not alone_on_its_lines([first]):
        line_break = first.file.newline_at(first.start) + first.file.indent_at(first.start)
        return context.edit.splice(first, first.start, first.start, line_break.join([*lines, ""]))
    gap = "\n" * isinstance(definition, n.ClassDef)
    if isinstance(first, n.ExprStatement) and isinstance(first.value, n.String):
        return _tidy(context.edit.insert_after(first, gap + text))
    return _tidy(context.edit.insert_before(first, text + gap))


def mentions(name: str, context: Context) -> list[n.Attribute]:
    return [it for it in mentioning(name, context) if isinstance(it, n.Attribute)]


def unused_member(wanted: str, context: Context) -> str:
    project = context.facts.project
    return wanted if wanted not in project.members | project.mentioned else unused_member(f"{wanted}_", context)


def rename_method(method: n.FunctionDef, name: str, context: Context) -> Edit:
    return context.edit.splice(method.name, method.name.start, method.name.end, name)
