import codecs
from collections.abc import Sequence

from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome
from fixers.rules.python2.dialect import Python2Rule, is_plain, passed_to, under_version_test
from fixers.rules.python2.sequence_uses import shows
from fixers.rules.python2.text_values import OPENERS, is_text, mode_of, opened_by, roots
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_HASHES = tuple(f"hashlib.{name}" for name in ("md5", "sha1", "sha256", "sha512"))


class TextAndBytes(Python2Rule):
    """Decode, encode and hash strings as Python 3 wants, where their origin is known.

    What Python 2 read from a text file was bytes, and now is text: the encoding moves from `decode` to `open`. A
    string that was encoded only to be printed or written is left as text. A hash needs bytes.
    """

    name = "text-and-bytes"
    methods = ("decode", "encode", "translate")
    calls = ("builtins.unicode", *_HASHES)
    before = "words = open(path).read().decode('utf-8').split()"
    after = "words = open(path, encoding='utf-8').read().split()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        name, edit = context.name(call.func), context.edit
        if not call.args or not context.maybe_python2 or under_version_test(call):
            return None
        if name in _HASHES:
            return (
                fixed("A hash takes bytes.", edit.wrap(call.args[0], "$it.encode()"))
                if is_text(call.args[0], context)
                else None
            )
        if name == "builtins.unicode":
            return _decoded(call, call.args[0], call.arguments[1:], context) if call.arguments[1:] else None
        if name or call.receiver is None or context.value(call.receiver).tensors:
            return None
        if call.method == "translate":
            if (
                len(call.args) != 2
                or call.args[0].text != "None"
                or is_text(call.receiver, context) is False
                or not context.python2
            ):
                return None
            table = edit.replace(
                call, "$text.translate(str.maketrans('', '', $drop))", text=call.receiver, drop=call.args[1]
            )
            return fixed("translate takes one table.", table)
        codec = context.value(call.args[0]).const
        if codec in ("hex", "base64", "zlib", "string_escape", "string-escape", "rot13"):
            return todo(f"Strings no longer know the {codec} codec. Use codecs.{call.method} on bytes.")
        if not _is_encoding(codec):
            return None
        return (
            _decoded(call, call.receiver, call.arguments, context)
            if call.method == "decode"
            else _encoded(call, call.receiver, context)
        )


def _is_encoding(name: object) -> bool:
    try:
        return isinstance(name, str) and bool(codecs.lookup(name))
    except LookupError:
        return False


def _decoded(call: n.Call, subject: Node, how: Sequence[n.Argument], context: Context) -> Outcome:
    edit, text = context.edit, is_text(subject, context)
    if text:
        openings = [
            root for root in roots(subject, context) if isinstance(root, n.Call) and context.name(root.func) in OPENERS
        ]
        keywords = [(each.label or keyword, each.value) for keyword, each in zip(("encoding", "errors"), how)]
        moved = [
            edit.add_argument(opening, f"{keyword}=$value", value=value.text)
            for opening in openings
            for keyword, value in keywords
            if isinstance(value, n.String) and not opening.argument(None, keyword)
        ]
        return fixed("This is text already.", edit.replace(call, "$text", text=subject), moved)
    if call.method == "decode" and (text is False or not context.python2):
        return None
    if text is False:
        return fixed("unicode is now str.", edit.retarget(call.func, "builtins.str"))
    either = edit.replace(call, "$s.decode($how) if isinstance($s, bytes) else $s", s=subject, how=how)
    if is_plain(subject):
        return fixed("Decode only what is still bytes.", either)
    return todo("If this is text in Python 3, it cannot be decoded again: drop the decoding.", either)


def _encoded(call: n.Call, subject: Node, context: Context) -> Outcome:
    if not context.python2 or not _serves_as_text(call, context):
        return None
    if len(call.arguments) > 1:  # such as 'ascii', 'ignore', which drops letters
        return fixed(
            "Encoding gives bytes; this must be text.",
            context.edit.wrap(call, "$it.decode($codec)", codec=call.args[0].text),
        )
    return fixed("Encoding gives bytes; this must be text.", context.edit.replace(call, "$text", text=subject))


def _serves_as_text(call: n.Call, context: Context) -> bool:
    def as_text(use: Node) -> bool:
        taker, parent = passed_to(use), use.parent
        if taker and taker.method == "write" and taker.receiver:
            modes = [mode_of(opening, context) or "b" for opening in opened_by(taker.receiver, context)]
            return context.name(taker.receiver) == "sys.stdout" or (bool(modes) and "b" not in "".join(modes))
        if isinstance(parent, n.BinOp) and parent.label == "+":
            return any(isinstance(each, n.String) and not each.label for each in parent.children)
        return shows(use, context) and not isinstance(parent, n.Compare)

    uses = list(context.facts.uses(call))
    return bool(uses) and all(map(as_text, uses))
