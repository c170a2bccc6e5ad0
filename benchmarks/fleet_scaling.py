"""How `fleet` scales with workers, and with the number of repositories.

    python benchmarks/fleet_scaling.py [--repositories 500] [--workers 2] [--rounds 3]

It needs as many idle cores as workers. Every figure is a ratio within this run, of whole commands on fresh copies of
the example classifier. One worker and several take turns, and the median round counts, since a machine's speed drifts.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

EXAMPLE = Path(__file__).parents[1] / "examples/classifier/main.py"
LEAST_SPEED_UP = 0.8
"""For each worker."""
MOST_GROWTH = 1.25


def make_template(folder: Path) -> None:
    folder.mkdir()
    shutil.copy(EXAMPLE, folder)
    identity = "-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"
    for command in (("init", "-q", "--template="), ("add", "."), (*identity, "commit", "-q", "-m", "Start")):
        subprocess.run(["git", *command], cwd=folder, check=True)


def run_fleet(template: Path, count: int, workers: int) -> tuple[float, list[dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as home:
        names = [shutil.copytree(template, Path(home, f"model{number}")).name for number in range(count)]
        Path(home, "list.txt").write_text("\n".join(names))
        command = [sys.executable, "-m", "migrate", "fleet", "list.txt", "--jobs", str(workers), "--format", "json"]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=home, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    rows = json.loads(done.stdout)["repositories"] if done.stdout else []
    if [row["state"] for row in rows] != ["created"] * count:
        sys.exit(f"not every repository got its branch:\n{done.stderr[-2000:]}")
    print(f"{count:5} repositories, {workers} worker(s): {seconds:7.1f} s, {1000 * seconds / count:6.0f} ms each")
    return seconds, rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repositories", type=int, default=500)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    count, fifth = given.repositories, max(given.repositories // 5, 1)
    with tempfile.TemporaryDirectory() as home:
        make_template(template := Path(home, "template"))
        speed_ups = []
        for _ in range(given.rounds):
            alone, _ = run_fleet(template, count, 1)
            together, rows = run_fleet(template, count, given.workers)
            speed_ups.append(alone / together)
        few, _ = run_fleet(template, fifth, given.workers)
    first, last = (statistics.median(row["seconds"] for row in part) for part in (rows[:fifth], rows[-fifth:]))
    speed_up, least = statistics.median(speed_ups), LEAST_SPEED_UP * given.workers
    growths = together / count / (few / fifth), last / first
    print(f"rounds: {', '.join(f'{each:.2f}x' for each in speed_ups)}")
    print(f"{given.workers} workers against one: {speed_up:.2f}x as fast (target: at least {least:.2f})")
    print(f"cost of each, {count} against {fifth}: {growths[0]:.2f}x (target: at most {MOST_GROWTH})")
    print(f"cost of each, last fifth against first: {growths[1]:.2f}x (target: at most {MOST_GROWTH})")
    return 0 if speed_up >= least and max(growths) <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
