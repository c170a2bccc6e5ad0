"""Raise the pins in a project's requirements, conda and packaging files. The rule itself edits `setup.py`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fixers.era import Version
from fixers.rules.pins.pinned_versions import PinnedVersions
from fixers.rules.pins.versions import Repin, repins
from migrate.outside_clues import PIN_FILES
from migrate.result import FileChange, Item
from migrate.sources.ignores import excluding
from migrate.verify.request import Overlay

RULE = PinnedVersions.name

_PATTERNS = (*PIN_FILES, "*requirements*.txt", "requirements*.in", "requirements/*.in", "env*.y*ml", "conda*.y*ml")
_BYTE_ORDER_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


class Pins(NamedTuple):
    changes: dict[str, FileChange]
    items: list[Item]

    def declined(self) -> "Pins":
        return Pins({}, [replace(item, status="todo") for item in self.items])


def pin_files(root: Path, paths: Sequence[Path], exclude: Sequence[str]) -> list[str]:
    """Those at the top of each folder that was asked for."""
    folders = [path.resolve() for path in paths if path.is_dir()]
    found = {file for folder in folders for pattern in _PATTERNS for file in folder.glob(pattern)}
    own = (file for file in found if file.is_file() and file.resolve() == file and file.suffix != ".py")
    excluded = excluding(exclude)
    return sorted(name for file in own if not excluded(name := file.relative_to(root).as_posix()))


def raise_pins(root: Path, names: Iterable[str], overlay: Overlay, target: Version) -> Pins:
    pins = Pins({}, [])
    for name in names:
        try:
            before = overlay[name] if name in overlay else (root / name).read_bytes()
            encoding = _BYTE_ORDER_MARKS.get((before or b"")[:2], "utf-8")
            text = (before or b"").decode(encoding, "surrogateescape")
        except (OSError, UnicodeError) as error:
            pins.items.append(Item(RULE, "todo", f"Not examined: {error}.", name, 1, 1))
            continue
        found = [pin for pin in sorted(repins(text, target), key=lambda pin: pin.start) if not _silenced(text, pin)]
        new = text
        for pin in reversed(found):
            new = new if pin.new is None else new[: pin.start] + pin.new + new[pin.end :]
        pins.items.extend(_item(name, text, new, pin) for pin in found)
        if before and new != text:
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
