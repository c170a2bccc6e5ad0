"""Record how the names and parameters of packages have changed, in `fixers/releases/interfaces/`.

    python -m tools.record_interfaces INDEX [PACKAGE...] [--python PATH]...

INDEX is the address of a package index with the JSON form of the simple API. Without packages, it renews all that
are recorded. The release installed here counts as today's. docs/interfaces.md says more.
"""

import gc
import json
import lzma
import subprocess
import sys
import warnings
from pathlib import Path

import click

from tools import record_calendar
from tools.interfaces.differences import Differences
from tools.interfaces.release import View, merged
from tools.interfaces.snapshots import SETTINGS, Package, Recorder, numbers

DATA = Path(__file__).parent.parent / "fixers" / "releases" / "interfaces"


def record(recorder: Recorder) -> None:
    package = recorder.package
    versions, snapshots = zip(*recorder.releases(), strict=True)
    *olds, source = (View(snapshot, package.modules) for snapshot in snapshots)
    today = View(merged(recorder.confirmed(), source.things), package.modules) if recorder.installed() else source
    recorded = {"releases": versions, **Differences(olds, today, source).record()}
    (DATA / f"{package.name}.json.xz").write_bytes(lzma.compress(json.dumps(recorded, separators=(",", ":")).encode()))
    listing = DATA / "packages.json"
    packages = json.loads(listing.read_text()) if listing.exists() else {}
    packages[package.name] = {"today": versions[-1], "modules": [it for it in recorded["modules"] if "." not in it]}
    rows = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in sorted(packages.items()))
    listing.write_text("{\n" + ",\n".join(rows) + "\n}\n")


@click.command(help=__doc__)
@click.argument("index")
@click.argument("packages", nargs=-1)
@click.option("--python", "pythons", multiple=True, help="An interpreter for old wheels and its standard library.")
@click.option("--cache", type=Path, default=Path.home() / ".cache" / "torch-migrate-interfaces", show_default=True)
def main(index: str, packages: tuple[str, ...], pythons: tuple[str, ...], cache: Path) -> None:
    warnings.simplefilter("ignore")  # of the old source that is parsed
    gc.set_threshold(200_000)
    cache.mkdir(parents=True, exist_ok=True)
    by_version = {
        numbers(subprocess.check_output([python, "-V"], stderr=subprocess.STDOUT, text=True))[:2]: python
        for python in (sys.executable, *pythons)
    }
    for name in packages or json.loads((DATA / "packages.json").read_text()):
        record(Recorder(Package(name, **SETTINGS.get(name, {})), index, by_version, cache))
        if name != "python":
            record_calendar.main(index, name)


if __name__ == "__main__":
    main()
