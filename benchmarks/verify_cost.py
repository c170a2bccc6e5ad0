"""What comparing examples/classifier on one seed costs, beside running its two sides plainly.

The 0.3 original cannot run plainly on today's torch, so the port stands for both plain runs.
Usage: python benchmarks/verify_cost.py [ROUNDS]
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "classifier"
TOOL = str(Path(sys.executable).with_name("torch-migrate"))
TARGET = 2.0


def timed(words: list[str], cwd: Path) -> tuple[float, float, bytes]:
    """Seconds on the clock and on the processor, and the output."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(words, cwd=cwd, check=True, capture_output=True).stdout
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def main() -> int:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    clock, processor = [], []
    with tempfile.TemporaryDirectory() as home:
        port = Path(shutil.copytree(EXAMPLE, Path(home, "classifier")))
        subprocess.run([TOOL, "apply", str(port)], capture_output=True)
        options = ["--run", "python main.py", "--seeds", "1", "--no-speed", "--format", "json"]
        for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3):
            first = timed([sys.executable, "main.py"], port)
            compared = timed([TOOL, "verify", str(EXAMPLE), str(port), *options], port)
            second = timed([sys.executable, "main.py"], port)
            assert json.loads(compared[2])["verification"]["verdict"] == "equivalent"
            clock.append(compared[0] / (first[0] + second[0]))
            processor.append(compared[1] / (first[1] + second[1]))
    ratios = statistics.median(clock), statistics.median(processor)
    print(f"verifying over two plain runs: {ratios[0]:.2f} on the clock, {ratios[1]:.2f} in processor time")
    return max(ratios) > TARGET


if __name__ == "__main__":
    sys.exit(main())
