"""`-` in place of a path."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from migrate.cli import output
from migrate.errors import UsageError


def wanted(paths: Sequence[Path], given: Mapping[str, Any]) -> bool:
    piped = Path("-") in paths or given["stdin_filename"] is not None
    if piped and any(path != Path("-") for path in paths):
        raise UsageError("standard input cannot be mixed with paths")
    if piped and given.get("interactive"):
        raise UsageError("--interactive reads its answers from standard input, so the code cannot come from there")
    return piped


def migrate(command: str, given: Mapping[str, Any]) -> int:
    """`apply` is a filter: standard output is the code, even if unchanged, and the report goes to standard error."""
    from migrate.run.single_file import migrate_content

    content = sys.stdin.buffer.read()
    with output.progress() as progress:
        new, result = migrate_content(command, content, given["stdin_filename"], given, progress)
    if command != "apply":
        return output.report(result, given)
    if sys.stdout.isatty():
        output.say_lines(new.decode("utf-8", "backslashreplace"))
    else:
        sys.stdout.buffer.write(new)
    sys.stdout.flush()
    result.written, result.command = True, "filter"
    with redirect_stdout(sys.stderr):
        return output.report(result, given)
