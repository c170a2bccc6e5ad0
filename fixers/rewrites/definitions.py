"""Put a small function, or a statement, below a file's imports. Asked for twice, it appears once."""

import re
from dataclasses import replace
from inspect import cleandoc

from fixers.context import Context
from fixers.edits.model import Edit
from fixers.edits.templates import concatenate
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def free_name(wanted: str, at: Node, context: Context, replaces: str = "") -> str:
    """`wanted`, unless the file uses that name for anything but `replaces`, a qualified name."""
    named = (node for node in at.file.nodes if type(node) is n.Name and node.label == wanted)
    if all(context.name(node) == replaces for node in named):
        return wanted
    return context.edit.spelling(at).unused_name(f"_{wanted}")


def below_imports(template: str, at: Node, context: Context) -> list[Edit]:
    """The template is plain code; qualified names in it are spelt and imported as usual."""
    file, module = at.file, at.file.nodes[-1]
    last = _last_opening_import(module)
    follower = next((each for each in module.children if last is None or each.start > last.start), module)
    position = file.next_line_start(last.end) if last else file.line_start(follower.start)
    newline, text = file.newline_at(position), cleandoc(template)
    gap = 2 if text.startswith(("def ", "class ", "@")) else 1
    code = concatenate(["\n" * gap * bool(last), context.edit.code(follower, text), "\n"])
    code = replace(code, parts=tuple(p.replace("\n", newline) if isinstance(p, str) else p for p in code.parts))
    blank = len(re.findall(r"\r\n?|\n", re.compile(r"\s*").match(file.text, position)[0]))  # type: ignore[index]
    padding = context.edit.splice(module, position, position, newline)
    lacking = [replace(padding, order=-line) for line in range(1, gap - blank + 1)]
    return [context.edit.splice(module, position, position, code), *lacking]


def _last_opening_import(module: Node) -> Node | None:
    """Imports may be interleaved with set-up such as `sys.path.append(...)`. A docstring stands in for them."""
    last = None
    for statement in module.children:
        docstring = isinstance(statement, n.ExprStatement) and isinstance(statement.value, n.String)
        if isinstance(statement, n.Import | n.ImportFrom) or (docstring and last is None):
            last = statement
        elif not docstring and not re.match(r"(sys|os|matplotlib|mpl|warnings)\.|__\w+__ =", statement.text):
            break
    return last


def use_helper(source: str, node: Node, context: Context) -> list[Edit]:
    """Define the function or class of this source in the node's file, and put its name in the node's place."""
    defined = re.search(r"(?:def|class) (\w+)", source)
    assert defined
    name = free_name(defined[1], node, context, replaces=context.name(node) or "")
    renamed = source[: defined.start(1)] + name + source[defined.end(1) :]
    return [*below_imports(renamed, node, context), context.edit.splice(node, node.start, node.end, name)]
