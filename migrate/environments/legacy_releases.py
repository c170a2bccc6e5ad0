"""Which Python and packages make up a real environment for an era."""

import os
import re
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from fixers.releases.builds import FIRST_ON_PYPI, build_of, limits_beside
from fixers.releases.changes import predates
from fixers.releases.era import Era, show_version
from migrate.errors import UsageError
from migrate.project.pin_files import decode
from migrate.project.tree import Tree, read_source

# What research code imports without declaring it.
COMMON_IMPORTS = {name: name for name in ("matplotlib", "scipy", "pandas", "tqdm", "h5py", "six", "nltk", "pytest")}
COMMON_IMPORTS |= {"sklearn": "scikit-learn", "skimage": "scikit-image", "yaml": "pyyaml", "PIL": "pillow"}
OURS = {"torch", "pytorch", "torchvision"}


@dataclass(frozen=True)
class Blueprint:
    python: str
    torch: str
    from_archive: bool
    torchvision: str | None
    base: tuple[str, ...]
    """What torch and the probe need."""
    requirements: tuple[str, ...]


def plan_for(era: Era, tree: Tree) -> Blueprint:
    if not (build := build_of(era.torch)):
        raise UsageError(f"--legacy-env: there is no torch {show_version(era.torch)}; check --from")
    torch, vision, oldest, newest = build
    if era.python2 and not predates(era, "python-2-dropped"):
        raise UsageError(f"--legacy-env: torch {torch} has no build for Python 2; check --from and --from-python")
    python = "2.7" if era.python2 else f"3.{min(max(era.python[1], oldest), newest)}"
    imports = _imports(tree)
    base = [limits_beside(era.torch)["numpy"], "pyyaml", "six", "future"]
    if "torchvision" in imports:
        base.append(limits_beside(era.torch)["pillow"])
    declared = _declared(tree)
    guessed = {COMMON_IMPORTS[name] for name in imports if name in COMMON_IMPORTS} | {"pytest"}
    requirements = (*declared.values(), *sorted(guessed - declared.keys()))
    wanted_vision = vision if "torchvision" in imports else None
    return Blueprint(python, torch, era.torch < FIRST_ON_PYPI, wanted_vision, tuple(base), requirements)


def _declared(tree: Tree) -> dict[str, str]:
    """The named packages of requirements.txt. Options, paths and URLs would install the project or another torch."""
    found: dict[str, str] = {}
    for line in decode(read_source(tree, "requirements.txt"))[0].removeprefix("\ufeff").splitlines():
        try:
            requirement = Requirement(line.partition("#")[0].strip())
        except InvalidRequirement:
            continue
        if not requirement.url and (name := canonicalize_name(requirement.name)) not in OURS:
            found[name] = str(requirement)
    return found


def _imports(tree: Tree) -> set[str]:
    names: set[str] = set()
    for folder, folders, files in os.walk(tree.root):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "site-packages"]
        for name in (name for name in files if name.endswith((".py", ".ipynb"))):
            source = read_source(tree, os.path.relpath(os.path.join(folder, name), tree.root))
            names.update(map(bytes.decode, re.findall(rb'(?m)^[ \t"]*(?:from|import)[ \t]+(\w+)', source)))
    return names
