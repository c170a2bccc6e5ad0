"""The edits that turn a file from torchtext to the project's module."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from fixers.context import Context
from fixers.edits.model import Code, Edit
from fixers.rewrites.torchtext.lite import NAME
from fixers.rewrites.torchtext.mentions import Mention, imports_in, is_module, is_unused
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node


def redirected(
    file: File, mentions: Sequence[Mention], package: str, starred: Collection[str], context: Context
) -> Iterator[Edit]:
    """`starred` is what a star import must still give."""
    names = {each.node: each.successor or each.node.label for each in mentions}
    aliases = imports_in(file)
    written: set[tuple[Node | None, str]] = set()
    for statement in dict.fromkeys(alias.parent for alias in aliases if alias.parent):
        lines = dict.fromkeys(_lines(statement, aliases, names, package, starred, context))
        fresh = [line for line in lines if (statement.parent, line) not in written]
        written.update((statement.parent, line) for line in fresh)
        before = file.text[file.line_start(statement.start) : statement.start]
        text = ("; " if before.strip() else file.newline_at(statement.start) + before).join(fresh)
        edit = (
            context.edit.splice(statement, statement.start, statement.end, text)
            if text
            else context.edit.delete(statement)
        )
        bound = frozenset(alias.bound for alias in aliases)  # so that nothing else prunes these
        yield replace(edit, code=Code(edit.code.parts, names=bound))
    for node, name in names.items():
        if isinstance(node, n.Attribute | n.Name):
            yield from _use(node, name, context)


def _lines(
    statement: Node,
    ours: Collection[Node],
    names: Mapping[Node, str],
    package: str,
    starred: Collection[str],
    context: Context,
) -> Iterator[str]:
    assert isinstance(statement, n.Import | n.ImportFrom)
    if others := [alias.text for alias in statement.aliases if alias not in ours]:
        yield f"import {', '.join(others)}"
    members: list[str] = []
    for alias in (alias for alias in statement.aliases if alias in ours):
        bound = NAME if alias.bound == "torchtext" else alias.bound
        if alias.label == "*":
            members += sorted(starred)
        elif alias in names and isinstance(statement, n.ImportFrom):
            members.append(_bound(names[alias], bound))
        elif not is_unused(alias, context):
            yield f"from {package} " * bool(package) + f"import {_bound(NAME, bound)}"
    if members:
        dot = "." * bool(package.strip("."))
        yield f"from {package}{dot}{NAME} import {', '.join(members)}"


def _bound(name: str, to: str) -> str:
    return name if name == to else f"{name} as {to}"


def _use(node: Node, name: str, context: Context) -> Iterator[Edit]:
    """The project's module is flat, so `torchtext.data.utils.get_tokenizer` loses its middle."""
    root, is_member = node, not is_module(node, context)
    while isinstance(root, n.Attribute) and is_module(root.value, context):
        root = root.value
    text = NAME if root.text == "torchtext" else root.text
    if is_member:
        text = name if root is node else f"{text}.{name}"
    if text != node.text:
        yield context.edit.splice(node, node.start, node.end, text)
