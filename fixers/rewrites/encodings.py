"""Move an encoding from `encode` or `decode` to the file that the text goes to or comes from."""

import codecs
from collections.abc import Iterator, Sequence

from fixers.context import Context
from fixers.edits.model import Edit
from fixers.queries.python2.sequence_uses import shows
from fixers.queries.python2.string_roots import formatted, roots
from fixers.queries.python2.text_values import is_text, mode_edits, openings, taken_as_bytes
from fixers.queries.uses import call_taking
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_KEYWORDS = ("encoding", "errors")


def _given(how: Sequence[n.Argument], context: Context) -> dict[str, object]:
    return {each.label or keyword: context.value(each.value).const for keyword, each in zip(_KEYWORDS, how)}


def _codec(name: object) -> str | None:
    try:
        return codecs.lookup(name).name if isinstance(name, str) else None
    except (LookupError, ValueError):
        return None


def is_reversible(how: Sequence[n.Argument], context: Context) -> bool:
    """False where the call is there to change the text: to read escapes, or to drop what is not ASCII."""
    given = _given(how, context)
    codec = _codec(given.get("encoding")) or ""
    return not codec.endswith("escape") and not (codec == "ascii" and given.get("errors", "strict") != "strict")


def encoding_edits(opening: n.Call, how: Sequence[n.Argument], context: Context) -> list[Edit] | None:
    """With the file's mode. None if the encoding is not known, or the file is decoded with another as well."""
    given = _given(how, context)
    rivals = [
        _given(each.arguments[each.method != "decode" :], context).get("encoding")
        for each in taken_as_bytes(opening, context)
        if isinstance(each, n.Call) and each.func.label in ("decode", "unicode")
    ]
    if stated := opening.arg(None, "encoding"):
        rivals.append(context.value(stated).const)
    if "encoding" in given:
        rivals = [each for each in (*rivals, given["encoding"]) if each and _codec(each) != "ascii"]
        if None in given.values() or len(set(map(_codec, rivals))) > 1:
            return None
        given["encoding"] = rivals[0] if rivals else None  # one spelling, so that the argument is added once
    added = [f"{key}={value!r}" for key, value in given.items() if value and not opening.argument(None, key)]
    return [*mode_edits(opening, context), *(context.edit.add_argument(opening, each) for each in added)]


def as_text(encoded: Node, context: Context) -> list[n.Call] | None:
    """The files that these bytes are written to, if they are only ever used as text."""
    files: list[n.Call] = []
    waiting = [(encoded, False)]
    for node, is_formatted in waiting:
        uses = list(context.facts.uses(node))
        if not uses and not is_formatted:
            return None
        for use in uses:
            if file := _written_to(use):
                if context.name(file) not in ("sys.stdout", "sys.stderr") and not is_text(file, context):
                    return None
                files += openings(roots(file, context), context)
            elif further := list(_joined(use, is_formatted, context)):
                waiting += [each for each in further if each not in waiting]
            elif not is_formatted and (isinstance(use.parent, n.Compare) or not shows(use, context)):
                return None
    return list(dict.fromkeys(files))


def _written_to(use: Node) -> Node | None:
    taker = call_taking(use)
    if isinstance(use.parent, n.Print):
        return use.parent.destination or None
    if taker and taker.func.label == "print":
        return taker.arg(None, "file")
    return taker.receiver if taker and taker.method == "write" else None


def _joined(use: Node, is_formatted: bool, context: Context) -> Iterator[tuple[Node, bool]]:
    """The longer string that it goes into, and whether that is text whatever went in."""
    parent = use.parent
    whole = parent.parent if isinstance(parent, n.Tuple | n.Argument) else parent
    if isinstance(parent, n.BinOp) and parent.label == "+":
        yield parent, is_formatted
    elif whole and use in formatted(whole, context):
        yield whole, True
