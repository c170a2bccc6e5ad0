"""A fleet's one table: for the terminal, as JSON and as a page."""

import itertools
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from rich.table import Table

from migrate import __version__
from migrate.errors import UsageError
from migrate.fleet.row import Row
from migrate.git.draft import NOT_VERIFIED
from migrate.report import progress
from migrate.report.console import COLOURS, open_console, styled, write
from migrate.report.html import markup
from migrate.report.html.markup import Content, Markup, badge, prose, tag
from migrate.report.html.page import HEAD
from migrate.words import count

_HEADS = ("Repository", "Branch", "Files", "Edits", "To-dos", "Verdict", "Published")
_COLOURS = {**COLOURS, "created": "green", "updated": "green", "failed": "red"}


def exit_status(rows: Sequence[Row]) -> int:
    return next((status for status in (2, 1, 3) if any(row.exit_status == status for row in rows)), 0)


@contextmanager
def showing_progress(total: int) -> Iterator[Callable[[Row], None]]:
    done = itertools.count(1)
    with progress.showing_progress() as tell:
        tell(f"migrating {count(total, 'repository', 'repositories')}")
        yield lambda row: tell(f"{next(done)} of {total}: {row.repository}: {row.state}{' before' * row.resumed}")


def _cells(row: Row, dry_run: bool) -> list[str]:
    state = f"would be {row.state}" if dry_run and row.state in ("created", "updated") else row.state
    if row.error:
        return [row.repository, state, *[""] * 5]
    verdict = row.verification["verdict"] if row.verification else NOT_VERIFIED
    numbers = row.files, sum(row.edits.values()), len(row.todos)
    published = row.pull_request or ("pushed" if row.pushed else "")
    ended = f"{row.pull_request_state}: " * (row.pull_request_state in ("closed", "merged"))
    return [row.repository, state, *map(str, numbers), verdict, ended + published]


def _totals(rows: Sequence[Row], dry_run: bool) -> str:
    states = Counter(_cells(row, dry_run)[1] for row in rows)
    edits, todos = sum(sum(row.edits.values()) for row in rows), sum(len(row.todos) for row in rows)
    tally = ", ".join(f"{number} {state}" for state, number in states.most_common())
    resumed = sum(row.resumed for row in rows)
    return f"{tally}; {count(edits, 'edit')}, {count(todos, 'to-do')}." + (
        f" {resumed} had been done before the interruption." * bool(resumed)
    )


def show(rows: Sequence[Row], dry_run: bool) -> None:
    console = open_console(width=None if sys.stdout.isatty() else 10_000)
    cells = [_cells(row, dry_run) for row in rows]
    used = [column for column in range(len(_HEADS)) if any(each[column] for each in cells)]
    table = Table(box=None, pad_edge=False)
    for column in used:
        table.add_column(_HEADS[column], justify="right" if 2 <= column <= 4 else "left", overflow="fold")
    for each in cells:
        table.add_row(*(styled((each[column], _COLOURS.get(each[column], "") * bool(column))) for column in used))
    console.print(table, "")
    errors = [styled((row.repository, "bold red"), f": {row.error}") for row in rows if row.error]
    write(console, [*errors, styled(_totals(rows, dry_run))])


def as_json(rows: Sequence[Row], dry_run: bool) -> str:
    report = {"version": 1, "command": "fleet", "dry_run": dry_run, "repositories": [*map(asdict, rows)]}
    return json.dumps(report, indent=1)


def write_page(path: Path, rows: Sequence[Row], dry_run: bool) -> None:
    style = Markup(files("migrate.report.html").joinpath("page.css").read_text("utf-8"))
    title = "Migration of a fleet" + ", dry run" * dry_run
    body = [
        tag("header", tag("h1", title), tag("p", _totals(rows, dry_run))),
        tag("section", markup.table(_HEADS, (_linked(number, row, dry_run) for number, row in enumerate(rows)))),
        (tag("section", tag("h2", row.repository), _details(row), id=f"r{number}") for number, row in enumerate(rows)),
        tag("footer", f"torch-migrate {__version__}"),
    ]
    page = tag("html", tag("head", HEAD, tag("title", title), tag("style", style)), tag("body", body), lang="en")
    try:
        path.write_text(f"<!doctype html>\n{page}\n", "utf-8")
    except OSError as error:
        raise UsageError(f"{path}: cannot write: {error.strerror}") from None


def _linked(number: int, row: Row, dry_run: bool) -> list[Content]:
    name, state, *numbers, verdict, published = _cells(row, dry_run)
    url = row.pull_request or ""
    return [
        tag("a", name, href=f"#r{number}"),
        tag("span.badge", state, data_state="broken" if row.error else "ran"),
        *numbers,
        verdict and badge(verdict),
        tag("a", published, href=url) if url.startswith(("https://", "http://")) else published,
    ]


def _details(row: Row) -> Iterator[Content]:
    facts = [
        ("Error", row.error),
        ("Verdict", row.verification and f"{row.verification['verdict']}: {row.verification['reason']}"),
        ("Edits", ", ".join(f"{rule} {number}" for rule, number in row.edits.items())),
        ("Not examined", ", ".join(f"{path} ({reason})" for path, reason in row.not_examined.items())),
        *(("Notice", notice) for notice in row.notices),
    ]
    yield markup.facts((label, prose(text)) for label, text in facts if text)
    for todo in row.todos:
        head = tag("code.place", f"{todo['path']}:{todo['line']}"), tag("span.rule", todo["rule"])
        yield tag("div.finding", head, tag("p", prose(todo["message"])), data_state="todo")
    if row.diff:
        lines = ([line, Markup("\n")] for line in row.diff.replace("\r\n", "\n").split("\n"))
        yield tag("details", tag("summary", "Diff"), tag("pre", lines))
