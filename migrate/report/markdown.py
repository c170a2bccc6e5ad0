"""The migration guide for one project: the changes that touch its code, in the order of their releases."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from inspect import cleandoc
from itertools import groupby

from fixers.engine.catalogue import catalogue
from fixers.releases.era import show_version
from fixers.rule import Rule
from migrate.report import verdicts, wording
from migrate.run.result import Item, Result
from migrate.verify.speed.figures import Speed
from migrate.verify.verification import Verification
from migrate.words import printable, some

MOST_PLACES = 10
ADVICE = "Advice"
"""The heading for rules that no release made necessary."""
_FIRST = ("torch", "torchvision", "python")
_STATUSES = {"todo": "To do", "note": "Note"}


def render(result: Result) -> str:
    by_rule = defaultdict(list)
    for item in result.items:
        by_rule[item.rule].append(item)
    rules = sorted((catalogue()[name] for name in by_rule if name in catalogue()), key=_release_order)
    parts = [f"# Migrating {text(result.root.name)} to torch {show_version(result.target)}", *_overview(result)]
    for heading, members in groupby(rules, _heading):
        parts.append(f"## {heading}")
        parts += (part for rule in members for part in _change(result, rule, by_rule[rule.name]))
    if others := [item for item in result.items if item.rule not in catalogue()]:
        parts += ["## Other findings", "\n".join(_places(result, others))]
    if not result.items and result.command != "verify":
        parts.append("No change that the rules know touches this code.")
    if result.verification:
        parts += ["## Verification", "\n".join(f"- {text(line)}" for line in _verified(result, result.verification))]
    if result.skipped:
        listed = (f"- {code(wording.place(result, path))}: {text(why)}" for path, why in result.skipped.items())
        parts += ["## Not examined", "\n".join(listed)]
    return "\n\n".join(parts) + "\n"


def text(words: str) -> str:
    """Words in backticks stay code. Nothing else acts as Markdown or HTML."""
    parts = printable(words).split("`")
    if len(parts) % 2 == 0 or not all(parts[1:-1]):
        parts = ["`".join(parts)]
    return "".join(code(p) if i % 2 else re.sub(r"[\\`*_\[\]<>&|~#@$]", r"\\\g<0>", p) for i, p in enumerate(parts))


def code(words: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    padding = " " * ("`" in words)
    return f"{fence}{padding}{printable(words)}{padding}{fence}"


def _release(rule: Rule) -> re.Match[str] | None:
    """Of a rule that spans several releases, the first."""
    return re.search(r"([A-Za-z][\w-]*) (\d+(?:\.\d+)*)", rule.changed_in)


def _heading(rule: Rule) -> str:
    return found[0] if not rule.explicit and (found := _release(rule)) else ADVICE


def _release_order(rule: Rule) -> tuple[int, str, list[int], str]:
    if rule.explicit or not (found := _release(rule)):
        return len(_FIRST) + 1, "", [], rule.name
    library = found[1].lower()
    rank = _FIRST.index(library) if library in _FIRST else len(_FIRST)
    return rank, library, [int(number) for number in found[2].split(".")], rule.name


def _overview(result: Result) -> Iterator[str]:
    lines = [f"Written for {era}." for era in wording.eras(result)]
    if result.command != "verify" or result.items:
        lines.append(f"{'Changed' if result.written else 'The tool would change'}: {wording.edits(result, 5)}.")
        lines.append(f"Left for a person: {wording.tally(result.having('todo'), 'to-do')}.")
    lines += [f"Not checked: {wording.unchecked(result, len(result.unchecked))}."] if result.unchecked else []
    yield "\n".join(f"- {text(line)}" for line in [*lines, *result.notices])


def _change(result: Result, rule: Rule, items: Sequence[Item]) -> Iterator[str]:
    before, after = cleandoc(rule.before), cleandoc(rule.after)
    yield f"### {rule.summary.rstrip('.')} (`{rule.name}`)"
    yield rule.why + ("" if rule.changed_in == _heading(rule) or not _release(rule) else f" Since {rule.changed_in}.")
    yield "```python\n" + (before if before == after else f"# before\n{before}\n\n# after\n{after}") + "\n```"
    yield "\n".join(_places(result, items))


def _places(result: Result, items: Sequence[Item]) -> Iterator[str]:
    """Every to-do and note, and the first places that were rewritten."""
    for cause in wording.by_cause(sorted(items, key=lambda item: item.status != "todo")):
        if (item := cause[0]).status != "fixed":
            box, places = "[ ] " * (item.status == "todo"), ", ".join(map(code, wording.places(result, cause)))
            yield f"- {box}**{_STATUSES[item.status]}**, {places}: {text(item.message)}"
    if fixed := list(dict.fromkeys(code(wording.place_of(result, item)) for item in items if item.status == "fixed")):
        yield f"- {'Rewritten' if result.written else '`apply` rewrites it'} at {some(fixed, MOST_PLACES)}."


def _verified(result: Result, found: Verification) -> Iterator[str]:
    yield f"Verdict: {found.verdict}. {found.reason}"
    yield f"Reference: {verdicts.REFERENCES[found.reference]}."
    yield from (f"{label}: {line}." for label, line in verdicts.evidence(result, found, MOST_PLACES))
    yield from found.notes
    if isinstance(speed := found.speed, Speed):
        yield " ".join(
            [
                f"Speed: {verdicts.speed_word(speed.overall)}; {verdicts.speed_headline(speed)}.",
                speed.measured,
                *speed.caveats,
            ]
        )
        yield from (f"Speed: {line}." for line in (verdicts.speed_split(speed), verdicts.speed_costs(speed)) if line)
        yield from (f"Moved most: {verdicts.moved_line(result, line)}" for line in speed.lines)
