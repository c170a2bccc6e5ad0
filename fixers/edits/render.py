"""Apply edits to a text, and keep track of where each line came from."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from fixers.edits.model import Code, Edit, Keep
from fixers.edits.nesting import Nest, in_order, nest, within
from fixers.edits.splicing import DELETED
from fixers.syntax.base import File, Span

_LINE_START = re.compile(r"((?:\r\n?|\n)(?:[ \t]*\f)*)([ \t]*)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass
class Rendered:
    """A text after its edits, and where its pieces came from."""

    text: str = ""
    origins: list[int] = field(default_factory=lambda: [1])
    """For each line, the original line that it came from."""
    copied: list[Span] = field(default_factory=list)
    """The stretches of the original that are still there."""
    applied: list[Edit] = field(default_factory=list)


def render(text: str, edits: Iterable[Edit]) -> Rendered:
    writer = _Writer(File("", text))
    writer.span((0, len(text)), nest(_keep_blocks_valid(in_order(edits))))
    return writer.finish()


def _keep_blocks_valid(edits: Sequence[Edit]) -> list[Edit]:
    deleted = Counter(block for block, _ in {(edit.block, edit.span) for edit in edits if edit.block})
    return [
        replace(edit, code=Code(("pass",)))
        if edit.block and deleted[edit.block] == edit.block[1] and edit.span[0] == edit.block[0]
        else edit
        for edit in edits
    ]


class _Writer:
    def __init__(self, file: File) -> None:
        self._file = file
        self._pieces: list[str] = [""]
        self._shifts: list[Keep] = []
        self._comments: list[str] = []
        self._result = Rendered()

    def span(self, span: Span, nests: Sequence[Nest]) -> None:
        position, end = span
        for inner in nests:
            if inner.edit.span[0] >= position:
                self._copy(position, inner.edit.span[0])
                self._edit(inner, inner.edit.need)
                position = inner.edit.span[1]
        self._copy(position, end)

    def _edit(self, nested: Nest, need: int) -> None:
        edit = nested.edit
        self._result.applied.append(edit)
        self._comments += edit.comments
        passes_on = any(keep.need is None for keep in edit.keeps)
        bracket = edit.code.precedence < need and not passes_on
        self._write("(" * bracket, edit.span[0])
        for part in edit.code.parts:
            if isinstance(part, str):
                self._write(part, edit.span[0])
            else:
                self._keep(part, nested.inside, need if part.need is None else part.need, edit.span[0])
        self._write(")" * bracket, edit.span[0])

    def _keep(self, keep: Keep, nests: Sequence[Nest], need: int, origin: int) -> None:
        inside = [each for each in nests if within(each.edit.span, keep.outer)]
        self._shifts.append(keep)
        if len(inside) == 1 and inside[0].edit.span in (keep.outer, keep.inner):
            self._edit(inside[0], need)
        else:
            bracket = keep.precedence < need
            self._write("(" * bracket, origin)
            self.span(keep.inner, inside)
            self._write(")" * bracket, origin)
        self._shifts.pop()

    def _copy(self, start: int, end: int) -> None:
        if start < end:
            self._result.copied.append((start, end))
            text = self._file.text[start:end]
            if self._shifts or self._comments or text.endswith("\r"):
                self._write(text, start, copied=True)
            else:
                self._pieces.append(text)
                self._result.origins += range(self._file.line_of(start) + 1, self._file.line_of(end) + 1)

    def _write(self, text: str, origin: int, copied: bool = False) -> None:
        def start_line(found: re.Match[str]) -> str:
            at = origin + found.end(1) if copied else origin
            self._result.origins.append(self._file.line_of(at))
            if copied and any(start < at < end for keep in self._shifts for start, end in keep.strings):
                return found[0]
            indent, blank = found[2], text.startswith(("\r", "\n"), found.end())
            for keep in () if blank else reversed(self._shifts):
                indent = indent.removesuffix(keep.shift[0]) + keep.shift[1]
            continued = text.endswith("\\", 0, found.start())
            return ("" if continued else self._take_comments()) + found[1] + indent

        if text:
            glued = (
                not copied and re.match(r"\w\w", self._pieces[-1][-1:] + text[0]) and self._pieces[-1][-1:].isalpha()
            )
            self._pieces.append(" " * bool(glued) + _LINE_START.sub(start_line, text))

    def _take_comments(self) -> str:
        comments, self._comments = self._comments, []
        return "".join(f"  {comment}" for comment in comments)

    def finish(self) -> Rendered:
        result = self._result
        result.text = "".join(self._pieces) + self._take_comments()
        if DELETED in result.text:
            bom = "\ufeff" * result.text.startswith("\ufeff")
            lines = zip(_LINE.findall(result.text.removeprefix(bom)), result.origins)
            left = [(line, origin) for line, origin in lines if line.strip() != DELETED]
            result.text, result.origins = bom + "".join(line for line, _ in left), [origin for _, origin in left]
        return result
