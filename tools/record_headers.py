"""Record the headers of old releases of torch that today's lacks, in `fixers/releases/headers.tsv`.

    python -m tools.record_headers TODAY OLD...

Each argument is the `include` folder of an installed torch.
"""

import sys
from itertools import groupby
from pathlib import Path

from fixers.releases.headers import STORE


def headers(include: Path) -> set[Path]:
    """Without those that are generated for each operator, which extensions do not name."""
    found = (path for top in ("ATen", "c10", "torch") for path in (include / top).rglob("*.*h"))
    return {path.relative_to(include) for path in found if path.parent.name != "ops"}


def main(today: str, *old: str) -> None:
    gone = set().union(*(headers(Path(each)) for each in old)) - headers(Path(today))
    folders = groupby(sorted(gone, key=lambda path: (path.parent, path.name)), lambda path: path.parent.as_posix())
    rows = (f"{folder}\t{' '.join(path.name for path in paths)}\n" for folder, paths in folders)
    STORE.write_text("folder\tnames\n" + "".join(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
