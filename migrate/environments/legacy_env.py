"""Build and cache a real old environment: Python from conda-forge, the packages through pip."""

import asyncio
import hashlib
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from fixers.releases.era import Era
from migrate.environments.legacy_releases import Blueprint, plan_for
from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import cache_home
from migrate.project.tree import Tree

ARCHIVE = "https://download.pytorch.org/whl/cpu/torch_stable.html"
ARCHIVE_VARIABLE = "TORCH_MIGRATE_TORCH_ARCHIVE"
CHANNEL_VARIABLE = "TORCH_MIGRATE_CONDA_CHANNEL"


def build_legacy_env(era: Era, tree: Tree, progress: Progress) -> Path:
    """The environment's Python. One that was built before for the same plan is used again."""
    plan = plan_for(era, tree)
    cache = cache_home() / "envs"
    cache.mkdir(parents=True, exist_ok=True)
    name = f"torch{plan.torch.rstrip('.*')}-py{plan.python}-{hashlib.sha256(repr(plan).encode()).hexdigest()[:8]}"
    prefix = cache / name
    with FileLock(cache / f"{name}.lock"):
        if not (prefix / "ready").exists():
            # An environment cannot be moved once it is built, so a marker says that it is whole.
            shutil.rmtree(prefix, ignore_errors=True)
            _build(plan, prefix, progress)
            (prefix / "ready").touch()
    return prefix / "bin" / "python"


def _build(plan: Blueprint, prefix: Path, progress: Progress) -> None:
    progress(f"Installing Python {plan.python} in {prefix}")
    install_python(plan.python, prefix)
    progress(f"Installing torch {plan.torch}")
    _require(prefix, plan.base, "the packages that torch needs")
    if plan.from_archive:
        archive = os.environ.get(ARCHIVE_VARIABLE, ARCHIVE)
        what = f"torch {plan.torch} from {archive} ({ARCHIVE_VARIABLE} names a mirror or a folder of wheels)"
        _require(prefix, ["--no-index", "--no-deps", "--find-links", archive, f"torch=={plan.torch}"], what)
    else:
        _require(prefix, [f"torch=={plan.torch}"], f"torch {plan.torch}")
    if plan.torchvision:
        _require(prefix, ["--no-deps", f"torchvision=={plan.torchvision}"], f"torchvision {plan.torchvision}")
    progress("Installing the project's requirements")
    (prefix / "constraints.txt").write_text(f"torch=={plan.torch}\n")
    held = ["--constraint", str(prefix / "constraints.txt")]
    if _pip(prefix, [*held, *plan.requirements]):
        for requirement in plan.requirements:
            if error := _pip(prefix, [*held, requirement]):
                progress(f"Going on without {requirement}: {error}")
    if error := _python(prefix, ["-c", "import torch"]):
        raise UsageError(f"--legacy-env: torch {plan.torch} does not load on this system: {error}")


def install_python(version: str, prefix: Path) -> None:
    try:
        import rattler
    except ImportError as error:
        raise UsageError("--legacy-env needs py-rattler: run `pip install 'torch-migrate[verify]'`") from error
    channel = os.environ.get(CHANNEL_VARIABLE, "conda-forge")

    async def install() -> None:
        specs = [f"python {version}.* *_cpython" if version != "2.7" else "python 2.7.*", "pip"]
        records = await rattler.solve([channel], specs, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise UsageError(f"--legacy-env: could not install Python {version} from {channel}: {error}") from error


def _require(prefix: Path, words: Sequence[str], what: str) -> None:
    if error := _pip(prefix, words):
        raise UsageError(f"--legacy-env: could not install {what}: {error}")


def _pip(prefix: Path, words: Sequence[str]) -> str:
    return _python(prefix, ["-m", "pip", "install", "--prefer-binary", *words])


def _python(prefix: Path, words: Sequence[str]) -> str:
    """Its last words if it failed."""
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    command = [str(prefix / "bin" / "python"), "-s", *words]
    done = subprocess.run(command, env=env, cwd=prefix, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return (done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}") if done.returncode else ""
