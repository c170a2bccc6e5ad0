"""Run the sweep. FOLDER holds the probes and the full results, which are too large to keep.

python -m tools.sweep FOLDER generate
python -m tools.sweep FOLDER record INTERPRETER...
python -m tools.sweep FOLDER bisect INTERPRETER...
python -m tools.sweep FOLDER emulate RELEASE...
python -m tools.sweep FOLDER compare
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections import defaultdict
from functools import partial
from pathlib import Path

from fixers.releases.era import parse_version
from migrate.verify.instrument import instrument_tree
from migrate.verify.running.era_settings import era_settings
from tools.sweep import differences, recording
from tools.sweep.programs import program
from tools.sweep.results import differing, read_results, unpacked

_VERSIONS = """
import json, sys, numpy, PIL, torch, torchvision
found = {"torch": torch, "torchvision": torchvision, "numpy": numpy, "pillow": PIL}
print(json.dumps(dict({name: found[name].__version__ for name in found}, python=sys.version)))
"""


def _whole(folder: Path) -> str:
    return program((source, None) for _, source in json.loads((folder / "lines.json").read_text()))


def _differing(folder: Path, older: str, newer: str, new_too: bool = False) -> str:
    """A program of only the probes on which two recorded releases disagree."""
    old, new = (read_results(folder / f"{release}.real") for release in (older, newer))
    kinds = defaultdict(list)
    for (kind, source), text in new.items():
        if (earlier := old.get((kind, source), text)) != text:
            pair = unpacked(earlier), unpacked(text)
            if differing(*pair) or (new_too and "raises" in pair[0] and "raises" not in pair[1]):
                kinds[source].append(kind)
    return program(kinds.items())


def generate(folder: Path) -> None:
    from tools.sweep.generate import lines

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "lines.json").write_text(json.dumps(lines()))


def record(folder: Path, *interpreters: str, whole: bool = True) -> None:
    for interpreter in interpreters:
        found = json.loads(subprocess.check_output([interpreter, "-W", "ignore", "-c", _VERSIONS]))
        versions = {name: re.findall(r"\d+\.\d+\.\d+", text)[0] for name, text in found.items()}
        release = ".".join(versions["torch"].split(".")[:2])
        with tempfile.TemporaryDirectory() as scratch:
            text = _whole(folder) if whole else _differing(folder, *_around(folder, release), new_too=True)
            Path(scratch, "main.py").write_text(text)
            subprocess.run([interpreter, "main.py"], cwd=scratch, check=True, capture_output=True)
            (folder / f"{release}.real").write_bytes(Path(scratch, "results").read_bytes())
        (folder / f"{release}.json").write_text(json.dumps(versions))
        if whole:
            (folder / f"{release}.whole").touch()


def _around(folder: Path, release: str) -> list[str]:
    anchors = sorted((path.stem for path in folder.glob("*.whole")), key=parse_version)
    place = bisect_left(anchors, parse_version(release), key=parse_version)
    return anchors[place - 1 : place + 1]


def emulate(folder: Path, *releases: str) -> None:
    for release in releases:
        versions = json.loads((folder / f"{release}.json").read_text())
        era = recording.era_of({name: tuple(map(int, version.split("."))) for name, version in versions.items()})
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "main.py").write_text(_differing(folder, release, differences.recorded(folder)[-1]))
            instrument_tree(Path(scratch), era)
            job = {"folder": scratch, "era": era_settings(era), "watch": False}
            server = [sys.executable, "-m", "tests.support.era_server"]
            if subprocess.check_output(server, input=json.dumps(job), text=True) != "0\n":
                sys.exit(Path(scratch, "stderr").read_text())
            (folder / f"{release}.emulated").write_bytes(Path(scratch, "results").read_bytes())


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    commands = {
        "generate": generate,
        "record": record,
        "bisect": partial(record, whole=False),
        "emulate": emulate,
        "compare": recording.write,
    }
    if len(sys.argv) < 3 or sys.argv[2] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])
