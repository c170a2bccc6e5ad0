"""The peak memory of training a model of 100 million parameters under the probe, beside its own.

Usage: python benchmarks/verify_memory.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fixers.releases.era import CURRENT_PYTHON, NEWEST_TORCH, Era
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.request import Request
from migrate.verify.running.runtime import open_bench
from migrate.verify.running.trace import read_trace
from migrate.verify.trial import comparison_environment

TARGET = 2.0
# One huge layer and plain SGD are the hardest case: the program itself holds nothing but weights and gradients.
PROGRAM = """
import resource, torch
model = torch.nn.Linear(10_000, 10_000)
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for _ in range(3):
    optimizer.zero_grad()
    model(torch.randn(4, 10_000)).square().mean().backward()
    optimizer.step()
torch.save(model.state_dict(), "model.pt")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def main() -> int:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with tempfile.TemporaryDirectory() as home:
        root = Path(home)
        (root / "main.py").write_text(PROGRAM)
        plain = int(subprocess.check_output([sys.executable, "main.py"], cwd=root))
        (root / "model.pt").unlink()
        request = Request(Tree(root), Tree(root), Era(NEWEST_TORCH, CURRENT_PYTHON), Options())
        with open_bench(request, print) as bench:
            run = bench.run(bench.port(), "python main.py", env=comparison_environment())
            assert read_trace(run).steps == 3, run.exit.stderr
    ratio = int(run.exit.stdout) / plain
    print(f"peak memory when recorded, over the program's own: {ratio:.2f}")
    return ratio > TARGET


if __name__ == "__main__":
    sys.exit(main())
