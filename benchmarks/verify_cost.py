"""What the default `verify` of examples/classifier costs, timing included, in plain runs of it.

It measures the example as it is, then trained for minutes, which takes about twenty minutes. The 0.3 original cannot
run plainly on today's torch, so the port stands for it. Run it on an idle machine with at least two cores.
"""

import argparse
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
SHORT_TARGET = 5.0
"""In plain runs."""
LONG_TARGET = 1.5
"""In pairs of plain runs for each seed."""
SHORT_ROUNDS = 3
LONG_EPOCHS = 2100
"""About two minutes."""


def timed(words: list[str], cwd: Path) -> tuple[float, float, bytes]:
    """Seconds on the clock and on the processor, and the output."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(words, cwd=cwd, check=True, capture_output=True).stdout
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def projects(home: Path, epochs: int | None) -> tuple[Path, Path]:
    original = Path(shutil.copytree(EXAMPLE, home / "original"))
    if epochs:
        source = (original / "main.py").read_text()
        assert "range(1, 4)" in source
        (original / "main.py").write_text(source.replace("range(1, 4)", f"range(1, {epochs + 1})"))
    port = Path(shutil.copytree(original, home / "port"))
    subprocess.run([TOOL, "apply", str(port)], capture_output=True)
    return original, port


def measure(epochs: int | None, rounds: int, options: list[str]) -> bool:
    """Whether the target is met."""
    clock, processor = [], []
    with tempfile.TemporaryDirectory() as home:
        original, port = projects(Path(home), epochs)
        for _ in range(rounds):
            plain = timed([sys.executable, "main.py"], port)
            whole = timed([TOOL, "verify", ".", "--run", "python main.py", "--format", "json", *options], original)
            found = json.loads(whole[2])["verification"]
            assert found["verdict"] == "equivalent" and found["speed"], found["reason"]
            print(
                f"a plain run: {plain[0]:.1f} s ({plain[1]:.1f} s of processor time);"
                f" verify, with {found['seeds']} seeds and timing: {whole[0]:.1f} s ({whole[1]:.1f} s)"
            )
            runs = 2 * found["seeds"] if epochs else 1
            clock.append(whole[0] / plain[0] / runs)
            processor.append(whole[1] / plain[1] / runs)
    unit, target = ("pairs of plain runs a seed", LONG_TARGET) if epochs else ("plain runs", SHORT_TARGET)
    wall = statistics.median(clock)
    print(f"{wall:.2f} {unit} on the clock (target: {target}), {statistics.median(processor):.2f} in processor time")
    return wall <= target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["short", "long"])
    parser.add_argument("--rounds", type=int, default=SHORT_ROUNDS, help="of the short run; the median counts")
    parser.add_argument("--epochs", type=int, default=LONG_EPOCHS, help="of the long run")
    options = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    subprocess.run([sys.executable, "-c", "import torch._dynamo"], check=True)  # fills the system's file cache
    met = [] if options.only == "long" else [measure(None, options.rounds, [])]
    met += [] if options.only == "short" else [measure(options.epochs, 1, ["--timeout", "7200"])]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
