"""Which Python and packages make up a real environment for an era."""

import os
import re
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from fixers.releases.era import Era, Version, show_version
from migrate.errors import UsageError
from migrate.project.pin_files import decode
from migrate.project.tree import Tree, read_source

FIRST_ON_PYPI: Version = (1, 0)
LAST_FOR_PYTHON_2: Version = (1, 4)

# The last patch release, its torchvision, and the oldest and newest Python 3 that it has wheels for.
RELEASES: dict[Version, tuple[str, str, int, int]] = {
    (0, 3): ("0.3.1", "0.2.0", 6, 6),
    (0, 4): ("0.4.1", "0.2.1", 6, 7),
    (1, 0): ("1.0.0", "0.2.1", 6, 7),
    (1, 1): ("1.1.0", "0.3.0", 6, 7),
    (1, 2): ("1.2.0", "0.4.0", 6, 7),
    (1, 3): ("1.3.1", "0.4.2", 6, 7),
    (1, 4): ("1.4.0", "0.5.0", 6, 8),
    (1, 5): ("1.5.1", "0.6.1", 6, 8),
    (1, 6): ("1.6.0", "0.7.0", 6, 8),
    (1, 7): ("1.7.1", "0.8.2", 6, 9),
    (1, 8): ("1.8.1", "0.9.1", 6, 9),
    (1, 9): ("1.9.1", "0.10.1", 6, 9),
    (1, 10): ("1.10.2", "0.11.3", 6, 9),
    (1, 11): ("1.11.0", "0.12.0", 7, 10),
    (1, 12): ("1.12.1", "0.13.1", 7, 10),
    (1, 13): ("1.13.1", "0.14.1", 7, 10),
}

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
    torch, vision, oldest, newest = RELEASES.get(era.torch) or _recent(era.torch)
    if era.python < (3, 0) and era.torch > LAST_FOR_PYTHON_2:
        raise UsageError(f"--legacy-env: torch {torch} has no build for Python 2; check --from and --from-python")
    python = "2.7" if era.python < (3, 0) else f"3.{min(max(era.python[1], oldest), newest)}"
    imports = _imports(tree)
    base = ["numpy<1.24" if era.torch < (2, 0) else "numpy<2", "pyyaml", "six", "future"]
    if "torchvision" in imports:
        base.append("pillow<7" if era.torch < (1, 4) else "pillow<10")
    declared = _declared(tree)
    guessed = {COMMON_IMPORTS[name] for name in imports if name in COMMON_IMPORTS} | {"pytest"}
    requirements = (*declared.values(), *sorted(guessed - declared.keys()))
    wanted_vision = vision if "torchvision" in imports else None
    return Blueprint(python, torch, era.torch < FIRST_ON_PYPI, wanted_vision, tuple(base), requirements)


def _recent(version: Version) -> tuple[str, str, int, int]:
    if version[0] != 2:
        raise UsageError(f"--legacy-env: there is no torch {show_version(version)}; check --from")
    return f"2.{version[1]}.*", f"0.{15 + version[1]}.*", 10, 11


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
