"""Why a text is not Python, in words that say what to do."""

import re
import unicodedata

from fixers.syntax.lexing import LINE_START

UNCLOSED_STRING = "a string is never closed"

_CURLY = "[\u2018\u2019\u201c\u201d\u201e]"
_CURLY_QUOTES = "curly quotes, as pasted from a web page; use ' or \""
_ANYWHERE = (
    (r"\0", "a NUL byte: the file is binary, or UTF-16"),
    (r"\Aversion https://git-lfs", "the file is only a Git LFS pointer; run `git lfs pull`"),
    (r"(?i)\A\s*<(!doctype|html)\b", "the file is a web page; download the raw file instead"),
    (rf"{LINE_START}(<{{7}}|>{{7}})(?![^ \r\n])", "a merge conflict marker is left in the file"),
)
"""These explain a failure on any line, since they unbalance the brackets and blocks around them."""
_ON_THE_LINE = (
    (r"^={7}$", "a merge conflict marker is left in the file"),
    (r"^\s*(>>>|In \[[\d ]*\]:)", "an interpreter prompt, as pasted from a console"),
    (r"^\s*```", "a Markdown fence, as pasted from a forum"),
    (r"^[^#'\"]*&(lt|gt|amp|quot|nbsp|#\d+);", "an HTML entity such as `&gt;`, as pasted from a web page"),
    (r"^\s*\d+[.:]?\s+(import|from|def|class)\b", "line numbers, as pasted from a web page"),
    (r"^\s*(%%?|!)[a-z]", "an IPython magic or shell line, which only a notebook can hold"),
    (r"^\.\./\S+\.py$", "only a path: a symbolic link that was checked out as text"),
)


class SourceError(ValueError):
    """A text that cannot be read as Python."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause, line)
        self.cause, self.line = cause, line

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


def stray_character(word: str, line: int) -> SourceError:
    """About the first character of `word` that no name may hold."""
    character = next(each for i, each in enumerate(word) if not ("a" * bool(i) + each).isidentifier())
    if re.match(_CURLY, character):
        cause = _CURLY_QUOTES
    elif character == "\u00a0":
        cause = "a non-breaking space, as pasted from a web page"
    elif "\udc80" <= character <= "\udcff":
        cause = f"the byte {ord(character) & 0xFF:#x} is not valid in the file's encoding; add or mend the coding line"
    elif character.isascii():
        cause = f"unexpected {character!r}"
    else:
        name = unicodedata.name(character, "unnamed").lower()
        cause = f"the character U+{ord(character):04X} ({name}) is not Python; it may have come in by pasting"
    return SourceError(cause, line)


def damage(text: str) -> SourceError | None:
    """What spoilt a whole file, be it a script or a notebook. Ask only once reading it has failed."""
    for pattern, hint in _ANYWHERE:
        if found := re.search(pattern, text):
            return SourceError(hint, len(re.split(r"\r\n?|\n", text[: found.start()])))
    return None


def explained(error: SourceError, text: str) -> SourceError:
    """Name the likely cause where the text shows one."""
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    offending = lines[min(error.line, len(lines)) - 1]
    hints = (*_ON_THE_LINE, (_CURLY, _CURLY_QUOTES)) if error.cause == UNCLOSED_STRING else _ON_THE_LINE
    cause = next((hint for pattern, hint in hints if re.search(pattern, offending)), error.cause)
    return damage(text) or SourceError(cause, error.line)
