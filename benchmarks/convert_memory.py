"""Look into and convert a large checkpoint in each format: time, and peak memory over the file's size.

Usage: python benchmarks/convert_memory.py [GIGABYTES]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 1.5
# Half of the file is one transposed tensor, which is the hardest case for safetensors.
SAVE = """
import sys, torch
floats = int(float(sys.argv[1]) * 1e9) // 4
state = {"embedding": torch.ones(64, 1024, floats // 2 // 65536).transpose(0, 1)}
state |= {f"layer.{number}.weight": torch.ones(floats // 1000) for number in range(500)}
torch.save(state, "old.pt", _use_new_zipfile_serialization=sys.argv[2] == "zip")
"""


def measured(folder: Path, *words: str) -> tuple[float, int]:
    """Seconds of CPU, and peak bytes."""
    child = subprocess.Popen([sys.executable, "-m", "migrate", *words], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(gigabytes: str = "2") -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home)
        (folder / "main.py").write_text("import torch\nstate = torch.load('old.pt')\n")
        without = measured(folder, "check", ".")[0]
        for form, output in (("sequential", "new.pt"), ("zip", "new.safetensors")):
            subprocess.run([sys.executable, "-c", SAVE, gigabytes, form], cwd=folder, check=True)
            size = (folder / "old.pt").stat().st_size
            print(f"{form}, {size / 1e9:.1f} GB: looking adds {measured(folder, 'check', '.')[0] - without:.2f} s")
            seconds, peak = measured(folder, "convert", "old.pt", "-o", output)
            print(f"  to {output}: {seconds:.1f} s of CPU, peak memory {peak / size:.2f} of the file")
            worst = max(worst, peak / size)
            (folder / output).unlink()
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
