"""Which Python runs each side, and what it has installed."""

import functools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from typing import Any

from fixers.releases.calendar import Release
from fixers.releases.era import Era, Version
from fixers.releases.interfaces import packages, read_release
from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.settings import Options
from migrate.project.tree import Tree

# Finds the packages without importing them, which takes seconds.
INSPECT = """
import json, sys
del sys.path[0]
if sys.version_info[0] > 2:
    from importlib.util import find_spec as find
else:
    from pkgutil import find_loader as find
print(json.dumps([sys.version_info[:2], [name for name in ("torch", "numpy") if not find(name)]]))
"""

VERSIONS = """
import json, sys
del sys.path[0]
found = {}
if sys.version_info >= (3, 8):
    from importlib.metadata import distributions
    found = {name: each.version for name in sys.argv[1:] for each in list(distributions(name=name))[:1]}
print(json.dumps(dict(found, python="%d.%d" % sys.version_info[:2])))
"""


@dataclass(frozen=True)
class Python:
    path: str
    version: Version
    notes: tuple[str, ...] = ()
    """For the report, on an environment that was built."""


def port_interpreter(options: Options) -> Python:
    return find_interpreter(options.python or sys.executable, "--python")


def bare_interpreter(name: str) -> Python:
    """One that `--env` builds on, and that needs no package."""
    path, (version, _) = _ask(name, "--python", INSPECT)
    return Python(path, (version[0], version[1]))


def legacy_interpreter(options: Options, era: Era, original: Tree, progress: Progress) -> Python | None:
    """The real old interpreter for the original; None if the reference is to be emulated."""
    if options.legacy_python:
        return find_interpreter(options.legacy_python, "--legacy-python")
    if not options.legacy_env:
        return None
    from migrate.environments.legacy_env import build_legacy_env

    path, notes = build_legacy_env(era, original, progress)
    return replace(find_interpreter(str(path), "--legacy-python"), notes=tuple(notes))


def installed_releases(options: Options) -> dict[str, Release]:
    """Of the recorded packages, in the interpreter that `--python` names. Otherwise the port is for today's."""
    if not options.python or options.env:
        return {}
    _, versions = _ask(options.python, "--python", VERSIONS, *packages())
    return {package: read_release(version) for package, version in versions.items()}


def _ask(name: str, option: str, script: str, *arguments: str) -> tuple[str, Any]:
    """The interpreter's path, and what the script prints last."""
    found = shutil.which(os.path.expanduser(name))
    if not found:
        raise UsageError(f"{option} {name}: no such program")
    path = os.path.abspath(found)  # not resolved: a virtual environment's python is a link
    try:
        answer = subprocess.run(
            [path, "-c", script, *arguments], capture_output=True, stdin=subprocess.DEVNULL, timeout=60
        )
        return path, json.loads(answer.stdout.splitlines()[-1])
    except (OSError, ValueError, IndexError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"{option} {name}: not a working Python interpreter") from error


@functools.cache
def find_interpreter(name: str, option: str) -> Python:
    path, (version, missing) = _ask(name, option, INSPECT)
    if missing:
        cure = "pip install 'torch-migrate[verify]'" if path == sys.executable else f"pip install {' '.join(missing)}"
        raise UsageError(
            f"verifying needs {' and '.join(missing)}, which {path} lacks: run `{cure}` there,"
            f" or name another interpreter with {option}"
        )
    return Python(path, (version[0], version[1]))
