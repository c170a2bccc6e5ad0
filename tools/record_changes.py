"""Record what the probe of each change gives on real releases, in `tests/fixtures/changes/recorded.tsv`.

    python -m tools.record_changes INTERPRETER...

Each interpreter needs torch and NumPy. A result is filed under that interpreter's release of the change's package.
Neighbouring releases with one result share a cell.
"""

import json
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from fixers.releases.calendar import Release, show_release
from fixers.releases.changes import changes
from tests.support.era_tables import program, results
from tests.support.recorded_changes import FOLDER, probes, read_release, recorded

_MORE = """
def warns(action):
    getattr(torch, 'set_warn_always', bool)(True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter('always')
        action()
    return len(caught) > 0

found = dict(torch=torch, numpy=np, **dict(torchvision=torchvision, pillow=sys.modules['PIL']) if Image else {})
print(json.dumps(dict({name: found[name].__version__ for name in found}, python='%d.%d' % sys.version_info[:2])))
"""


def measure(interpreter: str) -> dict[str, tuple[Release, str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.py").write_text(program("torch-0.3", probes().values(), _MORE))
        printed = subprocess.check_output([interpreter, "main.py"], cwd=folder, text=True)
    versions = json.loads(printed.partition("\n")[0])
    return {
        change: (read_release(versions[changes()[change].package]), "raises" if value.startswith("raises") else value)
        for change, value in zip(probes(), results(printed), strict=True)
        if changes()[change].package in versions
    }


def _cells(by_release: dict[Release, str]) -> list[str]:
    runs = groupby(sorted(by_release), by_release.__getitem__)
    return [f"{' '.join(map(show_release, releases))}: {value}" for value, releases in runs]


def main(*interpreters: str) -> None:
    table = {change: recorded().get(change, {}) for change in probes()}
    for interpreter in interpreters:
        for change, (release, value) in measure(interpreter).items():
            table[change][release] = value
        lines = ("\t".join([change, *_cells(by_release)]) + "\n" for change, by_release in sorted(table.items()))
        (FOLDER / "recorded.tsv").write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
