"""Find the release at which each probe's result changed, and whether the era layer follows it."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from fixers.releases.era import parse_version
from tools.sweep.results import Result, aspect_of, differing, place_of, read_results, shown, unpacked

KINDS = (
    "plain",
    "strided",
    "ties",
    "halves",
    "single",
    "zeros",
    "large",
    "tiny",
    "long",
    "byte",
    "nan",
    "inf",
    "empty",
)


class Difference(NamedTuple):
    subject: str
    aspect: str
    last: str
    """The last recorded release with the old result."""
    first: str
    """The first recorded release with another."""
    kind: str
    source: str
    place: str
    old: str
    new: str
    layer: str
    """`same` as the old release, `met` if it reports a change that it lacks, or `missed`; `-` if it was not run."""


def recorded(folder: Path) -> list[str]:
    return sorted((path.stem for path in folder.glob("*.real")), key=parse_version)


def _layer(real: Result, emulated: Result | None, part: str) -> str:
    if emulated is None:
        return "-"
    if not {part, "raises"} & {*differing(real, emulated)}:
        return "same"
    return "met" if "met" in emulated else "missed"


def find(folder: Path) -> Iterator[Difference]:
    """Only what still differs today counts."""
    subjects = {source: subject for subject, source in json.loads((folder / "lines.json").read_text())}
    real = {release: read_results(folder / f"{release}.real") for release in recorded(folder)}
    emulated = {path.stem: read_results(path) for path in folder.glob("*.emulated")}
    read = lru_cache(64)(unpacked)
    for probe, text in [*real.values()][-1].items():
        if probe[1] not in subjects:
            continue
        today = read(text)
        results = [(release, read(found[probe])) for release, found in real.items() if probe in found]
        running = [(release, result) for release, result in results if "raises" not in result]
        if running and "raises" in today:
            running = [running[-1], (results[results.index(running[-1]) + 1][0], today)]
        for (last, old), (first, new) in pairwise(running):
            changed = differing(old, new) if old is not new else []
            lasting = differing(old, today) if changed else []
            if part := next((part for part in changed if part in lasting), None):
                under = emulated.get(last, {}).get(probe)
                layer = _layer(old, read(under) if under else None, part)
                place = place_of(old, new, part)
                sides = shown(old, place), shown(new, place)
                yield Difference(subjects[probe[1]], aspect_of(part), last, first, *probe, place, *sides, layer)


def plainest(differences: Iterable[Difference]) -> list[Difference]:
    """Where a line changed for several kinds of input at once, the most ordinary kind stands for all."""
    chosen: dict[tuple[str, str, str], Difference] = {}
    for each in sorted(differences, key=lambda each: KINDS.index(each.kind)):
        chosen.setdefault((each.source, each.first, each.aspect), each)
    return [*chosen.values()]
