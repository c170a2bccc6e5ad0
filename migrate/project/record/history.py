"""What earlier runs made of each file: a port, an original that still waits, or code that came later."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from migrate.project.pin_files import pins_of
from migrate.project.record.fingerprints import Marks, fingerprint, line_marks
from migrate.project.record.originals import texts_before_record
from migrate.project.record.storage import Entry, Pass, RaisedPin, read_passes
from migrate.project.tree import Tree

_ALIKE = 0.6
"""A file that has this share of the lines of one that has vanished is that file, moved and edited."""


@dataclass
class History:
    passes: Sequence[Pass] = ()
    ports: dict[str, Entry] = field(default_factory=dict)
    """By the path at which each now lies."""
    edited: set[str] = field(default_factory=set)
    """The ports that are no longer as the run left them."""
    put_back: dict[str, Entry] = field(default_factory=dict)
    """The originals that were migrated once."""
    later: set[str] = field(default_factory=set)
    """What was added to a migrated project."""
    last_commits: list[date] = field(default_factory=list)
    """When the code had last changed before it was migrated."""

    @property
    def moved(self) -> bool:
        """Whether a run has edited the code or raised torch."""
        edited = any(entry.changed and not path.endswith("setup.py") for path, entry in self.ports.items())
        return edited or any(package == "torch" for _, package, _ in self.raised)

    @property
    def raised(self) -> dict[tuple[str, str, str], str]:
        """What each pin was at first."""
        found: dict[tuple[str, str, str], str] = {}
        for path, package, was, now in (pin for each in self.passes for pin in each.pins):
            found[path, package, now] = found.get((path, package, was), was)
        return found


def read_history(tree: Tree, texts: Mapping[str, str]) -> History:
    """`texts` are the tree's sources. They are known by content, wherever they lie."""
    history = History(read_passes(tree, texts))
    if not history.passes:
        return history
    prints = {path: fingerprint(text) for path, text in texts.items()}
    _learn_originals(tree, history.passes, prints)
    found = _identify(tree, history.passes, prints, texts)
    ported = {id(entry) for entry, is_port in found.values() if is_port and entry.changed}
    recognised = {id(entry) for entry, _ in found.values()}
    for each in history.passes:
        changed = [entry for entry in each.entries if entry.changed]
        unseen = any(entry.path not in texts and tree.has(entry.path) for entry in changed)
        pinned = any(_stands(pin, tree) for pin in each.pins)
        stands = any(id(entry) in ported for entry in changed) or unseen or (pinned and not changed)
        own = {id(entry) for entry in each.entries if stands or id(entry) in ported}
        history.ports |= {path: entry for path, (entry, is_port) in found.items() if is_port and id(entry) in own}
        if each.last_commit and (stands or any(id(entry) in recognised for entry in changed)):
            history.last_commits.append(each.last_commit)
        if (stands or pinned) and each.saw is not None:
            history.later.update(path for path in texts.keys() - found.keys() if is_within(path, each.saw))
    left = [path for each in history.passes for path in each.left]
    history.later = {path for path in history.later if not any(is_within(path, each) for each in left)}
    history.put_back = {path: entry for path, (entry, is_port) in found.items() if not is_port}
    history.edited = {path for path, entry in history.ports.items() if prints[path] != entry.port}
    return history


def _learn_originals(tree: Tree, passes: Sequence[Pass], prints: Mapping[str, str]) -> None:
    """The first release recorded only ports. If one of them is no longer there, find what each file was before."""
    for each in passes:
        unknown = [entry for entry in each.entries if entry.original is None and entry.path in prints]
        if any(prints[entry.path] != entry.port for entry in unknown):
            before = texts_before_record(tree.root, each.file, [entry.path for entry in unknown])
            for entry in unknown:
                if entry.path in before:
                    entry.original = Marks(fingerprint(before[entry.path]))


def _identify(
    tree: Tree, passes: Sequence[Pass], prints: Mapping[str, str], texts: Mapping[str, str]
) -> dict[str, tuple[Entry, bool]]:
    """The entry that speaks of each file, and whether the file is that entry's port rather than its original."""
    entries = [entry for each in passes for entry in each.entries]
    by_path = {entry.path: entry for entry in entries}
    gone = {path: entry for path, entry in by_path.items() if path not in texts and not tree.has(path)}
    # A text that a run left unchanged says nothing of a copy, which other code may use in another way.
    telling = [entry for entry in entries if entry.original and entry.changed or entry.path in gone]
    anywhere = {entry.original.fingerprint: (entry, False) for entry in telling if entry.original}
    anywhere |= {entry.port: (entry, True) for entry in telling}
    in_place = {(entry.path, entry.original.fingerprint): (entry, False) for entry in entries if entry.original}
    in_place |= {(entry.path, entry.port): (entry, True) for entry in entries}
    found = {}
    for path, mark in prints.items():
        if known := in_place.get((path, mark)) or anywhere.get(mark):
            found[path] = known
        elif path in by_path or gone:
            lines = line_marks(texts[path])
            if entry := by_path.get(path) or _likest(lines, gone.values()):
                found[path] = entry, not (entry.original and entry.original.is_put_back(lines))
    return found


def _likest(lines: set[str], entries: Iterable[Entry]) -> Entry | None:
    scored = [(entry.original.likeness(lines), entry) for entry in entries if entry.original]
    likeness, entry = max(scored, key=lambda each: each[0], default=(0.0, None))
    return entry if likeness >= _ALIKE else None


def _stands(pin: RaisedPin, tree: Tree) -> bool:
    return any((each.package, each.spec) == (pin.package, pin.now) for each in pins_of(tree, pin.path))


def is_within(path: str, folder: str) -> bool:
    """Both are from the root, and may lead above it."""
    folder = folder.rstrip("/")
    if set(folder.split("/")) <= {".", ".."}:
        return path.count("../") <= folder.count("..")
    return path == folder or path.startswith(f"{folder}/")


def waiting(paths: Iterable[str], migrated: Collection[str]) -> list[str]:
    """The paths, each folder that holds nothing migrated standing for all in it."""
    touched = {folder for path in migrated for folder in _folders_of(path)}
    shortest = (next((f"{each}/" for each in _folders_of(path) if each not in touched), path) for path in paths)
    return sorted(set(shortest))


def _folders_of(path: str) -> Iterator[str]:
    """From the outermost, but for those above the root."""
    steps = posixpath.dirname(path).split("/")
    return ("/".join(steps[:count]) for count in range(steps.count("..") + 1, len(steps) + 1) if steps[0])
