"""The rows of the summary that tell of a verification."""

from collections.abc import Iterator

from migrate.report import verdicts
from migrate.report.console import COLOURS, Row, cut, styled
from migrate.run.result import Result
from migrate.verify.speed.figures import Speed
from migrate.verify.verification import Verification


def verdict_rows(result: Result, found: Verification, limit: int) -> Iterator[Row]:
    yield "Verdict", styled((found.verdict, f"bold {COLOURS[found.verdict]}"), f": {found.reason}")
    yield "Reference", styled(verdicts.REFERENCES[found.reference])
    yield from ((label, styled(text)) for label, text in verdicts.evidence(result, found, limit + 1))
    yield from cut("Bear in mind", [styled(note) for note in found.notes], limit)
    if isinstance(found.speed, Speed):
        yield from _speed(result, found.speed, limit)


def _speed(result: Result, speed: Speed, limit: int) -> Iterator[Row]:
    verdict = speed.overall.verdict
    yield (
        "Speed",
        styled((verdicts.speed_word(speed.overall), f"bold {COLOURS[verdict]}"), f": {verdicts.speed_headline(speed)}"),
    )
    if split := verdicts.speed_split(speed):
        yield "Speed", styled(split)
    yield "Speed", styled(verdicts.speed_costs(speed))
    yield "Speed", styled((" ".join([speed.measured, *speed.caveats]), "dim"))
    yield from (("Moved most", styled(verdicts.moved_line(result, line))) for line in speed.lines[: min(limit, 3)])
