"""What the command's shell is given: its variables, and the programs that stand for each side's own."""

import os
import shlex
from pathlib import Path

from migrate.environments.interpreter import Python
from migrate.verify.running.forking.importers import CALLER
from migrate.verify.running.forking.program import PROBE_PACKAGE

OWN_PYTEST_VARIABLES = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST", "PYTEST_VERSION")
PYTHON_NAMES = ["python", "python2", "python2.7", "python3", *(f"python3.{minor}" for minor in range(4, 16))]
MODULES = {
    "pytest": "pytest",
    "py.test": "pytest",
    "torchrun": "torch.distributed.run",
    "small-run": f"{PROBE_PACKAGE}.small_run",
}


def write_shims(folder: Path, boot: Path, interpreter: Python, door: Path | None) -> None:
    """They put the probe back on a PYTHONPATH that the command has replaced. With a `door`, they ask for a fork."""
    python = shlex.join([interpreter.path, *(["-I", "-S", str(CALLER), str(door)] if door else [])])
    start = f'#!/bin/sh\nexport PYTHONPATH={shlex.quote(str(boot))}"${{PYTHONPATH:+:$PYTHONPATH}}"\nexec {python}'
    scripts = dict.fromkeys(PYTHON_NAMES, "") | {name: f" -m {module}" for name, module in MODULES.items()}
    for name, words in scripts.items():
        (folder / name).write_text(f'{start}{words} "$@"\n')
        (folder / name).chmod(0o755)


def shell_environment(home: Path, boot: Path, interpreter: Python, hash_seed: int) -> dict[str, str]:
    """`home` is the run's own folder."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(OWN_PYTEST_VARIABLES)}
    programs = [str(home / "bin"), os.path.dirname(interpreter.path), env.get("PATH", os.defpath)]
    # Two sides run at once, and releases choose different numbers by themselves.
    threads = env.get("OMP_NUM_THREADS") or str(max(1, (os.cpu_count() or 1) // 2))
    return env | {
        "PATH": os.pathsep.join(programs),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(boot), env.get("PYTHONPATH")])),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": str(hash_seed),
        "PYTHONIOENCODING": "utf-8",
        "PYTHONUNBUFFERED": "1",
        "MPLBACKEND": "Agg",
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads),
        "TMPDIR": str(home / "tmp"),
        "TORCH_MIGRATE_PROBE": str(home / "probe.json"),
    }
