"""Build and cache a real old environment: Python from conda-forge, and the packages as of the project's date."""

import os
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fixers.releases.era import Era
from migrate.environments import conda, uv
from migrate.environments.legacy_releases import Blueprint, plan_for
from migrate.environments.legacy_resolving import Resolution, resolve
from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.tree import Tree

ARCHIVE = "https://download.pytorch.org/whl/cpu/torch_stable.html"
ARCHIVE_VARIABLE = "TORCH_MIGRATE_TORCH_ARCHIVE"
_BACKPORTS = ("future", "typing")
"""Torch imports them on Python 2, and does not always ask for them."""


def build_legacy_env(era: Era, tree: Tree, progress: Progress) -> tuple[Path, list[str]]:
    """The environment's Python, and what the report should say of it. One that was built before is used again."""
    plan = plan_for(era, tree)
    python = uv.cached(f"torch{plan.torch.rstrip('.*')}", plan, partial(_build, plan, progress))
    return python, (python.parents[1] / "notes.txt").read_text("utf-8").splitlines()


def _build(plan: Blueprint, progress: Progress, prefix: Path) -> None:
    progress(f"Resolving torch {plan.torch} and the project's requirements as of {plan.day}")
    found = resolve(plan)
    progress(f"Installing Python {found.python} and {len(found.versions)} packages in {prefix}")
    conda.install_python(found.python, prefix)
    if plan.from_archive:
        archive = os.environ.get(ARCHIVE_VARIABLE, ARCHIVE)
        if error := _pip(prefix, ["--no-index", "--no-deps", "--find-links", archive, f"torch=={plan.torch}"]):
            where = f"{archive} ({ARCHIVE_VARIABLE} names a mirror or a folder of wheels)"
            raise UsageError(f"--legacy-env: could not install torch {plan.torch} from {where}: {error}")
    install = _install_for_python_2 if found.python.startswith("2") else _install
    notes = [*plan.notes, *found.notes]
    if install(prefix, found, found.versions):
        errors = {version: install(prefix, found, [version]) for version in found.versions}
        notes += [f"The old environment lacks `{version}`: {error}" for version, error in errors.items() if error]
    if error := _python(prefix, ["-c", "import torch"]):
        raise UsageError(" ".join([f"--legacy-env: torch {plan.torch} does not load on this system: {error}.", *notes]))
    about = f"The original ran on torch {plan.torch} and Python {found.python}, with other packages as of {found.day}."
    (prefix / "notes.txt").write_text("\n".join([about, *notes]), "utf-8")


def _install(prefix: Path, found: Resolution, versions: Sequence[str]) -> str:
    """The error, if there is one."""
    try:
        uv.install(versions, str(prefix / "bin" / "python"), found.options)
    except uv.InstallError as error:
        return str(error)
    return ""


def _install_for_python_2(prefix: Path, found: Resolution, versions: Sequence[str]) -> str:
    """Its own pip takes the newest releases for it that are no newer than those for Python 3."""
    ceilings = prefix / "ceilings.txt"
    ceilings.write_text("\n".join(_at_most(each) for each in found.versions))
    return _pip(prefix, ["--constraint", str(ceilings), *_BACKPORTS, *map(_at_most, versions)])


def _at_most(version: str) -> str:
    return version if version.startswith("torch==") else version.replace("==", "<=")


def _pip(prefix: Path, words: Sequence[str]) -> str:
    return _python(prefix, ["-m", "pip", "install", "--prefer-binary", *words])


def _python(prefix: Path, words: Sequence[str]) -> str:
    """Its last words if it failed."""
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    command = [str(prefix / "bin" / "python"), "-s", *words]
    done = subprocess.run(command, env=env, cwd=prefix, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return (done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}") if done.returncode else ""
