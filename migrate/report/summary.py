"""The summary as labelled rows, cut to a given length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text

from migrate.report import wording
from migrate.result import Item, Result
from migrate.verify.result import Verification
from migrate.verify.speed.result import Speed

Row = tuple[str, Text]

COLOURS = {
    **dict.fromkeys(("equivalent", "faster", "fixed"), "green"),
    **dict.fromkeys(("differs", "slower"), "red"),
    **dict.fromkeys(("inconclusive", "todo"), "yellow"),
    **dict.fromkeys(("same", "note"), "cyan"),
}


@dataclass(frozen=True)
class Asked:
    """The command line, for suggesting the next one. All are quoted for a shell."""

    paths: str = ""
    options: str = ""
    run: str = ""


def styled(*parts: str | tuple[str, str]) -> Text:
    """Text from parts, some with a style. Nothing in them acts as markup or as an escape."""
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((wording.printable(text), style) for text, style in pairs))


def rows(result: Result, limit: int) -> Iterator[Row]:
    """`limit` is how many to-dos to show. Lists that matter less get fewer."""
    few = max(limit // 2, 1)
    yield from _cut("Written for", [styled(era) for era in wording.eras(result)], few)
    if result.command != "verify" or result.changes:
        yield "Changed" if result.written else "Would change", styled(wording.edits(result, limit + 2))
    yield from _findings(result, "To do", result.having("todo"), limit)
    yield from _findings(result, "Notes", result.having("note"), limit // 2)
    if skipped := [f"{wording.place(result, path)} ({reason})" for path, reason in result.skipped.items()]:
        yield "Not examined", styled(wording.some(skipped, len(skipped) if result.command == "check" else few))
    yield from (("Notice", styled(notice)) for notice in result.notices)
    if result.verification:
        yield from _verdict(result, result.verification, few)
        if isinstance(speed := result.verification.speed, Speed):
            yield from _speed(result, speed, few)


def _cut(label: str, lines: Sequence[Text], limit: int) -> Iterator[Row]:
    shown = limit + (len(lines) == limit + 1)
    yield from ((label, line) for line in lines[:shown])
    if len(lines) > shown:
        yield label, styled((f"and {len(lines) - shown} more, which --html FILE shows", "dim"))


def _findings(result: Result, label: str, items: Sequence[Item], limit: int) -> Iterator[Row]:
    if result.command == "check":  # it has listed them all
        yield from [(label, styled(f"{len(items)}, listed above"))] * bool(items)
        return
    for item in items[:limit]:
        where = wording.place_of(result, item), f"bold {COLOURS[item.status]}"
        yield label, styled(where, f" {item.message} ", (f"[{item.rule}]", "dim"))
        if item.status == "todo" and item.code:
            yield label, styled(("  " + item.code[:100] + "..." * (len(item.code) > 100), "dim"))
    if rest := len(items[limit:]):
        more = f"and {rest} more" if limit else str(rest)
        yield label, styled((f"{more}; `torch-migrate check` lists {'them all' if limit else 'them'}", "dim"))


def _verdict(result: Result, found: Verification, limit: int) -> Iterator[Row]:
    yield "Verdict", styled((found.verdict, f"bold {COLOURS[found.verdict]}"), f": {found.reason}")
    yield "Reference", styled(wording.REFERENCES[found.reference])
    yield from ((label, styled(text)) for label, text in wording.evidence(result, found, limit + 1))
    yield from _cut("Bear in mind", [styled(note) for note in found.notes], limit)


def _speed(result: Result, speed: Speed, limit: int) -> Iterator[Row]:
    verdict = speed.overall.verdict
    yield "Speed", styled((verdict, f"bold {COLOURS[verdict]}"), f": {wording.speed_headline(speed)}")
    if split := wording.speed_split(speed):
        yield "Speed", styled(split)
    yield "Speed", styled(wording.speed_costs(speed))
    yield "Speed", styled((" ".join([speed.measured, *speed.caveats]), "dim"))
    yield from (("Moved most", styled(wording.moved_line(result, line))) for line in speed.lines[: min(limit, 3)])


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
