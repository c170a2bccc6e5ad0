"""A C++ file with all but its live code blanked out, so that patterns can search it. Offsets stay as they are."""

import re
from collections.abc import Iterator

from fixers.findings import Splice
from fixers.syntax.base import Span

NATIVE = r"[^/]*\.(c|cc|cpp|cxx|cu|h|hh|hpp|cuh|inl)"
"""How the path of such a file ends."""
INCLUDE = re.compile(r"""(?m)^[ \t]*#[ \t]*include[ \t]*[<"](?P<header>[^>"\r\n]+)[>"]""")

_NOT_CODE = re.compile(
    r"""(?P<include>^[ \t]*\#[ \t]*include[ \t]*(?:<[^>\n]*>|"[^"\n]*")) | //(?:\\\r?\n|[^\r\n])* | /\*(?s:.*?)\*/
      | (?P<literal> \bR"(?P<fence>[^\s()\\]*)\((?s:.*?)\)(?P=fence)"
                   | "(?:\\\r?(?s:.)|[^"\\\n])*" | '(?:\\.[^'\n]*|[^'\\\n])' )""",
    re.MULTILINE | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(if|elif|else|endif)(?:n?def)?\b(.*)")
_ASKS_FOR_TORCH = re.compile(r"TORCH_(VERSION|CHECK)|VERSION_GE_|AT_CHECK|__has_include|OLD_GENERATOR|ATEN_\w+_PATH")
_BRACKETS = re.compile(r"[()\[\]{},]")


def live_code(text: str) -> str:
    """Without comments, the insides of literals, `#if 0`, and what the author already chooses by torch's version."""

    def hidden(found: re.Match[str]) -> str:
        if found["literal"]:
            return f'"{_blank(found[0][2:])}"'
        return found["include"] or _blank(found[0])

    code = _NOT_CODE.sub(hidden, text)
    for start, end in list(_dead(code)):
        code = code[:start] + _blank(code[start:end]) + code[end:]
    return code


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def _dead(code: str) -> Iterator[Span]:
    open_ones: list[re.Match[str]] = []
    for found in _DIRECTIVE.finditer(code):
        if found[1] == "if":
            open_ones.append(found)
        elif open_ones:
            first = open_ones[-1]
            if first[2].strip() == "0":
                yield first.end(), found.start()
                open_ones[-1] = found
            if found[1] == "endif":
                open_ones.pop()
                if _ASKS_FOR_TORCH.search(first[2]):
                    yield first.start(), found.end()


def is_conditional(code: str, at: int) -> bool:
    """Whether an `#if` other than the file's include guard is open there."""
    depth = sum({"if": 1, "endif": -1}.get(found[1], 0) for found in _DIRECTIVE.finditer(code, 0, at))
    return depth > bool(re.match(r"\s*#\s*ifndef\s+(\w+)\s*#\s*define\s+\1\b", code))


def arguments_at(code: str, bracket: int) -> list[Span]:
    """Those of the call whose opening bracket is at this offset, without the space around them."""
    depth, start, spans = 0, bracket + 1, []
    for found in _BRACKETS.finditer(code, bracket):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if not depth or (depth == 1 and found[0] == ","):
            if inner := re.compile(r"[^\s\\](?s:.*[^\s\\])?").search(code, start, found.start()):
                spans.append(inner.span())
            start = found.end()
        if not depth:
            return spans
    return []


def without_line(text: str, start: int) -> Splice:
    """A line that stands between blank ones takes the second along."""
    apart = text.endswith(("\n\n", "\n\r\n"), 0, start)
    line = re.compile(r".*\n?" + r"(?:[ \t\r]*\n)?" * apart).match(text, start)
    return Splice(start, line.end() if line else start, "")
