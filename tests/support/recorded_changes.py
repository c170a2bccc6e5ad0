"""What real releases gave for the probe of each change. `tools/record_changes.py` records them."""

import re
from functools import cache
from pathlib import Path

from fixers.releases.changes import changes
from tests.support.era_tables import UNKNOWN, read_table, same_text
from tools.sweep import recording

FOLDER = Path(__file__).parents[1] / "fixtures" / "changes"


def _rows(name):
    return [line.split("\t") for line in (FOLDER / name).read_text().splitlines()]


def read_release(text):
    major, minor, patch = [*map(int, re.findall(r"\d+", text)), 0][:3]
    return (major, minor, patch) if patch else (major, minor)


@cache
def probes():
    """By id. They are written as those of `era/torch-0.3.tsv` are, and may call `warns` with a function."""
    return dict(_rows("probes.tsv")[1:])


@cache
def recorded():
    """By id, and then by release."""
    return {
        change: {
            read_release(release): value
            for releases, _, value in (cell.partition(": ") for cell in cells)
            for release in releases.split()
        }
        for change, *cells in _rows("recorded.tsv")
    }


@cache
def _on_oldest_torch():
    """Without the mark of a Variable, which alone would make every result differ."""
    return {probe: value.replace("V:", "") for probe, value in read_table("torch-0.3")[1] if value != UNKNOWN}


def sides(change):
    """The nearest recorded release before a change, the nearest from it on, and whether their results differ."""
    row, results = changes()[change], dict(recorded().get(change, {}))
    if row.package == "torch" and (oldest := _on_oldest_torch().get(probes().get(change))):
        results[0, 3, 1] = oldest
    old = max((release for release in results if release < row.first), default=None)
    new = min((release for release in results if release >= row.first), default=None)
    if old and new:
        return old, new, not same_text(results[old], results[new])
    swept = [recording.sides(change, group.example) for group in recording.groups() if group.change == change]
    return (*(read_release(str(side)) for side in max(swept, key=lambda pair: pair[::-1])), True) if swept else None
