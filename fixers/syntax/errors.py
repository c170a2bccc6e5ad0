"""Why a text is not Python, in words that say what to do."""

import re

_HINTS = (
    (re.compile(r"^(<{7}|={7}|>{7})( |$)"), "a merge conflict marker is left in the file"),
    (re.compile("[\u2018\u2019\u201c\u201d]"), "curly quotes, as pasted from a web page; use ' or \""),
    (re.compile("\u00a0"), "a non-breaking space, as pasted from a web page"),
    (re.compile("\0"), "a NUL byte: the file is binary, or UTF-16"),
    (re.compile(r"^\s*(>>>|In \[\d*\]:)"), "an interpreter prompt, as pasted from a console"),
)


class SourceError(ValueError):
    """A text that cannot be read as Python."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause, line)
        self.cause, self.line = cause, line

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


def explained(error: SourceError, text: str) -> SourceError:
    """Name the likely cause where the offending line shows one."""
    lines = re.split(r"\r\n?|\n", text)
    offending = lines[min(error.line, len(lines)) - 1]
    for pattern, hint in _HINTS:
        if pattern.search(offending):
            return SourceError(hint, error.line)
    return error
