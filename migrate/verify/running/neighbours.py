"""Files and folders beside the project that its code reaches through `..`, as in `../data`.

A run sees them at the same place beside its scratch copy. They are treated as linked data, so writes stay in the copy.
"""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from migrate.progress import Progress
from migrate.project.tree import Tree
from migrate.verify.running.scratch import Scratch, make_scratch, walk_files
from migrate.words import some

SEARCHED = (".py", ".ipynb", ".sh", ".yaml", ".yml", ".json", ".toml", ".cfg", ".ini")
LARGEST_SEARCHED = 1 << 20
MOST_ENTRIES = 20_000
"""A larger folder takes long to set up, so it is shown only once a run has failed for want of it."""
NEVER = {Path("/dev"), Path("/proc"), Path("/sys")}
FOLDER = "copy"

_JOINED = re.compile(r"""['"]\)?\s*[,/]\s*['"]""")
_UPWARDS = re.compile(r"(?<![\w.])(?:\.\./+)+[^\s'\"`:,;(){}$*]+")
_MODULE = re.compile(r"No module named '?(\w+)")


class Neighbours:
    """Each is known by its path from the project's root, up to the first name that leaves the way to that root."""

    def __init__(self, roots: Sequence[Path]) -> None:
        """`roots` are where the user keeps the original and the port."""
        self._roots = [root.resolve() for root in roots]
        self._places: frozenset[str] = frozenset()
        self._templates: dict[tuple[Path, ...], Scratch] = {}

    def add_mentioned(self, copy: Path, command: str) -> None:
        """A path in a file may be meant from the project's root, or from that file's folder."""
        paths = set(_upwards(command))
        for file in walk_files(copy):
            with contextlib.suppress(OSError):
                if file.suffix in SEARCHED and file.stat().st_size <= LARGEST_SEARCHED:
                    for path in _upwards(file.read_text(errors="replace")):
                        paths |= {path, os.path.join(file.parent.relative_to(copy), path)}
        self._places |= {place for place in self._existing(paths) if _is_small(self._source(place, self._roots))}

    def add_missed(self, copy: Path, home: Path, output: str) -> list[str]:
        """What is new among those that a failed run names. It ran in `copy`, somewhere under `home`."""
        absolute = re.findall(re.escape(str(home)) + r"/[^'\"\n:]+", output)
        modules = [f"../{name}{suffix}" for name in _MODULE.findall(output) for suffix in ("", ".py")]
        found = self._existing([*_upwards(output), *(os.path.relpath(path, copy) for path in absolute), *modules])
        new = sorted(found - self._places)
        self._places |= found
        return new

    def way_down(self) -> Path:
        """From the folder that holds all the neighbours to the one that holds the project."""
        depth = max((place.split("/").count("..") for place in self._places), default=1)
        return Path(*self._roots[0].parent.parts[1:][::-1][: depth - 1][::-1])

    def template(self, of_original: bool, home: Path, progress: Progress) -> Scratch | None:
        """A side gets those beside its own tree, or else those beside the other's. `home` is a folder to fill."""
        if not self._places:
            return None
        places = sorted(self._places)
        sources = tuple(self._source(place, self._roots if of_original else self._roots[::-1]) for place in places)
        if sources not in self._templates:
            for place, source in zip(places, sources):
                link = Path(os.path.normpath(home / "links" / self.way_down() / "project" / place))
                link.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileExistsError):
                    link.symlink_to(source)
            self._templates[sources] = make_scratch(Tree(home / "links"), home / "template", progress, FOLDER)
        return self._templates[sources]

    def notes(self) -> list[str]:
        text = (
            f"The runs could read {some(sorted(self._places), 5)}, outside the project. What they wrote there stayed in"
            " the scratch copy, and code there was neither migrated nor emulated."
        )
        return [text] if self._places else []

    def _existing(self, paths: Iterable[str]) -> set[str]:
        places = set()
        for root, path in itertools.product(self._roots, paths):
            parts = os.path.relpath(os.path.normpath(root / path), root).split("/")
            place = "/".join(parts[: parts.count("..") + 1])
            source = Path(os.path.normpath(root / place))
            within_reach = 0 < parts.count("..") < min(len(parts), len(self._roots[0].parts))
            if within_reach and os.path.exists(source) and source not in NEVER and not self._holds_a_root(source):
                places.add(place)
        return places

    def _holds_a_root(self, source: Path) -> bool:
        return any(root.is_relative_to(source.resolve()) for root in self._roots) or source.name == self._roots[0].name

    @staticmethod
    def _source(place: str, roots: Sequence[Path]) -> Path:
        sources = [Path(os.path.normpath(root / place)) for root in roots]
        return next(filter(os.path.exists, sources), sources[0])


def _upwards(text: str) -> Iterator[str]:
    """`join("..", "data")` and `Path("..") / "data"` count too."""
    return (found[0] for found in _UPWARDS.finditer(_JOINED.sub("/", text) if ".." in text else ""))


def _is_small(source: Path) -> bool:
    entries = (name for _, folders, files in os.walk(source) for name in folders + files)
    return next(itertools.islice(entries, MOST_ENTRIES, None), None) is None
