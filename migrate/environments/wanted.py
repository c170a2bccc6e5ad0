"""What a project asks to have installed, by its files of requirements and by its imports."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from fixers.releases.calendar import calendar
from fixers.releases.era import Version, show_version
from fixers.releases.installing import advice_on
from fixers.releases.interfaces import package_of
from fixers.requirements.pins import Pin
from fixers.requirements.reading import readable_pins
from migrate.project.pin_files import pin_files_in, pins_of, text_of
from migrate.project.tree import Tree, read_source

MAIN = "requirements.txt"
# What research code imports without declaring it, beside the packages whose interfaces are recorded.
_COMMON_IMPORTS = {name: name.lower() for name in ("einops", "h5py", "nltk", "six", "tensorboardX", "tqdm")}
_COMMON_IMPORTS |= {"cv2": "opencv-python-headless", "tensorboard": "tensorboard", "pytest": "pytest"}
_MISNAMED = {"sklearn": "scikit-learn", "pil": "pillow", "skimage": "scikit-image"}
_FOR_DEVELOPERS = re.compile(r"(?i)(?<![a-z])(dev|doc|test|lint|tox|constraint|optional|extra)")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")
_INDEX = re.compile(r"(-i|-f|--index-url|--extra-index-url|--find-links)[ =]*(\S+)|--no-index|--pre")
_ADDRESS = re.compile(r"(?:-e\s+|--editable[ =]+)?((?:[\w.\[\],-]+\s*@\s*)?[\w+]+://.*)")
_FOLDER = re.compile(r"(?:-e|--editable|[./]).*")


class Wanted(NamedTuple):
    pythons: list[Pin]
    declared: dict[str, Pin]
    """By package, and by marker if it has one."""
    undeclared: list[str]
    """Well-known packages that the code imports."""
    addresses: list[str]
    """Repositories and archives, as pip takes them."""
    folders: list[str]
    """The lines that would install the project's own code."""
    indexes: list[str]
    """The options that say where packages come from."""

    def allows_python(self, version: Version) -> bool:
        return all(pin.meets(f"=={show_version(version)}.*") for pin in self.pythons)


def wanted_by(tree: Tree) -> Wanted:
    """Where there is a requirements.txt, the other files only speak for the imports that it lacks."""
    main = dict(_with_included(tree, MAIN, set())) if tree.has(MAIN) else {}
    others = {path: pins_of(tree, path) for path in pin_files_in(tree, "") if path not in main}
    imports = _imports(tree)
    guessed = {_COMMON_IMPORTS.get(name) or package_of(name) or "python" for name in imports} - {"python"}
    imported = guessed | {name.lower().replace("_", "-") for name in imports}
    pins = [pin for text in main.values() for pin in readable_pins(MAIN, text)]
    for path in sorted(others, key=lambda path: bool(_FOR_DEVELOPERS.search(path))):
        whole = not main and not _FOR_DEVELOPERS.search(path)
        pins += [pin for pin in others[path] if _package(pin) in imported or (whole and _is_needed(pin))]
    declared: dict[str, Pin] = {}
    for pin in sorted(pins, key=lambda pin: not pin.spec):
        if pin.package not in ("python", "pip") and (pin.spec or pin.held_by != "address"):
            declared.setdefault(_package(pin) + _marker(pin), pin)
    guessed -= set(map(_package, pins))
    guessed -= {"opencv-python-headless"} if any(name.startswith("opencv-") for name in declared) else set()
    lines = [line for text in main.values() for line in _lines(text)]
    return Wanted(
        [pin for each in others.values() for pin in each if pin.package == "python"],
        declared,
        sorted(guessed),
        [found[1] for line in lines if (found := _ADDRESS.fullmatch(line))],
        [line for line in lines if _FOLDER.fullmatch(line) and not _ADDRESS.fullmatch(line)],
        [word for line in lines if line.startswith("-") for word in _index_options(line, tree)],
    )


def as_requirement(pin: Pin) -> str:
    """As pip takes it, without a local version such as `+cu101`."""
    spec = str(pin.alternatives[0]) if pin.alternatives and _package(pin) == pin.package else ""
    if pin.standard and re.fullmatch(r"==\s*[\d.]*\d", pin.spec):  # to conda, `1.4` is any 1.4.x
        spec = spec.removesuffix(".*")
    return _package(pin) + "".join(re.findall(r"^[\w.-]+\s*(\[.*?\])", pin.standard)) + spec + _marker(pin)


def _package(pin: Pin) -> str:
    return _MISNAMED.get(pin.package, pin.package)


def _marker(pin: Pin) -> str:
    marker = pin.standard.partition(";")[2].strip() if pin.held_by != "address" else ""
    return marker and f"; {marker}"


def _is_needed(pin: Pin) -> bool:
    """A name of conda's may belong to a stranger on PyPI, so it must be a known one."""
    advice = advice_on(_package(pin))
    known = _package(pin) in calendar() or (advice is not None and advice.action == "raise")
    return not pin.optional and (known or not pin.conda)


def _lines(text: str) -> list[str]:
    return [re.split(r"(?:^|\s)#", line)[0].strip() for line in text.splitlines()]


def _with_included(tree: Tree, path: str, seen: set[str]) -> Iterator[tuple[str, str]]:
    seen.add(path)
    yield path, (text := text_of(tree, path))
    for found in filter(None, map(_INCLUDE.fullmatch, _lines(text))):
        if (included := posixpath.normpath(posixpath.join(posixpath.dirname(path), found[1]))) not in seen:
            yield from _with_included(tree, included, seen)


def _index_options(line: str, tree: Tree) -> Iterator[str]:
    for found in _INDEX.finditer(line) if _INDEX.match(line) else ():
        if not found[1]:
            yield found[0]
        else:
            yield from (found[1], found[2] if "://" in found[2] else str((tree.root / found[2]).resolve()))


def _imports(tree: Tree) -> set[str]:
    """The top-level names, without those of the project's own modules."""
    names: set[str] = set()
    for folder, folders, files in os.walk(tree.root):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "site-packages"]
        for name in (name for name in files if name.endswith((".py", ".ipynb"))):
            source = read_source(tree, os.path.relpath(os.path.join(folder, name), tree.root)).decode("latin-1")
            for one, several in re.findall(r'(?m)^[ \t"]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))', source):
                names.update(re.findall(r"(?:^|,)\s*(\w+)", one or several))
            names.update(["tensorboard"] * ("utils.tensorboard" in source))
    return {name for name in names if not (tree.has(f"{name}.py") or tree.has(f"{name}/__init__.py"))}
