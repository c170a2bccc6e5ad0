"""Find the checkpoints that lie in a project or that its code names, and tell the rules what they hold."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fixers.linking.saved_file import SavedFile
from fixers.linking.summary import Project
from migrate.checkpoints.formats import NotTorch, opened
from migrate.checkpoints.graph import Global, OldString, Unreadable, entries_of, walk
from migrate.checkpoints.layers import Layers
from migrate.checkpoints.permissions import can_be_listed, obstacle, refused, unvouched
from migrate.checkpoints.reading import TooLarge
from migrate.checkpoints.renewal import renew
from migrate.project.sources.discover import folder_excuse

_SUFFIXES = (".pt", ".pth", ".ckpt", ".tar", ".bin", ".pkl", ".t7", ".model", ".chkpt", ".checkpoint", ".torch", ".pyt")
_ONLY_TORCH = (".pt", ".pth", ".pth.tar")
_QUOTED = re.compile(r"""['"]([^'"\n\0]{1,200})(?=['"])""")
_MOST_ENTRIES, _MOST_IN_A_FOLDER, _MOST_FILES, _MOST_ALIKE = 50_000, 2000, 40, 2
"""A project may hold a data set of a million files, and a checkpoint for every epoch."""
_BUDGET = 600_000


def has_checkpoint_suffix(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) and not name.startswith("._")


def saved_files(root: Path, project: Project, layers: Layers) -> tuple[SavedFile, ...]:
    if "load" not in project.mentioned or not any(each.uses("torch") for each in project.summaries):
        return ()
    texts = {
        text for each in project.summaries for text in _QUOTED.findall(each.text) if " " not in text or "." in text
    }
    names = {text.rpartition("/")[2] for text in texts}
    outside = sorted(text for text in texts if has_checkpoint_suffix(text) and os.path.isfile(root / text))
    inside = [path for path in _files_under(root) if has_checkpoint_suffix(path) or path.rpartition("/")[2] in names]
    named = [*map(os.path.normpath, outside), *(path for path in inside if path.rpartition("/")[2] in names)]
    paths = dict.fromkeys([*named, *_a_few_of_each_series(inside)])
    looked = (look_into(root / path, Path(path).as_posix(), layers) for path in paths)
    return tuple(islice(filter(None, looked), _MOST_FILES))


def _files_under(root: Path) -> Iterator[str]:
    """The nearest first. Git often ignores checkpoints, so its patterns do not count."""
    folders, left = [""], _MOST_ENTRIES
    for folder in folders:
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted(islice(listing, min(left, _MOST_IN_A_FOLDER)), key=lambda entry: entry.name)
        except OSError:
            continue
        left -= len(entries)
        if not folder or folder_excuse(Path(folder).name, (entry.name for entry in entries)) is None:
            folders += [f"{folder}{entry.name}/" for entry in entries if entry.is_dir(follow_symlinks=False)]
            yield from (folder + entry.name for entry in entries if not entry.name.endswith(".py"))


def _a_few_of_each_series(paths: list[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for path in paths:
        seen[series := re.sub(r"\d+", "0", path)] += 1
        if seen[series] <= _MOST_ALIKE:
            yield path


def look_into(file: Path, path: str, layers: Layers) -> SavedFile | None:
    """None for what is no checkpoint, or would take too long."""
    try:
        with opened(file, budget=_BUDGET) as checkpoint:
            root = checkpoint.root
            guessed = any(type(node) is OldString and node.guessed for node in walk(root))
            variables = any(type(node) is Global and node.name == "Variable" for node in walk(root))
            needed = [each for each in renew(checkpoint, layers) if each.needed]
            binary = guessed or (
                "SHORT_BINSTRING" in checkpoint.opcodes and any(type(it) is bytes for it in walk(root))
            )
            return SavedFile(
                path,
                keys=tuple(sorted(str(key) for key in entries_of(root) or () if isinstance(key, str))),
                refused=refused(root),
                listable=can_be_listed(root),
                calls=unvouched(root),
                obstacle=obstacle(checkpoint) or "holds Variables" * variables,
                stale=tuple(dict.fromkeys(f"{each.verb}: {each.what}" for each in needed)),
                binary_strings=binary,
            )
    except (NotTorch, TooLarge, OSError):
        return None
    except Unreadable as error:
        return SavedFile(path, problem=str(error)) if path.endswith(_ONLY_TORCH) else None
