"""The speed and memory of `check` on a large tree, beside TorchFix and pyupgrade.

    python benchmarks/large_trees.py TREE PEERS [--only peers rerun start scale]

TREE holds about 100,000 lines of old code. PEERS is a folder with the programs `torchfix` and `pyupgrade`. It needs two
idle cores. Every figure but memory is a ratio within this run, of whole commands on copies of the tree.

`--only connected` is for a far larger TREE whose files import each other, and scales its cost to a million lines.
"""

import argparse
import contextlib
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

EXAMPLE = Path(__file__).parents[1] / "examples/classifier/main.py"
TOOL = sys.executable, "-m", "migrate"
CHANGES, STARTS, COPIES = 15, 15, 10


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    """Of the largest process."""


class Figure(NamedTuple):
    what: str
    value: float
    at_least: float = 0
    at_most: float = float("inf")


def cost(folder: Path, *command: str | Path, terminal: bool = False) -> Cost:
    env = os.environ | {"XDG_CACHE_HOME": str(folder.parent / "cache"), "PYTHONDONTWRITEBYTECODE": "", "TERM": "xterm"}
    reader, writer = os.openpty() if terminal else os.pipe()
    start, output = time.perf_counter(), b""
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=writer, stderr=writer)
    os.close(writer)
    with open(reader, "rb", buffering=0) as stream, contextlib.suppress(OSError):  # which is how a terminal ends
        while chunk := stream.read(1 << 16):
            output = (output + chunk)[-2000:]
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} failed:\n{output.decode(errors='replace')}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def cold(tree: Path, jobs: int = 1) -> Cost:
    shutil.rmtree(tree.parent / "cache" / "torch-migrate", ignore_errors=True)
    found = cost(tree, *TOOL, "check", "--jobs", str(jobs))
    print(f"  cold check of {tree.name}, --jobs {jobs}: {found.cpu:.1f} CPU s, {found.wall:.1f} s")
    return found


def peers(tree: Path, programs: Path) -> Iterator[Figure]:
    ours, torchfix = cold(tree), cost(tree, programs / "torchfix", "--select=ALL", "-j1", ".")
    copy = shutil.copytree(tree, tree.with_name("upgraded"))
    pyupgrade = cost(copy, programs / "pyupgrade", "--py311-plus", *copy.rglob("*.py"))
    for name, found in (("TorchFix", torchfix), ("pyupgrade", pyupgrade)):
        print(f"  {name}: {found.cpu:.1f} CPU s, {found.megabytes:.0f} MB")
    yield Figure("TorchFix's CPU time over that of a cold check", torchfix.cpu / ours.cpu, at_least=20)
    yield Figure("memory of a cold check, MB", ours.megabytes, at_most=200)


def rerun(tree: Path, programs: Path) -> Iterator[Figure]:
    first, gains = cold(tree), []
    for path in random.Random(0).sample(sorted(tree.rglob("*.py")), CHANGES):
        path.write_bytes(path.read_bytes() + b"\nchanged = True\n")
        gains.append(first.cpu / cost(tree, *TOOL, "check", "--jobs", "1").cpu)
    print(f"  from {min(gains):.1f} to {max(gains):.1f} times as fast, by the file that changed")
    yield Figure("cold check over a rerun after one change, median", statistics.median(gains), at_least=10)


def start(tree: Path, programs: Path) -> Iterator[Figure]:
    (folder := tree.with_name("one")).mkdir()
    commands: dict[str, tuple[str | Path, ...]] = {
        "--help": (*TOOL, "--help"),
        "one-file preview": (*TOOL, "preview", EXAMPLE.name),
        "one-file preview on a terminal": (*TOOL, "preview", EXAMPLE.name),
        "pyupgrade": (programs / "pyupgrade", "--py311-plus", EXAMPLE.name),
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(STARTS):
        for name, command in commands.items():
            shutil.copy(EXAMPLE, folder)
            times[name].append(cost(folder, *command, terminal=name.endswith("terminal")).wall)
    usual = statistics.median(times.pop("pyupgrade"))
    print(f"  pyupgrade on one file: {usual:.3f} s")
    yield from (Figure(f"{name} over pyupgrade", statistics.median(times[name]) / usual, at_most=6) for name in times)


def scale(tree: Path, programs: Path) -> Iterator[Figure]:
    large = tree.with_name("copies")
    for number in range(COPIES):
        shutil.copytree(tree, large / f"copy{number}")
    small, both, alone = cold(tree), cold(large, 2), cold(large)
    yield Figure(f"{COPIES} times the lines, over the tree", alone.wall / small.wall, at_most=12)
    yield Figure("their memory, MB", alone.megabytes, at_most=1024)
    yield Figure("one core over two, on them", alone.wall / both.wall, at_least=1.6)
    yield Figure("one core over two, on the tree", small.wall / cold(tree, 2).wall, at_least=1.6)


def connected(tree: Path, programs: Path) -> Iterator[Figure]:
    lines, found = sum(path.read_bytes().count(b"\n") for path in tree.rglob("*.py")), cold(tree)
    print(f"  {lines:,} lines, {found.megabytes:.0f} MB")
    yield Figure("CPU s for a million such lines", found.cpu * 1e6 / lines, at_most=180)
    yield Figure("MB for a million such lines", found.megabytes * 1e6 / lines, at_most=2048)


def main() -> int:
    usual = start, peers, scale, rerun
    measures = {measure.__name__: measure for measure in (*usual, connected)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--only", nargs="+", choices=measures, default=[measure.__name__ for measure in usual])
    args = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as home:
        tree = shutil.copytree(args.tree, Path(home, "tree"))
        for name in args.only:
            for what, value, least, most in measures[name](tree, args.peers.resolve()):
                met = least <= value <= most
                target = f"at least {least}" if least else f"at most {most}"
                print(f"{what}: {value:.2f} (target: {target}){'' if met else ' MISSED'}", flush=True)
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
