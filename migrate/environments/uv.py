"""Cached environments, resolved and installed by uv."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from datetime import date
from importlib.metadata import distributions
from pathlib import Path

from filelock import FileLock

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import cache_home

_INVALID = re.compile(r"`(\S+)==(\S+)` has invalid metadata")
_LOG_LEVEL = "uv_resolver=warn"
_OPEN_WILDCARD = re.compile(r"([<>]=?\s*[\d.]*\d)\.\*?(?![\w.])")


class InstallError(UsageError):
    """The message is the resolver's or the installer's own."""


def create(requirements: Sequence[str], python: str, progress: Progress, options: Sequence[str] = ()) -> Path:
    """The Python of a virtual environment made from `python`. `options` go to `uv pip`. Raises InstallError."""

    def build(prefix: Path) -> None:
        progress("Resolving the requirements")
        versions = resolve(requirements, python, options=options)
        progress(f"Installing {len(versions)} packages in {prefix}")
        _uv(["venv", "--quiet", "--no-project", "--python", python, str(prefix)])
        install(versions, str(prefix / "bin" / "python"), options)

    return cached("env", (sorted(requirements), os.path.realpath(python), options), build)


def cached(name: str, plan: object, build: Callable[[Path], None]) -> Path:
    """The Python of the environment that `build` makes in the folder that it is given, once for each plan."""
    cache = cache_home() / "envs"
    cache.mkdir(parents=True, exist_ok=True)
    prefix = cache / f"{name}-{hashlib.sha256(repr(plan).encode()).hexdigest()[:8]}"
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "ready").exists():
            # An environment cannot be moved once it is built, so a marker says that it is whole.
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                build(prefix)
            except BaseException:
                shutil.rmtree(prefix, ignore_errors=True)
                raise
            _compile(prefix)
            (prefix / "ready").touch()
    return prefix / "bin" / "python"


def _compile(prefix: Path) -> None:
    """A verified run writes no bytecode, so each would compile torch anew. uv's own option needs Python 3.7.

    Packages hold files that do not compile, so the status says nothing.
    """
    for folder in prefix.glob("lib/python3*/site-packages"):
        subprocess.run([prefix / "bin" / "python", "-I", "-m", "compileall", "-j0", folder], capture_output=True)


def resolve(
    requirements: Sequence[str],
    python: str,
    day: date | None = None,
    options: Sequence[str] = (),
    without: Sequence[str] = (),
) -> list[str]:
    """Every package that the requirements need, at its release. `python` is an interpreter's path or a version.

    The packages `without` are left out, whatever needs them.
    uv passes over a release that asks for `torch>=1.7.*`, as the pip of its time did not, so such metadata is mended.
    """
    # Given a version alone, uv would search for such an interpreter, or download one.
    target = ["--python", *([] if os.sep in python else [sys.executable, "--python-version"]), python, *options]
    command = ["pip", "compile", "-", "--no-header", "--no-annotate", *target]
    command += ["--exclude-newer", day.isoformat()] if day else []
    mended: dict[tuple[str, str], str] = {}
    with tempfile.TemporaryDirectory() as folder:
        while True:
            Path(folder, "uv.toml").write_text(
                "".join([f"exclude-dependencies = {json.dumps(without)}\n", *mended.values()])
            )
            done = _run(command, "\n".join(requirements), folder)
            refused = next((each for each in _INVALID.findall(done.stderr) if each not in mended), None)
            if not refused:
                return _output(done).splitlines()
            mended[refused] = _mended_metadata(refused[0], refused[1], target)


def install(versions: Sequence[str], python: str, options: Sequence[str] = ()) -> None:
    """Exactly what `resolve` gave."""
    _uv(["pip", "install", "--quiet", "--no-deps", "--python", python, *options, "-r", "-"], "\n".join(versions))


def _mended_metadata(name: str, version: str, target: Sequence[str]) -> str:
    """An entry of uv's settings that stands in for the release's own. Empty if the release cannot be had."""
    with tempfile.TemporaryDirectory() as folder:
        _run(["pip", "install", "--no-deps", "--target", folder, *target, f"{name}=={version}"], "", folder)
        for found in distributions(path=[folder]):
            entry = {
                "name": name,
                "version": version,
                "requires-dist": [_OPEN_WILDCARD.sub(r"\1", each) for each in found.requires or ()],
                "provides-extra": found.metadata.get_all("Provides-Extra", []),
            }
            return "[[dependency-metadata]]\n" + "".join(f"{key} = {json.dumps(entry[key])}\n" for key in entry)
    return ""


def _uv(words: Sequence[str], text: str = "") -> str:
    with tempfile.TemporaryDirectory() as folder:  # away from the settings of the project in the current folder
        return _output(_run(words, text, folder))


def _run(words: Sequence[str], text: str, folder: str) -> subprocess.CompletedProcess[str]:
    try:
        from uv import find_uv_bin
    except ImportError as error:
        raise UsageError("building an environment needs uv: run `pip install 'torch-migrate[verify]'`") from error
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    env |= {"RUST_LOG": _LOG_LEVEL, "NO_COLOR": "1"}
    command = [find_uv_bin(), *words]
    return subprocess.run(command, input=text, env=env, cwd=folder, capture_output=True, text=True, errors="replace")


def _output(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        words = re.split(r"(?m)^\s*(?:error:|×)", done.stderr, maxsplit=1)[-1]
        raise InstallError(
            " ".join(words.split()).replace(" cause: ", ": ") or f"uv ended with status {done.returncode}"
        )
    return done.stdout
