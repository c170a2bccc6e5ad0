"""A whole-file tokenizer that yields fissix leaves, each with its character `offset`."""

from fissix.pgen2 import token
from fissix.pytree import Leaf

from fixers.syntax.errors import UNCLOSED_STRING, SourceError, stray_character
from fixers.syntax.grammar import FIXED, LABEL
from fixers.syntax.lexing import (
    BAD,
    CLOSE,
    END,
    EOL,
    FSTRING,
    LINE_BREAK,
    NAME,
    NUMBER,
    OPEN,
    OPERATOR,
    TOKEN,
    WORD,
    scan_fstring,
)
from fixers.syntax.soft_keywords import WATCHED, settle

MAX_NESTING = 1000
"""Of brackets, and of blocks. CPython stops at 200 and 100."""

_PLAIN_NAME = (token.NAME, LABEL[token.NAME])
_NUMBER = (token.NUMBER, LABEL[token.NUMBER])
_STRING = (token.STRING, LABEL[token.STRING])


def indent_width(prefix: str) -> int:
    if not prefix.strip(" "):
        return len(prefix)
    widths = (len(line.strip("\r\n").rpartition("\f")[2].expandtabs(8)) for line in prefix.split("\\"))
    return next(filter(None, widths), 0)  # of lines joined by backslashes, the first that is indented


def tokenize(text: str, base: int = 0) -> tuple[list[int], list[Leaf]]:
    """Parallel lists of grammar labels and leaves. `base` is added to every offset.

    This is the hottest loop of a run, so it is one function over local variables.
    """
    labels: list[int] = []
    leaves: list[Leaf] = []
    watched: list[tuple[int, int]] = []
    open_lines: list[int] = []
    indents = [0]
    match, new, fixed = TOKEN.match, object.__new__, FIXED.get
    pending = "\ufeff" if text.startswith("\ufeff") else ""
    position = line_start = len(pending)
    line, fresh = 1, True

    def emit(kind: int, value: str, prefix: str, column: int) -> None:
        leaf = Leaf(kind, value, (prefix, (line, column)))
        leaf.offset = base + line_start + column
        labels.append(LABEL[kind])
        leaves.append(leaf)

    while found := match(text, position):
        kind = found.lastindex or END
        prefix, value = found.group(1, kind)
        start = position + len(prefix)
        if "\\" in prefix:
            for line_break in LINE_BREAK.finditer(text, position, start):
                line, line_start = line + 1, line_break.end()
        position = found.end()
        if kind == EOL:
            if open_lines or fresh:
                pending += prefix + value
            else:
                emit(token.NEWLINE, value, prefix, start - line_start)
                fresh = True
            line, line_start = line + 1, position
            continue
        if kind == END:
            break
        if fresh:
            fresh = False
            width = indent_width(prefix)
            if width > indents[-1]:
                if len(indents) > MAX_NESTING:
                    raise SourceError(f"the code is nested too deeply: more than {MAX_NESTING} blocks", line)
                indents.append(width)
                emit(token.INDENT, prefix, pending, 0)
                pending = prefix = ""
            while width < indents[-1]:
                indents.pop()
                emit(token.DEDENT, "", pending + prefix, start - line_start)
                pending = prefix = ""
            if width != indents[-1]:
                raise SourceError("the indentation matches no enclosing block", line)
        if pending:
            prefix, pending = pending + prefix, ""
        leaf = new(Leaf)
        leaf._prefix, leaf.lineno, leaf.column, leaf.offset = prefix, line, start - line_start, base + start
        if kind in (NAME, OPERATOR, WORD):
            leaf.type, label = fixed(value, _PLAIN_NAME)
            if value in WATCHED:
                watched.append((len(leaves), len(open_lines)))
            elif not value.isascii() and not value.isidentifier():
                raise stray_character(value, line)
        elif kind == OPEN:
            leaf.type, label = FIXED[value]
            open_lines.append(line)
            if len(open_lines) > MAX_NESTING:
                raise SourceError(f"the code is nested too deeply: more than {MAX_NESTING} brackets", line)
        elif kind == CLOSE:
            if not open_lines:
                raise SourceError(f"{value!r} closes nothing", line)
            leaf.type, label = FIXED[value]
            open_lines.pop()
        elif kind == NUMBER:
            leaf.type, label = _NUMBER
        elif kind == BAD:
            raise SourceError(UNCLOSED_STRING, line) if value in "'\"" else stray_character(value, line)
        else:
            if kind == FSTRING:
                position = _fstring_end(text, position, line)
                value = text[start:position]
            leaf.type, label = _STRING
            if "\n" in value or "\r" in value:
                for line_break in LINE_BREAK.finditer(text, start, position):
                    line, line_start = line + 1, line_break.end()
        leaf.value, leaf.fixers_applied = value, []
        labels.append(label)
        leaves.append(leaf)

    if open_lines:
        raise SourceError("a bracket is never closed", open_lines[-1])
    prefix = pending + prefix
    if not fresh:  # no final newline: an empty NEWLINE keeps the bytes
        emit(token.NEWLINE, "", prefix, start - line_start)
        prefix = ""
    for _ in indents[1:]:
        emit(token.DEDENT, "", prefix, 0)
        prefix = ""
    emit(token.ENDMARKER, "", prefix, 0)
    settle(labels, leaves, watched)
    return labels, leaves


def _fstring_end(text: str, position: int, line: int) -> int:
    try:
        return scan_fstring(text, position, [])
    except ValueError as error:
        raise SourceError(str(error), line) from None
