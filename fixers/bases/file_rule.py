"""Rules that read whole files as text: requirements, scripts, C++. They run after the others, and see their port."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from packaging.utils import canonicalize_name

from fixers.findings import Finding, Remark, Splice
from fixers.releases.calendar import Release
from fixers.releases.era import Version
from fixers.releases.interfaces import package_of
from fixers.requirements.reading import MANIFESTS, is_named
from fixers.rule import Rule

_IMPORT = re.compile(r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))")
_IGNORE = re.compile(r"(?:#|//|/\*)\s*torch-migrate:\s*ignore(-file)?(?:\[([^\]]*)\])?")
_PACKAGES = {"cv2": "opencv-python"}
_USED_UNSEEN = {"python", "torch", "torchvision", "numpy", "scipy", "pillow", "setuptools", "tensorboard", "six"}
"""Other packages import these without asking for them."""


@dataclass
class PortedCode:
    """What the rules for Python made of the project."""

    target: Version
    originals: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    """The text of every source of the port, changed or not."""
    installed: Mapping[str, Release] = field(default_factory=dict)
    edited: Mapping[str, Release] = field(default_factory=dict)
    """The oldest release of each package that the edits allow."""
    whole: bool = True
    """Whether the project has no code but this."""
    moved: bool = True
    """Whether this run or an earlier one has edited the code or raised torch. If not, what worked still does."""
    applied: Sequence[Finding] = ()

    @cached_property
    def wanted(self) -> dict[str, set[str]]:
        """By path: what the edits take from modules that a rule is to write."""
        found: dict[str, set[str]] = {}
        for path, name in (pair for finding in self.applied for pair in finding.wants):
            found.setdefault(path, set()).add(name)
        return found

    @cached_property
    def _changed(self) -> list[str]:
        return [path for path, text in self.sources.items() if text != self.originals.get(path, text)]

    @cached_property
    def gained_packages(self) -> set[str]:
        """The packages that only the port imports."""
        return set(map(_distribution, self._only_in(self.sources, self.originals))) - {"python"}

    @cached_property
    def lost_packages(self) -> set[str]:
        """Those that only the original imports. A string may name one for `import_module`."""
        gone = self._only_in(self.originals, self.sources) if self.whole else ()
        code = [text for path, text in self.sources.items() if not is_named(path, MANIFESTS)]
        unnamed = (name for name in gone if not any(re.search(f"['\"]{name}['\".]", text) for text in code))
        return set(map(_distribution, unnamed)) - _USED_UNSEEN

    def source_called(self, word: str) -> str | None:
        """The text of the script that a word of a command means. Its folder may be a variable."""
        name = re.sub(r"^.*[$)}][\w\"]*/|^(\.\.?/)+", "", word.strip("'\""))
        return next((text for path, text in self.sources.items() if f"/{path}".endswith(f"/{name}")), None)

    def _only_in(self, these: Mapping[str, str], those: Mapping[str, str]) -> set[str]:
        own = {part.removesuffix(".py") for path in (*self.sources, *self.wanted) for part in path.split("/")}
        names = {name for path in self._changed for name in imported_by(these[path])} - own - sys.stdlib_module_names
        return {name for name in names if not any(name in it and name in imported_by(it) for it in those.values())}


def _distribution(module: str) -> str:
    return package_of(module) or _PACKAGES.get(module) or canonicalize_name(module)


def imported_by(text: str) -> set[str]:
    listed = (each for source, plain in _IMPORT.findall(text) for each in (source or plain).split(","))
    return {found[1] for each in listed if (found := re.match(r"\s*(\w+)", each))}


class FileRule(Rule):
    files: ClassVar[str] = "(?!)"
    """A regular expression for how the paths of its files end, from the start of a name and in any case."""
    follows_edits: ClassVar[bool] = False
    """What it writes is part of its edits to the code, and cannot be chosen apart from them."""

    def reads(self, path: str) -> bool:
        return is_named(path, self.files)

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterable[Remark]:
        """`texts` are all its files. A remark on a path that is not there yet makes a file."""
        raise NotImplementedError


def remarks_on(texts: Mapping[str, str], rules: Iterable[Rule], port: PortedCode) -> Iterator[tuple[str, Remark]]:
    """Each with its rule's name. What a comment silences is left out, and of two edits that clash one is a to-do."""
    taken: dict[str, list[Splice]] = defaultdict(list)
    for rule in (rule for rule in rules if isinstance(rule, FileRule)):
        for remark in rule.examine({path: text for path, text in texts.items() if rule.reads(path)}, port):
            if _silenced(texts.get(remark.path, ""), remark.at, (rule.name, rule.family)):
                continue
            if any(_clash(new, old) for new in remark.splices for old in taken[remark.path]):
                remark = remark._replace(status="todo", message=f"{remark.message} Do it by hand.", splices=())
            taken[remark.path] += remark.splices
            yield rule.name, remark


def _clash(one: Splice, other: Splice) -> bool:
    return one.start < other.end and other.start < one.end and bool(one.text or other.text)


def _silenced(text: str, at: int, names: Collection[str]) -> bool:
    for found in _IGNORE.finditer(text) if "torch-migrate" in text else ():
        here = found[1] or "\n" not in text[min(at, found.start()) : max(at, found.start())]
        if here and (found[2] is None or not set(re.findall(r"[\w-]+", found[2])).isdisjoint(names)):
            return True
    return False


def spliced(text: str, splices: Sequence[Splice]) -> str:
    parts, at = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        parts += [text[at:start], new]
        at = max(at, end)
    return "".join(parts) + text[at:]
