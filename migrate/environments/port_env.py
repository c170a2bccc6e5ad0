"""Build and cache the environment that a port's own requirements describe."""

import sys
from dataclasses import replace
from functools import partial

from fixers.releases.builds import pythons_for
from fixers.releases.calendar import show_release
from fixers.releases.era import NEWEST_TORCH, Version, show_version
from fixers.requirements.pins import Pin
from migrate.environments import conda, uv
from migrate.environments.interpreter import bare_interpreter, installed_releases
from migrate.environments.wanted import Wanted, as_requirement, wanted_by
from migrate.progress import Progress
from migrate.project.settings import Options
from migrate.project.tree import Tree

_AS_PIP = ("--index-strategy", "unsafe-best-match")
"""A file that names several indexes was written for pip, which takes the best release from any of them."""


def in_environment(options: Options, port: Tree, progress: Progress) -> tuple[Options, list[str]]:
    """The options with `--env` turned into `--python`, and what the report should say. Raises InstallError."""
    if not options.env:
        return options, []
    wanted = wanted_by(port)
    requirements = _requirements(wanted, options)
    base = bare_interpreter(options.python).path if options.python else _base_python(wanted, options.target, progress)
    python = uv.create(requirements, base, progress, [*wanted.indexes, *_AS_PIP])
    built = replace(options, env=False, python=str(python))
    has = {name: show_release(release) for name, release in installed_releases(built).items()}
    notes = [f"The port ran on torch {has['torch']} and Python {has['python']}, from its requirements: {python}."]
    if wanted.undeclared:
        notes.append(f"Imported but in no file of requirements, and installed too: {', '.join(wanted.undeclared)}.")
    if wanted.folders:
        notes.append(f"The project's own code is not installed there: {', '.join(wanted.folders)}.")
    return built, notes


def _requirements(wanted: Wanted, options: Options) -> list[str]:
    """The verifier needs torch and NumPy. An older `--to` holds torch there."""
    declared = [_as_stated(pin) for pin in wanted.declared.values() if pin.applies and pin.held_by != "address"]
    torch = "torch" if options.target == NEWEST_TORCH else f"torch=={show_version(options.target)}.*"
    runner = ["pytest"] * ("pytest" in (options.run or ""))
    return list(dict.fromkeys([*declared, *wanted.addresses, *wanted.undeclared, torch, "numpy", *runner]))


def _as_stated(pin: Pin) -> str:
    """A local version, as in `==2.5.1+cpu`, chooses the build."""
    return pin.standard if "+" in pin.spec and pin.spec.startswith("==") and pin.standard else as_requirement(pin)


def _base_python(wanted: Wanted, target: Version, progress: Progress) -> str:
    """This one, unless the project asks for another that the target runs on."""
    ours = sys.version_info[:2]
    allowed = [each for each in pythons_for(target) if wanted.allows_python(each)]
    if ours in allowed or not allowed:
        return sys.executable
    version = show_version(min(allowed, key=lambda each: abs(each[1] - ours[1])))
    progress(f"Using Python {version}, as the project asks")
    return str(uv.cached(f"python{version}", version, partial(conda.install_python, version)))
