"""A notebook cell's IPython as Python of as many lines, and back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fixers.edits.cells import CELL_BREAK, HIDDEN
from fixers.syntax import SourceError, parse_module
from fixers.syntax import nodes as n
from fixers.syntax.lexing import CLOSE, END, EOL, OPEN, next_token

_LINE = re.compile(r"[^\r\n]+")
_WHOLE_MAGIC = re.compile(r"([ \t]*)((?:[^\r\n]*\\(?:\r\n?|\n))*[^\r\n]*)")
_MAGIC = re.compile(r"[%!?]|(?P<targets>[\w.]+(?:[ \t]*,[ \t]*[\w.]+)*)[ \t]*=[ \t]*[%!]|[\w.*]+\?\??\s*$")
_BARE_MAGIC = re.compile(r"(?:pip|conda|cd|ls|ll|pwd|mkdir|cat|cp|mv|rm|run|env|matplotlib|load_ext|autoreload)[ \t]")
_TIMED = re.compile(r"(%(time|timeit|prun|memit)(?: +-[nrp] *\d+| +-[tcq])* +)(?!-)(.+)")
_CELL_MAGIC = re.compile(r"\s*%%(\w*)([^\r\n]*)")
_RUN_AS_PYTHON = ("time", "timeit", "capture", "prun", "memit")
_OTHER_PROGRAM = re.compile(r"\s*%%(?:(?:writefile|file) [^\r\n]*\.py\b|(?:script +)?python)")

_STAND_IN = re.compile(rf"(?<![^\r\n])([ \t]*)([^\r\n]*?){re.escape(HIDDEN)}")
_TIMER = re.compile(r'assert "(%(?:time|prun|memit)[-\w ]*)"; ')


class Masked(NamedTuple):
    code: str
    margin: str = ""
    """The indentation of the whole cell, which IPython ignores."""
    fault: SourceError | None = None
    """Why the cell is hidden although it may hold Python."""

    def restore(self, code: str) -> str:
        """The cell's source, with `code` in place of its own. A magic follows its stand-in into a new block."""
        code = code if self.fault else _TIMER.sub(r"\1", code)
        code = _STAND_IN.sub(_without_stand_in, code)
        return _LINE.sub(lambda line: self.margin * bool(line[0].strip()) + line[0], code)


def _without_stand_in(found: re.Match[str]) -> str:
    indent, code = found[1], found[2].rstrip()
    if code == "pass" or "_magic_" in code:
        return indent
    return f"{indent}{code}\n{indent}" if code else ""  # an edit moved the comment to a line of real code


def mask(source: str) -> Masked:
    """What is hidden becomes a comment, so that no import is put above a cell's `%%` line, or into a shell cell."""
    if CELL_BREAK in source or HIDDEN in source or _TIMER.search(source):
        return Masked(_hidden(source), fault=SourceError("the cell holds one of torch-migrate's own marks", 1))
    if _OTHER_PROGRAM.match(source):
        return Masked(_hidden(source), fault=SourceError("the cell holds another program; migrate it as a file", 1))
    header = _CELL_MAGIC.match(source)
    if header and header[1] not in _RUN_AS_PYTHON:
        return Masked(_hidden(source))
    margin = _margin(source)
    code = _LINE.sub(lambda line: line[0].removeprefix(margin) if line[0].strip() else line[0], source)
    start = header.end() if (header := _CELL_MAGIC.match(code)) else 0
    code = _hidden(code[:start]) + "".join(_statements(code, start))
    try:
        parse_module(f"\n{code}")  # as in the middle of a text, where a BOM is a fault
    except SourceError as error:
        return Masked(_hidden(source), fault=SourceError(error.cause, max(error.line - 1, 1)))
    return Masked(code, margin)


def _margin(source: str) -> str:
    lines = [line for line in _LINE.findall(source) if line.strip()] or [""]
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip(" \t"))]
    return margin if all(line.startswith(margin) for line in lines) else ""


def _hidden(text: str) -> str:
    return _LINE.sub(lambda line: HIDDEN + line[0], text)


def _statements(code: str, position: int) -> Iterator[str]:
    """Only a logical line can be a magic: `% x` may also continue an expression."""
    while position < len(code) and (line := _WHOLE_MAGIC.match(code, position)):
        if _MAGIC.match(line[2]) or (_BARE_MAGIC.match(line[2]) and _is_command(line[2])):
            yield line[1] + _stand_in(line[2])
            end = line.end()
        else:
            end = _end_of_logical_line(code, position)
            yield code[position:end]
        position = end


def _end_of_logical_line(code: str, position: int) -> int:
    depth = 0
    try:
        while True:
            kind, _, position = next_token(code, position)
            depth += (kind == OPEN) - (kind == CLOSE)
            if kind == END or (kind == EOL and depth <= 0):
                return position
    except ValueError:  # the parser will name the fault
        return len(code)


def _is_command(line: str) -> bool:
    """`cd data` is one, while `env = f(` opens a statement."""
    return not re.match(r"\w+\s*(?:[(\[,:#]|[-+*/]?=)", line) and not _parsed(line)


def _parsed(line: str) -> list[n.Statement]:
    try:
        return list(parse_module(line).find(n.Statement))
    except SourceError:
        return []


def _stand_in(magic: str) -> str:
    """What `%time` runs is code like any other. Of the other magics, only the names that they bind are known."""
    if timed := _TIMED.fullmatch(magic):
        kinds = {type(statement) for statement in _parsed(timed[3])}
        lasting = set() if timed[2] == "timeit" else {n.Assign, n.AugAssign, n.Print}
        if kinds and kinds <= {n.ExprStatement, *lasting}:
            return f'assert "{timed[1]}"; {timed[3]}'
    targets = (found := _MAGIC.match(magic)) and found["targets"]
    return f"{targets} = _magic_  {_hidden(magic)}" if targets else f"pass  {_hidden(magic)}"
