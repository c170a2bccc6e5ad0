"""Instrument every source file of a scratch copy."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from fixers.releases.era import Era
from fixers.syntax import SourceError, parse_module
from fixers.syntax import nodes as n
from fixers.syntax.base import Span
from migrate.project.sources.discover import discover
from migrate.project.sources.document import read_document
from migrate.verify.instrument.operations import Instrumenter
from migrate.verify.instrument.version import tested_version

Sites = Mapping[str, Mapping[Span, int]]
"""By path and span, the number under which an expression's values are reported."""


def instrument_tree(scratch_root: Path, era: Era, sites: Sites | None = None) -> list[str]:
    """Rewrite the sources in place, line for line. Returns a note for each file that stays as it was."""
    found = discover(scratch_root, everything=True)
    notes = [f"{path}: {reason}" for path, reason in found.skipped.items() if not path.endswith("/")]
    scripts = (scratch_root / path for path in found.paths)
    version = tested_version((_text_for_search(path) for path in scripts), era.torch)
    for path in found.paths:
        try:
            document = read_document(scratch_root / path)
            text = instrument_text(document.text, era, version, None if sites is None else sites.get(path, {}))
            _replace(scratch_root / path, document.encode(text))
        except (OSError, SourceError) as error:
            notes.append(f"{path}: the old behaviour cannot be restored in this file: {error}")
    return notes


def instrument_text(text: str, era: Era, version: str | None = None, sites: Mapping[Span, int] | None = None) -> str:
    """Raises SourceError."""
    module = parse_module(text)
    result = Instrumenter(module, era, version, sites).render()
    return _even_indentation(result, module) if era.python2 and "\t" in text else result


def _even_indentation(text: str, module: n.Module) -> str:
    """Python 2 let tabs and spaces mix, with a tab stop every eight columns."""
    line_of = module.file.line_of
    quoted = {line for node in module.find(n.String) for line in range(node.line + 1, line_of(node.end) + 1)}
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    return "".join(
        line if number in quoted else re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(8), line)
        for number, line in enumerate(lines, 1)
    )


def _text_for_search(path: Path) -> str:
    try:
        return read_document(path).text if b"__version__" in path.read_bytes() else ""
    except (OSError, SourceError):
        return ""


def _replace(path: Path, data: bytes) -> None:
    """A new file takes the old one's place, which may be a hard link to the user's own."""
    new = path.with_name(f".{path.name}.instrumented")
    new.write_bytes(data)
    shutil.copymode(path, new)
    os.replace(new, path)
