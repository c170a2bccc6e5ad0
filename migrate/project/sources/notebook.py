"""A notebook's code cells as one Python text, written back without disturbing the rest of the JSON."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from fixers.edits.cells import CELL_BREAK
from fixers.syntax.errors import SourceError, damage
from fixers.syntax.lexing import LINE_BREAK
from migrate.project.sources.magics import Masked, mask

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s,:]*")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BREAK = re.compile(rf"(?<![^\r\n])[ \t]*{re.escape(CELL_BREAK)}\n")


class _Cell(NamedTuple):
    number: int
    start: int
    end: int
    """Of the source's JSON value, in the notebook's text."""
    masked: Masked
    bare_lines: bool
    """Early notebooks of format 3 list lines without their ends."""

    @property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.masked.code else "\n"


class Notebook:
    """Formats 3 and 4. Magics, shell lines and cells that do not parse are masked, and come back unchanged."""

    def __init__(self, data: bytes, most_code: int) -> None:
        self._json = data.decode("utf-8", "surrogateescape")
        try:
            python = _language(_load(self._json.removeprefix("\ufeff"))).startswith("python")
            self._cells = list(self._code_cells(most_code)) if python else []
        except (AttributeError, LookupError, TypeError, json.JSONDecodeError):
            raise SourceError("the JSON is not a notebook of format 3 or 4", 1) from None
        self.unparsed = [(cell.number, cell.masked.fault) for cell in self._cells if cell.masked.fault]
        """The cells that could not be read, by number."""
        self.text = "".join(f"{CELL_BREAK}\n{cell.masked.code}{cell.newline}" for cell in self._cells)
        self._break_lines = [i for i, line in enumerate(LINE_BREAK.split(self.text), 1) if line == CELL_BREAK]

    def encode(self, text: str) -> bytes:
        head, *codes = _BREAK.split(text)
        if len(codes) != len(self._cells):
            raise SourceError("an edit would remove a cell", 1)
        pieces, position = [], 0
        for cell, code in zip(self._cells, codes):
            code, head = (head + code).removesuffix(cell.newline), ""
            if code != cell.masked.code:
                pieces += [self._json[position : cell.start], self._dump(cell.masked.restore(code), cell)]
                position = cell.end
        return "".join([*pieces, self._json[position:]]).encode("utf-8", "surrogateescape")

    def locate(self, line: int) -> tuple[int | None, int]:
        if not self._cells:
            return None, line
        index = max(bisect_left(self._break_lines, line) - 1, 0)
        return self._cells[index].number, line - self._break_lines[index]

    def _members(self, start: int) -> Iterator[tuple[str, int, int]]:
        """Key, start and end of each value in the object or array that opens at `start`."""
        if self._json[start] not in "[{":
            raise TypeError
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

    def _code_cells(self, most_code: int) -> Iterator[_Cell]:
        top = self._spans(self._json.index("{"))
        sheets = [top] if "cells" in top else [self._spans(at) for _, at, _ in self._members(top["worksheets"][0])]
        cells = [self._spans(at) for sheet in sheets for _, at, _ in self._members(sheet["cells"][0])]
        spans = {
            number: span
            for number, cell in enumerate(cells, 1)
            if self._json[slice(*cell["cell_type"])] == '"code"' and (span := cell.get("source") or cell.get("input"))
        }
        if sum(end - start for start, end in spans.values()) > most_code:
            raise SourceError(f"the notebook's code is larger than the limit of {most_code // 1_000_000} MB", 1)
        for number, (start, end) in spans.items():
            value = json.loads(self._json[start:end]) or ""
            lines = [value] if isinstance(value, str) else value
            bare = "cells" not in top and len(lines) > 1 and not lines[0].endswith(("\n", "\r"))
            yield _Cell(number, start, end, mask(("\n" * bare).join(lines)), bare)

    def _dump(self, source: str, cell: _Cell) -> str:
        """`source` in the layout of the value it replaces."""
        if self._json[cell.start] != "[":
            return _Spelling([self._json[cell.start : cell.end]]).string(source)
        spans = [(start, end) for _, start, end in self._members(cell.start)]
        old = [self._json[start:end] for start, end in spans]
        in_one_piece = len(old) == 1 and len(_LINE.findall(json.loads(old[0]))) > 1
        items = source.split("\n") if cell.bare_lines else [source] if in_one_piece else _LINE.findall(source)
        items += [""] * (old[-1:] == ['""'] and source.endswith("\n") and not cell.bare_lines)
        lines = list(map(_Spelling(old).string, items))
        if not spans or not lines:
            return f"[{', '.join(lines)}]"
        opening, closing = self._json[cell.start : spans[0][0]], self._json[spans[-1][1] : cell.end]
        between = self._json[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
        return opening + between.join(lines) + closing


class _Spelling:
    """Which characters some JSON strings escape, and how. Each program that saves notebooks has its own way."""

    def __init__(self, strings: list[str]) -> None:
        self._whole = {json.loads(string): string for string in strings}
        spelt = dict.fromkeys(each for string in strings for each in _CHARACTER.findall(string[1:-1]))
        self._characters = {json.loads(f'"{each}"'): each for each in spelt}

    def string(self, text: str) -> str:
        spelt = (self._characters.get(each) or json.dumps(each)[1:-1] for each in text)
        return self._whole.get(text) or f'"{"".join(spelt)}"'


def _load(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise damage(text) or SourceError(_not_json(text.strip(), error.msg), error.lineno) from None
    except (RecursionError, ValueError):
        raise SourceError("the notebook's JSON is nested too deeply, or holds an endless number", 1) from None


def _not_json(text: str, complaint: str) -> str:
    if not text:
        return "the notebook is an empty file"
    if not text.startswith("{"):
        return "the notebook is not JSON; if it is a script, give it the suffix .py"
    if not text.endswith("}"):
        return "the notebook is cut short, as by a failed save or download"
    return f"the notebook is not valid JSON: {complaint}"


def _language(notebook: dict[str, Any]) -> str:
    metadata = notebook.get("metadata") or {}
    named = (metadata.get("kernelspec") or {}).get("language") or (metadata.get("language_info") or {}).get("name")
    return (named or "python").lower()
