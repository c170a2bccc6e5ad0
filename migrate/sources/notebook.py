"""A notebook's code cells as one Python text, written back without disturbing the rest of the JSON."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from fixers.edits.cells import CELL_BREAK
from fixers.syntax import SourceError, parse
from fixers.syntax.lexing import LINE_BREAK

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s,:]*")
_MAGIC = re.compile(r"([ \t]*)(?:[%!?]|(?:[\w.]+(?:[ \t]*,[ \t]*\w+)*)[ \t]*=[ \t]*[%!]|[\w.]+\?\??[ \t]*$)")
_BARE_MAGIC = re.compile(r"([ \t]*)(?:pip|conda|cd|ls|pwd|mkdir|cat)(?:[ \t]+[-\w./~]|[ \t]*$)")
_PYTHON_CELL = re.compile(r"\s*%%(?:time|timeit|capture|prun)\b")
_MASK = re.compile(r"^[ \t]*pass  # torch-migrate: line (\d+) is not Python$", re.MULTILINE)


@dataclass(frozen=True)
class _Cell:
    number: int
    start: int
    end: int
    """Of the source's JSON value, in the notebook's text."""
    code: str


class Notebook:
    """Formats 3 and 4. Magics, shell lines and cells that do not parse are masked, and come back unchanged."""

    def __init__(self, data: bytes) -> None:
        self._json = data.decode("utf-8", "surrogateescape")
        self._masked: list[str] = []
        self.unparsed: list[tuple[int, SourceError]] = []
        """The cells that are not Python, by number."""
        try:
            whole = json.loads(self._json.removeprefix("\ufeff"))
            python = _language(whole).startswith("python")
            self._cells = list(self._code_cells()) if python else []
        except json.JSONDecodeError as error:
            raise SourceError(f"the notebook is not valid JSON: {error.msg}", error.lineno) from None
        except (AttributeError, KeyError, TypeError):
            raise SourceError("the JSON is not a notebook of format 3 or 4", 1) from None
        self.text = "".join(f"{CELL_BREAK}\n{cell.code}\n" for cell in self._cells)
        self._break_lines = [i for i, line in enumerate(LINE_BREAK.split(self.text), 1) if line == CELL_BREAK]

    def encode(self, text: str) -> bytes:
        head, *codes = re.split(rf"^[ \t]*{re.escape(CELL_BREAK)}\n", text, flags=re.MULTILINE)
        if len(codes) != len(self._cells):
            raise SourceError("an edit would remove a cell", 1)
        result = self._json
        for i, cell in reversed(list(enumerate(self._cells))):
            code = (head * (i == 0) + codes[i]).removesuffix("\n")
            if code != cell.code:
                source = _MASK.sub(lambda found: self._masked[int(found[1])], code)
                result = result[: cell.start] + self._dump(source, cell) + result[cell.end :]
        return result.encode("utf-8", "surrogateescape")

    def locate(self, line: int) -> tuple[int | None, int]:
        if not self._cells:
            return None, line
        index = max(bisect_left(self._break_lines, line) - 1, 0)
        return self._cells[index].number, line - self._break_lines[index]

    def _members(self, start: int) -> Iterator[tuple[str, int, int]]:
        """Key, start and end of each value in the object or array that opens at `start`."""
        keyed, position = self._json[start] == "{", self._skip(start + 1)
        while self._json[position] not in "]}":
            key = ""
            if keyed:
                key, position = _DECODER.raw_decode(self._json, position)
                position = self._skip(position)
            end = _DECODER.raw_decode(self._json, position)[1]
            yield key, position, end
            position = self._skip(end)

    def _skip(self, position: int) -> int:
        found = _SPACE.match(self._json, position)
        return found.end() if found else position

    def _spans(self, start: int) -> dict[str, tuple[int, int]]:
        return {key: (begin, end) for key, begin, end in self._members(start)}

    def _code_cells(self) -> Iterator[_Cell]:
        top = self._spans(self._json.index("{"))
        sheets = [top] if "cells" in top else [self._spans(at) for _, at, _ in self._members(top["worksheets"][0])]
        cells = [self._spans(at) for sheet in sheets for _, at, _ in self._members(sheet["cells"][0])]
        for number, cell in enumerate(cells, 1):
            if self._json[slice(*cell["cell_type"])] == '"code"':
                start, end = cell.get("source") or cell["input"]
                yield _Cell(number, start, end, self._mask(number, "".join(json.loads(self._json[start:end]))))

    def _mask(self, number: int, source: str) -> str:
        if _fault(source) is None:
            return source
        lines = source.split("\n")
        if not source.lstrip().startswith("%%") or _PYTHON_CELL.match(source):
            # Only a line that the parser stops at is a magic: `% x` may also continue an expression.
            while fault := _fault("\n".join(lines)):
                at = min(fault.line, len(lines)) - 1
                magic = _MAGIC.match(lines[at]) or _BARE_MAGIC.match(lines[at])
                if not magic:
                    self.unparsed.append((number, fault))
                    break
                continued = True
                while continued and at < len(lines):
                    continued = lines[at].endswith("\\")
                    lines[at] = magic[1] + self._hide(lines[at])
                    at += 1
            else:
                return "\n".join(lines)
        return "\n".join(self._hide(line) for line in source.split("\n"))

    def _hide(self, line: str) -> str:
        self._masked.append(line)
        return f"pass  # torch-migrate: line {len(self._masked) - 1} is not Python"

    def _dump(self, source: str, cell: _Cell) -> str:
        """`source` in the layout of the value it replaces. Lines that stay keep their escapes."""
        old = self._json[cell.start : cell.end]
        escape = old.isascii()
        if not old.startswith("["):
            return json.dumps(source, ensure_ascii=escape)
        spans = [(start, end) for _, start, end in self._members(cell.start)]
        spelt = {json.loads(self._json[start:end]): self._json[start:end] for start, end in spans}
        lines = [spelt.get(line) or json.dumps(line, ensure_ascii=escape) for line in re.findall(r".*\n|.+", source)]
        if not spans or not lines:
            return f"[{', '.join(lines)}]"
        opening, closing = self._json[cell.start : spans[0][0]], self._json[spans[-1][1] : cell.end]
        between = self._json[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
        return opening + between.join(lines) + closing


def _language(notebook: dict[str, dict[str, dict[str, str]]]) -> str:
    metadata = notebook.get("metadata", {})
    named = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
    return (named or "python").lower()


def _fault(code: str) -> SourceError | None:
    try:
        parse(code)
    except SourceError as error:
        return error
    return None
