"""Whether a Python 2 file or `str` holds text or bytes in the port. Every edit that depends on that asks here."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from fixers.analysis.values import agreed
from fixers.context import Context, remembered
from fixers.edits.model import Edit
from fixers.queries.python2.dialect import under_version_test
from fixers.queries.python2.sequence_uses import callee
from fixers.queries.python2.string_roots import roots
from fixers.queries.uses import call_of, call_taking
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

OPENERS = ("builtins.open", "builtins.file")

_MAKES_TEXT = re.compile(r"builtins\.(str|unicode|repr|raw_input)|json\.dumps|os\.path\.join")
_MAKES_BYTES = re.compile(
    r"gzip\.(open|GzipFile)|subprocess\.check_output|struct\.pack|urllib[\w.]*\.urlopen|zlib\.(de)?compress"
    r"|[\w.]*ickle\.dumps|base64\.\w+"
)
_NEEDS_BYTES = re.compile(r"(hashlib|struct|zlib)\.\w+|[\w.]*ickle\.loads|numpy\.frombuffer|io\.BytesIO")
_TAKES_BYTES = re.compile(rf"{_NEEDS_BYTES.pattern}|(base64|binascii)\.\w+|numpy\.fromstring|builtins\.byte(array|s)")
_BINARY_FORMAT = re.compile(
    r"(pickle|cPickle|six\.moves\.cPickle)\.(load|dump|Pickler|Unpickler)|torch\.(save|load)"
    r"|numpy\.(save|savez|load)|PIL\.Image\.open"
)
_CSV = {"csv.reader", "csv.writer", "csv.DictReader", "csv.DictWriter"}
_HIGH_BYTE = re.compile(r"(?<!\\)(?:\\\\)*\\(x[89a-fA-F]|[23][0-7][0-7])")

Content = Literal["bytes", "text", "csv", "both"]


def mode_of(opening: n.Call, context: Context) -> str | None:
    given = opening.arg(1, "mode")
    mode = context.value(given).const if given else "r"
    return mode if isinstance(mode, str) and opening.arguments and not opening.starred else None


def openings(nodes: list[Node], context: Context) -> list[n.Call]:
    return [each for each in nodes if isinstance(each, n.Call) and context.name(each.func) in OPENERS]


def is_text(node: Node, context: Context) -> bool | None:
    """Of a string or a file: True for text, False for bytes, None if it is not known or can be either."""
    return agreed(_is_text_root(root, context) for root in roots(node, context))


def spells_bytes(node: Node) -> bool:
    """A plain literal with an escape such as `\\xe9`, which was a byte and is now a letter."""
    return isinstance(node, n.String) and not node.label and bool(_HIGH_BYTE.search(node.text))


def _is_text_root(root: Node, context: Context) -> bool | None:
    if isinstance(root, n.String):
        return None if spells_bytes(root) else "b" not in root.label
    if isinstance(root, n.BinOp) and root.label == "%":
        return is_text(root.left, context) if isinstance(root.left, n.String) else None
    if not isinstance(root, n.Call) or context.facts.callees(root):
        return None
    name = context.name(root.func) or ""
    if name in OPENERS:
        mode, needed = mode_of(root, context), other_content(root, context)
        return None if mode is None or needed == "both" else ("b" in mode) == bool(needed)
    if _MAKES_BYTES.fullmatch(name):
        return None if root.arg(1, "mode") and name == "gzip.open" and "t" in (mode_of(root, context) or "t") else False
    if root.method == "encode" and isinstance(context.value(root.arg(0, "encoding") or root).const, str):
        return False
    return True if _MAKES_TEXT.fullmatch(name) or root.method == "format" else None


@remembered
def other_content(opening: Node, context: Context) -> Content | None:
    """What the file holds, if its mode says otherwise."""
    assert isinstance(opening, n.Call)
    mode = mode_of(opening, context)
    if mode is None or not context.maybe_python2 or under_version_test(opening, context):
        return None
    uses = [use for use in context.facts.uses(opening) if not _is_neutral(use)]
    binary = any(_needs_bytes(use, context) for use in uses)
    table = any(callee(use, context) in _CSV for use in uses)
    if "b" not in mode:
        textual = table or any(_reads_lines(use) or _writes_text(use, mode, context) for use in uses)
        return None if not binary else "both" if textual else "bytes"
    if table:
        return "both" if binary else "csv"
    if uses and all(_writes_text(use, mode, context) for use in uses):
        return "text"
    by_line = uses and context.python2 and all(map(_reads_lines, uses))
    return "text" if by_line and not taken_as_bytes(opening, context) else None


def mode_edits(opening: n.Call, context: Context) -> list[Edit]:
    """What puts the file in the mode of its content. An edit that relies on that mode takes these along."""
    mode, needed, edit = mode_of(opening, context) or "", other_content(opening, context), context.edit
    if not needed and "U" not in mode:
        return []
    mode = mode.replace("U", "") or "r"
    if needed:
        mode = mode.replace("b", "") if "b" in mode else mode.replace("t", "") + "b"
    if given := opening.arg(1, "mode"):
        made = edit.replace(given, repr(mode))
    else:
        made = edit.add_argument(opening, f"mode={mode!r}" if opening.arguments[-1].label else repr(mode))
    return [made, edit.add_argument(opening, "newline=''")] if needed == "csv" else [made]


def _method_call(use: Node) -> n.Call | None:
    return call_of(use.parent) if isinstance(use.parent, n.Attribute) else None


def _is_neutral(use: Node) -> bool:
    attribute = use.parent.label if isinstance(use.parent, n.Attribute) else ""
    return isinstance(use.parent, n.WithItem) or attribute in ("close", "flush", "name")


def _needs_bytes(use: Node, context: Context) -> bool:
    call = _method_call(use)
    if call and call.method == "read":
        takers = [callee(each, context) for each in context.facts.uses(call)]
        return bool(takers) and all(map(_NEEDS_BYTES.fullmatch, takers))
    if call and call.method == "write" and call.args:
        made = [each for each in roots(call.args[0], context) if isinstance(each, n.Call)]
        return any((context.name(each.func) or "").endswith(("ickle.dumps", "struct.pack")) for each in made)
    return bool(_BINARY_FORMAT.fullmatch(callee(use, context)))


def _writes_text(use: Node, mode: str, context: Context) -> bool:
    call, parent = _method_call(use), use.parent
    if call and call.method == "write" and call.args:
        read_back = any(
            "+" in (mode_of(each, context) or "") for each in openings(roots(call.args[0], context), context)
        )
        return "r" not in mode and not read_back and bool(is_text(call.args[0], context))
    printed = isinstance(parent, n.Argument) and parent.label == "file" and callee(use, context) == "builtins.print"
    return printed or isinstance(parent, n.Print) or callee(use, context) == "json.dump"


def _reads_lines(use: Node) -> bool:
    call, loop = _method_call(use), call_taking(use)
    if call and call.method == "read" and isinstance(call.parent, n.Attribute):
        return call.parent.label in ("split", "splitlines", "strip", "lower")
    use = loop if loop and loop.func.label == "enumerate" else use
    return isinstance(use.parent, n.For | n.ForClause) or bool(call and call.method in ("readline", "readlines"))


def taken_as_bytes(opening: n.Call, context: Context) -> list[Node]:
    """The expressions, in any file, that decode what was read from this file or otherwise need it as bytes."""
    sites = context.once("taken as bytes", lambda: _byte_takers(context)).get(opening.site, [])
    return [context.facts.project.node(site) for site in sites]


def _byte_takers(context: Context) -> dict[int, list[int]]:
    project, found = context.facts.project, defaultdict(list)
    for number in range(len(project.summaries)):
        for taker, taken in _takers(project.module(number), context):
            for opening in openings(roots(taken, context, through_formatting=True), context):
                found[opening.site].append(taker.site)
    return found


def _takers(module: n.Module, context: Context) -> Iterator[tuple[Node, Node]]:
    for call in module.file.of(n.Call):
        name = context.name(call.func) or ""
        if call.receiver and call.method == "decode":
            yield call, call.receiver
        elif call.args and (_TAKES_BYTES.fullmatch(name) or name == "builtins.unicode" and call.arguments[1:]):
            yield from ((call, each) for each in call.args)
        elif call.receiver and call.args and _is_byte_sink(call, call.receiver, context):
            yield call, call.args[0]
    for literal in module.file.of(n.String):
        if "b" in literal.label and (other := partner(literal)):
            yield literal, other


def _is_byte_sink(call: n.Call, receiver: Node, context: Context) -> bool:
    if call.method not in ("write", "writelines", "update"):
        return call.method in ("send", "sendall")
    made = [each for each in roots(receiver, context) if isinstance(each, n.Call)]
    names = [context.name(each.func) or "" for each in made]
    binary = any("b" in (mode_of(each, context) or "b") for each in openings(list(made), context))
    return binary or any(_TAKES_BYTES.fullmatch(name) or _MAKES_BYTES.fullmatch(name) for name in names)


def partner(literal: Node) -> Node | None:
    """The string that this one is compared with, added to or looked for in, which must be of the same kind."""
    match parent := literal.parent:
        case n.Compare(label="==" | "!=" | "in" | "not in") | n.BinOp(label="+"):
            return parent.right if literal is parent.left else parent.left
        case n.Argument(parent=n.Call(receiver=Node() as receiver) as call):
            searches = ("startswith", "endswith", "split", "strip", "rstrip", "lstrip", "replace", "find", "partition")
            return receiver if call.method in searches else None
    return None
