"""The report for people: the diff, what is left, the verdict."""

import sys

from rich.console import Console
from rich.text import Text

from migrate.report.patch import patch, shown_prefix
from migrate.result import Item, Result


def show(result: Result) -> None:
    piped_patch = result.command == "preview" and not sys.stdout.isatty()
    console = Console(stderr=piped_patch, highlight=False, soft_wrap=True)
    if result.command in ("preview", "verify"):
        sys.stdout.buffer.write(patch(result))
        sys.stdout.flush()
    for item in result.items:
        if item.status != "fixed" or result.command == "check":
            console.print(_line(result, item))
    counts = ", ".join(f"{len(result.having(status))} {status}" for status in ("fixed", "todo", "note"))
    for line in [*result.notices, counts]:
        console.print(Text(line))
    if verification := result.verification:
        console.print(Text(f"{verification.verdict} ({verification.reference} reference): {verification.reason}"))


def _line(result: Result, item: Item) -> Text:
    line = item.port_line if result.written else item.line
    return Text(f"{shown_prefix(result.root)}{item.path}:{line}: {item.status} [{item.rule}] {item.message}")
