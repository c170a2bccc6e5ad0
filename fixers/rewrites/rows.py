"""Rows that say what becomes of a keyword argument, and the edits that they stand for."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class Advice(NamedTuple):
    """What a person should do. For a removed module, add rows for the members that have a successor."""

    text: str


Form = str | Advice | None
"""A template for the whole argument, in which `$it` is its value. An empty one drops it, and None keeps it."""


class Becomes(NamedTuple):
    """What becomes of a keyword argument: by the `repr` of its value if that is a constant, or else `otherwise`."""

    otherwise: Form
    values: Mapping[str, Form] = {}

    def form(self, value: Node, context: Context) -> Form:
        return self.values.get(written_out(value, context) or "", self.otherwise)


def written_out(node: Node, context: Context) -> str | None:
    """The `repr` of a constant that is written out. A variable may get other values than the project gives it."""
    if any(part.label not in ("True", "False", "None") for part in node.find(n.Name)):
        return None
    constant = context.value(node).const
    return re.sub(r"\s", "", node.text) if constant is None else repr(constant)


def port_arguments(call: n.Call, rows: Mapping[str, Becomes], context: Context) -> Iterator[Proposal]:
    """Those that go are one finding, since their edits depend on each other."""
    given, dropped = {argument.label for argument in call.arguments}, []
    for argument in call.arguments:
        form = rows[argument.label].form(argument.value, context) if argument.label in rows else None
        old = f"{argument.label}={argument.value.text}" if len(argument.text) < 50 else f"{argument.label}="
        if isinstance(form, Advice):
            yield todo(f"{old} is no longer taken. {form.text}", at=argument)
        elif form == "":
            dropped.append(argument)
        elif form:
            new = form.replace("$it", "...")
            if given.intersection(re.findall(r"(\w+)=", form)) - {argument.label}:
                yield todo(f"{old} is now {new}, which this call sets too. Keep one of them.", at=argument)
            else:
                yield fixed(f"{old} is now {new}.", context.edit.replace(argument, form, it=argument.value))
    if dropped:
        names = ", ".join(f"{argument.label}=" for argument in dropped)
        yield fixed(f"Drop {names}, which is no longer taken or needed.", context.edit.remove_items(call, dropped))
