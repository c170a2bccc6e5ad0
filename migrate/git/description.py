"""The description of a pull request: the to-dos and the verdict first, within the host's size limit."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.git.draft import Draft
from migrate.project.record.storage import NAME as RECORD
from migrate.report import verdicts, wording
from migrate.report.markdown import code, text
from migrate.run.result import Item
from migrate.verify.speed.figures import Speed
from migrate.words import some

_MARK = re.compile(r"^<!-- torch-migrate: ([a-z ]+), (\w+) -->\s*\Z", re.MULTILINE)
_MOST_PLACES = 20
_LONGEST = 400
"""Characters of one message, path or line of code."""


class Mark(NamedTuple):
    """Hidden in the description, so that a rerun with the same result leaves it alone."""

    verdict: str
    digest: str


def read_mark(body: str) -> Mark | None:
    return Mark(*found.groups()) if (found := _MARK.search(body)) else None


def describe(draft: Draft, prefix: str, limit: int) -> str:
    """At most `limit` bytes. The lists are shortened until it fits."""
    state = [step.files for step in draft.steps], draft.result.having("todo")
    mark = f"\n\n<!-- torch-migrate: {draft.verdict}, {hashlib.sha256(ascii(state).encode()).hexdigest()[:16]} -->\n"
    shown = max(len(draft.result.items), len(draft.result.skipped), 1)
    while len((body := "\n\n".join(_parts(draft, prefix, shown)) + mark).encode()) > limit and shown:
        shown = shown * 3 // 4
    return body


def _parts(draft: Draft, prefix: str, shown: int) -> Iterator[str]:
    result = draft.result
    todos, found = result.having("todo"), result.verification
    yield f"**{wording.tally(todos, 'to-do')}. Verdict: {draft.verdict}.** " + (
        f"{_prose(found.reason)} The reference was {verdicts.REFERENCES[found.reference]}."
        if found
        else "Neither side was run; `--run COMMAND` compares them."
    )
    yield from _section("To do", [f"[ ] {_finding(cause, prefix)}" for cause in wording.by_cause(todos)], shown)
    if found:
        evidence = [f"{label}: {_prose(line)}" for label, line in verdicts.evidence(result, found, 5)]
        if isinstance(speed := found.speed, Speed):
            evidence.append(
                f"Speed: {verdicts.speed_word(speed.overall)}: {_prose(verdicts.speed_headline(speed))}."
                f" {speed.measured}"
            )
        yield from _section("Verification", [*evidence, *map(_prose, found.notes)], 20)
    rules = Counter(item.rule for item in result.having("fixed")).most_common()
    yield from _section("Changes", [f"{_code(rule)}: {number}" for rule, number in rules], max(shown, 20))
    yield from _section("Written for", [*map(_prose, wording.eras(result))], 5)
    notes = [_finding(cause, prefix) for cause in wording.by_cause(result.having("note"))]
    yield from _section("Notes", notes, shown // 4 + 5)
    skipped = [f"{_code(prefix + path)}: {_prose(reason)}" for path, reason in result.skipped.items()]
    yield from _section("Not examined", skipped, shown // 4 + 5)
    yield f"Made by torch-migrate, one commit for each family of rules. Each says why. Keep `{RECORD}`."


def _section(title: str, lines: Sequence[str], shown: int) -> Iterator[str]:
    if lines:
        more = [f"and {len(lines) - shown} more"] * (len(lines) > shown)
        yield f"### {title}\n\n" + "\n".join(f"- {line}" for line in [*lines[:shown], *more])


def _finding(cause: Sequence[Item], prefix: str) -> str:
    places = [_code(f"{prefix}{it.path}{f':cell {it.cell}' if it.cell else ''}:{it.port_line}") for it in cause]
    return f"{some(places, _MOST_PLACES)} {_prose(cause[0].message)} ({_code(cause[0].rule)})"


def _short(words: str) -> str:
    return words if len(words) <= _LONGEST else words[:_LONGEST] + "..."


def _code(words: str) -> str:
    return code(_short(words))


def _prose(words: str) -> str:
    return text(_short(words))
