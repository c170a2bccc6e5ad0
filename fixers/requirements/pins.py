"""One requirement, with its place in a file, and the releases that it allows."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Literal, NamedTuple

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from fixers.releases.builds import NEWEST_PYTHON, PYTHONS
from fixers.releases.calendar import Release, calendar, show_release
from fixers.releases.era import CURRENT_PYTHON
from fixers.syntax.base import Span

Layout = Literal["line", "item", "key", "word", "value"]
"""How it stands in its file: on a line, as a string in a list, as a key of a table, in a command, or by itself."""

_SPELLINGS = {"pytorch": "torch", "pillow-simd": "pillow", "matplotlib-base": "matplotlib"}
_HEAD = r"\s*(?:[\w./-]+::)?(?P<name>[A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?"
_PIP = re.compile(rf"{_HEAD}(?:\s*\(?\s*(?P<spec>[=<>~!][^;)]*?)(?=\s*(?:[;)]|$)))?")
_CONDA = re.compile(rf"{_HEAD}\s*(?P<spec>(?:[,|]?\s*[=<>~!]*\s*\d[\w.*+!]*)?(?:[,|]\s*[=<>~!]*\s*\d[\w.*+!]*)*)")
_BUILD = re.compile(rf"{_CONDA.pattern}(?P<build>[= ][\w.*+]+)?\s*")
_WHEEL = re.compile(r"(?<![\w-])(?P<name>[A-Za-z]\w*)-(?P<spec>\d+(?:\.\d+)+)[^\s/]*\.whl")
_PLATFORMS = (("linux", "Linux", "posix"), ("darwin", "Darwin", "posix"), ("win32", "Windows", "nt"))


class Pin(NamedTuple):
    name: str
    """As the file spells it."""
    spec: str
    """Empty if any release will do."""
    start: int
    end: int
    """Of the spec, with conda's build string."""
    layout: Layout = "value"
    entry: Span = (0, 0)
    """All that states it, with any quotes."""
    conda: bool = False
    applies: bool = True
    """False if its marker keeps it from every Python that runs the port."""
    held_by: Literal["", "hash", "address", "list"] = ""
    """What keeps a new spec from being all that it takes."""
    supported: bool = False
    """It gives the Pythons that the project supports, and not the one to install."""
    standard: str = ""
    """As pip takes it, if the file has it in that form."""
    optional: bool = False
    """It is for an extra, for development or for building."""

    @property
    def package(self) -> str:
        package = re.sub(r"^(pytorch|torch\w*)-[cg]pu$", r"\1", canonicalize_name(self.name))
        return _SPELLINGS.get(package, package)

    @property
    def shown(self) -> str:
        return f"`{self.name}{' ' * self.spec[:1].isdigit()}{self.spec}`"

    @property
    def alternatives(self) -> list[SpecifierSet] | None:
        """In pip's terms. None if the spec cannot be read."""
        try:
            return [SpecifierSet(",".join(_standard(each))) for each in re.split(r"\|+", self.spec)]
        except InvalidSpecifier:
            return None

    def allows(self, releases: Iterable[Release]) -> list[Release]:
        """A pre-release counts as the release that it led to."""
        plain = self._replace(spec=re.sub(r"(?<=\d)\.?(post|dev|rc|[ab])\d*", "", self.spec)).alternatives
        return [each for each in releases if plain is None or any(show_release(each) in one for one in plain)]

    def meets(self, wanted: str) -> bool:
        """Whether some release may satisfy both this and a specifier."""
        named = [(0,), *_named(self.spec), *_named(wanted)]
        near = [(9999,), *named, *((*each, 0, 0)[:size] + (999,) for each in named for size in (2, 3))]
        return any(show_release(release) in SpecifierSet(wanted) for release in self.allows(near))

    def bounds(self) -> tuple[Release | None, Release | None] | None:
        """The oldest and the newest release that it allows, each None if it sets no bound."""
        known = PYTHONS if self.package == "python" else calendar().get(self.package, ())
        first, last = (0, 0), (9999, 0)
        named = (each[:3] for each in _named(self.spec) if each[1:])
        if not (fitting := self.allows(sorted({first, *named, *known, last}))):
            return None
        return None if fitting[0] == first else fitting[0], None if fitting[-1] == last else fitting[-1]


def pip_pin(text: str, at: int, layout: Layout, entry: Span | None = None) -> Pin | None:
    """The requirement that `text` is, which starts at the offset `at`."""
    entry = entry or (at, at + len(text))
    if wheel := _WHEEL.search(text):
        return Pin(
            wheel["name"], wheel["spec"], at + wheel.start(2), at + wheel.end(2), layout, entry, held_by="address"
        )
    try:
        # A local version after `>=`, a wildcard there and a single `=` are mistakes that old installers let pass.
        requirement = Requirement(re.sub(r"(?<=\d)(\+[\w.]+|\.\*)|(?<=\w)(=)(?=\d)", r"\2\2", text.strip()))
    except InvalidRequirement:
        return None
    if not (found := _PIP.match(text)):
        return None
    start, end = found.span("spec") if found["spec"] else [len(found[0].rstrip())] * 2
    return Pin(
        requirement.name,
        found["spec"] or "",
        at + start,
        at + end,
        layout,
        entry,
        applies=applies(requirement.marker),
        held_by="address" if requirement.url else "",
        standard=text.strip(),
    )


def conda_pin(text: str, at: int, layout: Layout, entry: Span | None = None) -> Pin | None:
    """Such as `pytorch::pytorch=1.4.0=py3.7_0` or `pytorch 1.4.0`."""
    if not (found := _BUILD.fullmatch(text)):
        return None
    start, end = at + found.start("spec"), at + found.end("build" if found["build"] else "spec")
    return Pin(found["name"], found["spec"], start, end, layout, entry or (at, at + len(text)), conda=True)


def applies(marker: Marker | None) -> bool:
    """On some system, with a Python that the port is written for."""
    pythons = (show_release(each) for each in PYTHONS if CURRENT_PYTHON <= each <= NEWEST_PYTHON)
    try:
        return marker is None or any(
            marker.evaluate(
                {"python_version": python, "python_full_version": f"{python}.0", "platform_machine": machine}
                | dict(zip(("sys_platform", "platform_system", "os_name"), platform))
            )
            or "extra" in str(marker)
            for python, platform, machine in product(pythons, _PLATFORMS, ("x86_64", "arm64", "aarch64", "AMD64"))
        )
    except (UndefinedComparison, UndefinedEnvironmentName):
        return True


def _named(spec: str) -> list[Release]:
    return [tuple(map(int, each.split("."))) for each in re.findall(r"(?<![\w.+])\d+(?:\.\d+)*", spec)]


def _standard(spec: str) -> Iterator[str]:
    """The clauses of conda or Poetry as pip would write them, without a local version such as `+cu101`."""
    for operator, version in re.findall(r"([=<>~!^]*)\s*([^\s,+=<>~^]+)(?:\+[\w.]*)?", spec):
        stem = version.rstrip(".*")
        major, minor, patch = f"{stem}..".split(".")[:3]
        if not stem:
            continue
        if operator == "^":
            yield f">={stem},=={major}.*" if major != "0" or not minor else f">={stem},==0.{minor}.*"
        elif operator == "~":
            yield f">={stem},=={major}.{minor}.*" if minor else f"=={major}.*"
        elif operator in ("", "=", "==", "==="):
            yield f"=={version}" if patch or not stem.replace(".", "").isdigit() else f"=={stem}.*"
        else:
            yield operator + (version if operator == "!=" else stem)
