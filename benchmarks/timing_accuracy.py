"""Is a program the same as itself, and is a planted slowdown of 20 % found with its phase and line?

    python benchmarks/timing_accuracy.py [--same 20] [--planted 2]

The slowdown is one added line that costs a fifth of a training step. Only the timing runs, not the comparison.
"""

import argparse
import sys
import tempfile
import time
import timeit
from pathlib import Path

from fixers.releases.era import CURRENT_PYTHON, NEWEST_TORCH, Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.report.verdicts import ratio
from migrate.verify.request import Request
from migrate.verify.running.runtime import open_bench
from migrate.verify.speed.figures import Speed
from migrate.verify.speed.measuring import measure_speed

PROGRAM = (Path(__file__).parent / "programs" / "training.py").read_text()
CALLS_PER_STEP = {"data": 32, "forward": 1, "optimizer": 1}
SLOWDOWN, SAME_TARGET = 0.2, 0.95


def measure(port: str) -> Speed:
    with tempfile.TemporaryDirectory() as home:
        trees = (Tree(Path(home), {"main.py": text.encode()}) for text in (PROGRAM, port))
        options = Options(run="python main.py", legacy_python=sys.executable)
        with open_bench(Request(*trees, Era(NEWEST_TORCH, CURRENT_PYTHON), options), lambda line: None) as space:
            return measure_speed(space, space.original(), space.port(), port != PROGRAM)


def planted(phase: str, step_seconds: float) -> tuple[str, int]:
    """The slower program, and the number of the added line."""
    each = min(timeit.repeat("sum(range(10000))", number=10, timer=time.process_time)) / 100000
    lines = PROGRAM.splitlines()
    index = next(i for i, line in enumerate(lines) if line.endswith(f"# {phase}"))
    lines.insert(index + 1, f"        sum(range({round(SLOWDOWN * step_seconds / CALLS_PER_STEP[phase] / each)}))")
    return "\n".join(lines), index + 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--same", type=int, default=20, help="trials of the program against itself, at least one")
    parser.add_argument("--planted", type=int, default=2, help="trials of each of the three slowdowns")
    arguments = parser.parse_args()
    trials = []
    for _ in range(max(arguments.same, 1)):
        trials.append(speed := measure(PROGRAM))
        print(f"itself     {speed.overall.verdict:7}{ratio(speed.overall)}, {speed.rounds} rounds", flush=True)
    step_seconds = min(speed.seconds.original / speed.steps for speed in trials)
    found = []
    for phase in list(CALLS_PER_STEP) * arguments.planted:
        port, line = planted(phase, step_seconds)
        speed = measure(port)
        answer = speed.overall.verdict, speed.changed_most, speed.lines[0].line if speed.lines else None
        found.append(answer == ("slower", phase, line))
        print(f"{phase:11}{answer[0]:7}{ratio(speed.overall)}: {answer[1]}, line {answer[2]} (is {line})", flush=True)
    same = sum(speed.overall.verdict == "same" for speed in trials)
    print(f"same: {same} of {len(trials)}; found with phase and line: {sum(found)} of {len(found)}")
    return int(same < SAME_TARGET * len(trials) or not all(found))


if __name__ == "__main__":
    sys.exit(main())
