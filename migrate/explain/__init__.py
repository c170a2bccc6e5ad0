"""Recognise a pasted traceback or warning, and say what caused it."""

import textwrap
from collections.abc import Sequence

from migrate.explain.cause import Cause
from migrate.explain.removals import removals
from migrate.explain.signs import plain, sightings, tidy


def recognise(pasted: str) -> list[Cause]:
    """Every cause that shows in the text. The table of changes says more than the interfaces, and so goes first."""
    seen, text = sightings(pasted), plain(pasted)

    def explained(message: str) -> bool:
        start = text.find(plain(message))
        return any(each.sure and each.start < start + len(plain(message)) and start < each.end for each in seen)

    causes = [Cause.of(each.change, each.sure) for each in seen]
    return list(dict.fromkeys([*causes, *removals(tidy(pasted), explained)]))


def render(found: Sequence[Cause]) -> str:
    return "\n".join(map(_described, found))


def _described(cause: Cause) -> str:
    doubt = {"Perhaps": f"Other mistakes give this message too. {cause.why}", "If": cause.when}
    fields = {"Cause": cause.why} if cause.sure else doubt
    fields |= {"Release": cause.release, "Cure": cause.cure}
    fields |= {"Rule": ", ".join(cause.rules) or "none; no rewrite cures this"}
    lines = (
        textwrap.fill(text, 100, initial_indent=f"{label + ':':9}", subsequent_indent=" " * 9, break_on_hyphens=False)
        for label, text in fields.items()
    )
    return "\n".join(lines) + "\n"
