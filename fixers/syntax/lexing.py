"""The token pattern, and the scan of f-strings, whose end no pattern can find."""

import re

_NL = r"(?:\r\n?|\n)"
_DIGITS = r"[0-9][0-9_]*"
_NOT_IN_NAMES = r"\x00-/:-@\[-^`{-\x7f"
"""A class that lists the rest of Unicode instead takes 10 ms to compile."""
TOKEN = re.compile(
    rf"""([ \t\f]*(?:\\{_NL}[ \t\f]*)*(?:\#[^\r\n]*)?)(?:
      ([^0-9{_NOT_IN_NAMES}][^{_NOT_IN_NAMES}]*+(?!['"]))
    | ([(\[{{]) | ([)\]}}]) | ({_NL})
    | (0[xXbBoO][0-9a-fA-F_]+[lL]?
       |(?:{_DIGITS}(?:\.[0-9_]*)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJlL]?)
    | ([,.;`~]|\*\*=?|//=?|>>=?|<<=?|<>|!=|->|[-+*/%&@|^=<>:]=?)
    | ((?i:[ft]r?|r[ft])(?=['"]))
    | ((?i:[ub]r?|rb?)?(?:
         '''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''
        |\"\"\"[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*\"\"\"
        |'(?!'')[^'\\\r\n]*(?:\\(?:\r\n|.)[^'\\\r\n]*)*'
        |"(?!"")[^"\\\r\n]*(?:\\(?:\r\n|.)[^"\\\r\n]*)*"))
    | (\w+) | (\Z) | (.))""",
    re.X | re.S,
)
NAME, OPEN, CLOSE, EOL, NUMBER, OPERATOR, FSTRING, STRING, WORD, END, BAD = range(2, 13)
"""The groups of TOKEN. Group 1 is the prefix."""

LINE_BREAK = re.compile(_NL)
LINE_START = r"(?<![^\r\n])"
"""Unlike `^`, it knows that a bare CR ends a line."""
_SPECIAL = re.compile(r"""[\\{}'"]""")
_CHARACTER_NAME = re.compile(r"\{[\w -]+\}")

MAX_FIELD_NESTING = 150
"""Of fields inside the fields of an f-string, as in CPython."""

Fields = list[tuple[int, int]]


def next_token(text: str, position: int, level: int = 0) -> tuple[int, int, int]:
    """Kind, start and end of the next token. An f-string is one token."""
    found = TOKEN.match(text, position)
    assert found and found.lastindex
    kind, end = found.lastindex, found.end()
    return kind, found.start(kind), scan_fstring(text, end, [], level) if kind == FSTRING else end


def scan_fstring(text: str, position: int, fields: Fields, level: int = 0) -> int:
    """Find the end of the f-string whose opening quote is at `position`, and add its expressions to `fields`."""
    quote = text[position] * 3 if text.startswith(text[position] * 3, position) else text[position]
    raw = "r" in text[max(position - 2, 0) : position].lower()
    return _scan_literal(text, position + len(quote), quote, raw, fields, level)


def _scan_literal(text: str, position: int, closer: str, raw: bool, fields: Fields, level: int) -> int:
    while found := _SPECIAL.search(text, position):
        position, character = found.start(), found.group()
        if text.startswith(closer, position):
            return position + len(closer)
        if character == "\\":
            name = not raw and text.startswith("N", position + 1) and _CHARACTER_NAME.match(text, position + 2)
            position = name.end() if name else position + (1 if text[position + 1 : position + 2] in "{}" else 2)
        elif character != "{":
            position += 1
        elif closer != "}" and text.startswith("{{", position):
            position += 2
        else:
            position = _scan_field(text, position + 1, raw, fields, level + 1)
    raise ValueError("an f-string is never closed")


def _scan_field(text: str, start: int, raw: bool, fields: Fields, level: int) -> int:
    if level > MAX_FIELD_NESTING:
        raise ValueError(f"an f-string is nested too deeply: more than {MAX_FIELD_NESTING} levels")
    depth, position = 0, start
    end = None
    while True:
        kind, at, position = next_token(text, position, level)
        if kind == END:
            raise ValueError("an f-string is never closed")
        if not depth and end is None and text[at:position] in ("}", ":", ":=", "!", "="):
            end = at
            fields.append((start, end))
        if kind == CLOSE and not depth:
            return position
        if kind == OPERATOR and not depth and text[at] == ":":
            return _scan_literal(text, at + 1, "}", raw, fields, level)
        depth += (kind == OPEN) - (kind == CLOSE)
