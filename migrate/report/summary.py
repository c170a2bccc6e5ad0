"""The summary as labelled rows, cut to a given length."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.report import wording
from migrate.report.console import COLOURS, Row, cut, styled
from migrate.report.verdict_rows import verdict_rows
from migrate.run.result import Item, Result
from migrate.words import some

MOST_PLACES = 5


class Asked(NamedTuple):
    """The command line, for suggesting the next one. All are quoted for a shell."""

    paths: str = ""
    options: str = ""
    run: str = ""


def rows(result: Result, limit: int) -> Iterator[Row]:
    """`limit` is how many to-dos to show. Lists that matter less get fewer."""
    few = max(limit // 2, 1)
    yield from cut("Written for", [styled(era) for era in wording.eras(result)], few)
    if result.command != "verify" or result.changes:
        yield "Changed" if result.written else "Would change", styled(wording.edits(result, limit + 2))
    yield from _findings(result, "To do", result.having("todo"), limit)
    yield from _findings(result, "Notes", result.having("note"), limit // 2)
    if skipped := [f"{wording.place(result, path)} ({reason})" for path, reason in result.skipped.items()]:
        yield "Not examined", styled(some(skipped, len(skipped) if result.command == "check" else few))
    if result.unchecked:
        yield (
            "Not checked",
            styled(wording.unchecked(result, len(result.unchecked) if result.command == "check" else limit)),
        )
    yield from (("Notice", styled(notice)) for notice in result.notices)
    if result.verification:
        yield from verdict_rows(result, result.verification, few)


def _findings(result: Result, label: str, items: Sequence[Item], limit: int) -> Iterator[Row]:
    if result.command == "check":  # it has listed them all
        yield from [(label, styled(f"{wording.tally(items)}, listed above"))] * bool(items)
        return
    causes = wording.by_cause(items)
    for item, *alike in causes[:limit]:
        where = wording.place_of(result, item), f"bold {COLOURS[item.status]}"
        yield label, styled(where, f" {item.message} ", (f"[{item.rule}]", "dim"))
        if item.status == "todo" and item.code:
            yield label, styled(("  " + item.code[:100] + "..." * (len(item.code) > 100), "dim"))
        if others := wording.places(result, [item, *alike])[1:]:
            yield label, styled(f"  Also at {some(others, MOST_PLACES)}")
    if rest := len(causes[limit:]):
        more = f"and {rest} more" if limit else str(rest)
        yield label, styled((f"{more}; `torch-migrate check` lists {'them all' if limit else 'them'}", "dim"))


def next_step(result: Result, asked: Asked) -> str | None:
    def command(name: str, *more: str) -> str:
        return " ".join(filter(None, ["torch-migrate", name, asked.paths, *more]))

    found, todos = result.verification, result.having("todo")
    run = f"--run {asked.run}" if asked.run else ""
    if found and found.verdict == "differs":
        if found.culprit:
            return f"torch-migrate explain {found.culprit.change.rule}"
        return (
            f"look at the first difference, then: {command('verify', asked.options, run)}" if result.changes else None
        )
    if result.command == "check" and result.changes:
        return command("preview", asked.options, run)
    if result.changes and not result.written:
        if result.command == "branch":
            return "the same command without --dry-run"
        return command("apply", asked.options, run)
    if result.command == "apply" and result.written and not found:
        return command("verify", '--run "python YOUR_SCRIPT.py"')
    return f"torch-migrate explain {todos[0].rule}" if todos and todos[0].group is not None else None
