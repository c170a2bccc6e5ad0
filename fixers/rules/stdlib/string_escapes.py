import re

from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.python2.dialect import has_future
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_LITERAL = re.compile(r"""#[^\r\n]*|([a-zA-Z]*)('''|\"\"\"|'|")((?:\\.|[^\\])*?)\2""", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]+\}|.)", re.DOTALL)
_UR_PREFIX = re.compile(r"""[uU][rR]['"]""")
_ALWAYS_VALID = "\r\n\\'\"abfnrtvx01234567"


class StringEscapes(Rule):
    """Spell out backslashes that start no escape, and drop Python 2's `ur` prefix.

    `'\\d'` now warns. In a plain Python 2 string `\\u` and `\\N` were no escapes either, so `'C:\\Users'` was valid.
    The value of every string stays the same; a plain string with an escape that Python 3 would read is a to-do.
    """

    name = "string-escapes"
    in_fallbacks = True
    kinds = (n.String,)
    before = "pattern = '\\d+'"
    after = "pattern = r'\\d+'"

    def transform(self, node: n.String, context: Context) -> Outcome:
        if "\\" not in node.text and not _UR_PREFIX.search(node.text):
            return None
        literals = [found for found in _LITERAL.finditer(node.file.text, node.start, node.end) if found[2]]
        if node.children or any("f" in found[1].lower() for found in literals):
            return None
        respelt = ((found, _respelt(found)) for found in literals)
        edits = [
            context.edit.splice(node, found.start(), found.end(), new) for found, new in respelt if new != found[0]
        ]
        if context.python2 and not has_future(node, "unicode_literals") and any(map(_names_a_letter, literals)):
            kept = [context.edit.splice(node, *each.span(), _respelt(each, was_bytes=True)) for each in literals]
            return todo("Python 2 kept \\u and \\N in a plain string. Unless the letter is meant, write \\\\.", kept)
        return fixed("Python 3 warns about, or refuses, this spelling of the string.", edits) if edits else None


def _names_a_letter(literal: re.Match[str]) -> bool:
    return not literal[1] and any(len(escape) > 1 for escape in _ESCAPE.findall(literal[3]))


def _respelt(literal: re.Match[str], was_bytes: bool = False) -> str:
    prefix, quote, body = literal.groups()
    kind, escapes = prefix.lower(), _ESCAPE.findall(body)
    if kind == "ur":  # raw, except for \u
        if any(len(each) > 1 and each[0] in "uU" for each in escapes):
            return quote + _ESCAPE.sub(_unraw, body) + quote
        return f"r{quote}{body}{quote}"

    def invalid(escape: str) -> bool:
        return "b" in kind or was_bytes and not kind if len(escape) > 1 else escape not in _ALWAYS_VALID

    if "r" in kind or not any(map(invalid, escapes)):
        return prefix + quote + body + quote
    if all(map(invalid, escapes)):
        return f"{'rb' if 'b' in kind else 'r'}{quote}{body}{quote}"
    return prefix + quote + _ESCAPE.sub(lambda found: "\\" * invalid(found[1]) + found[0], body) + quote


def _unraw(found: re.Match[str]) -> str:
    escape = found[1]
    if len(escape) > 1 and escape[0] in "uU":
        return found[0]
    return "\\\\" + {"\n": "\\n", "\\": "\\\\", "'": "\\'", '"': '\\"'}.get(escape, escape)
