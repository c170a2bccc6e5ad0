"""Raise the pins in a project's requirements, conda and packaging files. The rule itself edits `setup.py`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fixers.releases.era import Version
from fixers.rewrites.pins import Repin, repins
from fixers.rules.pins.pinned_versions import PinnedVersions
from migrate.project.pin_files import decode, pin_files_in
from migrate.project.sources.ignores import excluding
from migrate.project.tree import Tree
from migrate.run.result import FileChange, Item

RULE = PinnedVersions.name


class Pins(NamedTuple):
    changes: dict[str, FileChange]
    items: list[Item]

    def declined(self) -> "Pins":
        return Pins({}, [replace(item, status="todo") for item in self.items])


def pin_files(tree: Tree, paths: Sequence[Path], sources: Iterable[str], exclude: Sequence[str]) -> list[str]:
    """Those in each folder that was asked for, and in the folders below it that lead to one of the `sources`."""
    asked = {PurePosixPath(path.resolve().relative_to(tree.root)) for path in paths if path.is_dir()}
    folders = {folder for path in sources for folder in PurePosixPath(path).parents}
    folders = asked | {folder for folder in folders if not asked.isdisjoint(folder.parents)}
    found = {name for folder in folders for name in pin_files_in(tree, "/".join(folder.parts))}
    own = (name for name in found if not name.endswith(".py") and (tree.root / name).resolve() == tree.root / name)
    excluded = excluding(exclude)
    return sorted(name for name in own if not excluded(name))


def raise_pins(tree: Tree, names: Iterable[str], target: Version) -> Pins:
    pins = Pins({}, [])
    for name in names:
        try:
            text, encoding = decode(before := tree.read(name))
        except (OSError, UnicodeError) as error:
            pins.items.append(Item(RULE, "todo", f"Not examined: {error}.", name, 1, 1))
            continue
        found = [pin for pin in sorted(repins(text, target), key=lambda pin: pin.start) if not _silenced(text, pin)]
        new = text
        for pin in reversed(found):
            new = new if pin.new is None else new[: pin.start] + pin.new + new[pin.end :]
        pins.items.extend(_item(name, text, new, pin) for pin in found)
        if new != text:
            pins.changes[name] = FileChange(before, new.encode(encoding, "surrogateescape"), _shown(text), _shown(new))
    return pins


def _silenced(text: str, pin: Repin) -> bool:
    return "torch-migrate: ignore" in text[pin.end :].partition("\n")[0]


def _shown(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def _item(name: str, text: str, new: str, pin: Repin) -> Item:
    line = text.count("\n", 0, pin.start) + 1
    code = _shown(new.split("\n")[line - 1]).strip()
    return Item(RULE, "fixed" if pin.new else "todo", pin.message, name, line, line, code=code, text_line=line)
