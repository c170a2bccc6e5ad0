"""Write the pages in `docs/coverage` from the table of changes.

python -m tools.write_coverage
"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from fixers.releases.calendar import show_release
from fixers.releases.changes import ReleaseChange, changes
from tests.support.recorded_changes import sides

FOLDER = Path(__file__).parent.parent / "docs" / "coverage"
TITLES = {"torch": "torch", "torchvision": "torchvision", "python": "Python", "libraries": "other libraries"}

_EFFECTS = {"silent": "Gives another result", "fails": "Fails", "warns": "Warns", "added": "Still runs", "none": "-"}
_PORTS = {"rewritten": "Rewritten by", "to-do": "A to-do from", "note": "A note from", "none": "Left"}
_EMULATED = {"yes": "Yes", "no": "No", "needless": "Not needed"}
_KEY = """\
This page is made from the table of changes by `python -m tools.write_coverage`. "Rewritten" is the most that a rule
does: [the limits of the rules](../rule-limits.md) says where it stops. "Emulated" refers to
[the era layer](../era-layer.md). "Measured" names the nearest real releases on each side whose recorded results
differ. Where those are not neighbours, the heading's release is our best knowledge of the point between them."""
_HEAD = "| Id | What changed | It shows when | Old code | The port | Emulated | Measured |\n" + "|---" * 7 + "|"


def _row(change: ReleaseChange) -> str:
    rules = ", ".join(f"[{rule}](../rules.md#{rule})" for rule in change.rules)
    recorded = sides(change.id)
    measured = f"{show_release(recorded[0])} and {show_release(recorded[1])}" if recorded else "Assumed"
    port = f"{_PORTS[change.port]} {rules}".strip()
    cells = f"`{change.id}`", change.what, change.when, _EFFECTS[change.effect], port, _EMULATED[change.emulated]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (*cells, measured)) + " |"


def _parts(name: str) -> Iterator[str]:
    rows = [
        change for change in changes().values() if (change.package if change.package in TITLES else "libraries") == name
    ]
    rows.sort(key=lambda change: (change.package, not change.release, change.release))
    yield f"# Changes in {TITLES[name]}"
    yield _KEY
    for shown, members in groupby(rows, lambda change: change.shown):
        yield f"## {shown}" if shown != "any" else "## Mistakes that every release refuses"
        yield "\n".join([_HEAD, *map(_row, members)])


def pages() -> dict[Path, str]:
    return {FOLDER / f"{name}.md": "\n\n".join(_parts(name)) + "\n" for name in TITLES}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
