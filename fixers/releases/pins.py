"""Find the pins in a requirements, conda or packaging file, and the releases that each allows."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from fixers.releases.calendar import Release, calendar, show_release

_CLAUSE = r"(?:===?|~=|!=|>=?|<=?|=|\^|~)[ \t]*\d[\w.*+!]*"
_SPEC = rf"{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*"
_NAME = r"(?P<name>[a-z][\w-]*)"
_FORMS = (
    # `torch==0.4.1`, on a line of its own or in quotes; conda's `- pytorch=0.4.1=py27_0` and `- pytorch 0.4.1`
    rf"""(?:^\ufeff?[ \t]*(?:-[ \t]+|\w+[ \t]*=[ \t]*)?|["'])(?:[\w-]+::)?{_NAME}(?:\[[\w, ]*\])?[ \t]*\(?
    (?P<spec>{_SPEC}|(?<=[ \t])\d+\.[\w.*]+(?=[ \t]*(?:\#|\r?$)))(?P<build>=[\w.*]+)?
    (?=\)?[ \t]*(?:[;\#"'\\]|--hash|\r?$))""",
    # Poetry's and Pipfile's `torch = "^1.4"`
    rf"""^[ \t]*["']?{_NAME}["']?[ \t]*=[ \t]*(?:\{{[^}}\n]*?version[ \t]*=[ \t]*)?
    ["'](?P<spec>{_SPEC}|\d[\w.*+]*)["']""",
    # `python_requires` and `requires-python`
    rf"""^[ \t]*(?:requires-)?(?P<name>python)(?:_requires)?(?<![ \t\n]python)[ \t]*=[ \t]*["']?(?P<spec>{_SPEC})""",
    # the address of a wheel
    r"""^[^\#\n]*?\b(?P<name>torch(?:vision)?)-(?P<spec>\d+\.\d+)(?P<wheel>[^\s/]*\.whl)""",
)
_SPELLINGS = {"pytorch": "torch", "pillow-simd": "pillow", "sklearn": "scikit-learn"}
_PYTHONS = [(2, 6), (2, 7), *((3, minor) for minor in range(20))]


class Pin(NamedTuple):
    package: str
    name: str
    """As the file spells it."""
    spec: str
    start: int
    end: int
    """Of the spec, with conda's build string."""
    is_wheel: bool = False

    def allows(self, releases: Iterable[Release]) -> list[Release] | None:
        """None if the pin cannot be read."""
        try:
            allowed = SpecifierSet(",".join(map(_standard, self.spec.split(","))))
        except InvalidSpecifier:
            return None
        return [release for release in releases if show_release(release) in allowed]

    def bounds(self) -> tuple[Release | None, Release | None] | None:
        """The oldest and the newest release that it allows, each None if it sets no bound."""
        named = (tuple(map(int, each.split(".")))[:3] for each in re.findall(r"(?<![\w.+])\d+\.[\d.]*\d", self.spec))
        known = _PYTHONS if self.package == "python" else calendar()[self.package]
        first, last = (0, 0), (9999, 0)
        plain = re.sub(r"\.?(post|dev|rc|[ab])\d*", "", self.spec)
        if not (fitting := self._replace(spec=plain).allows(sorted({first, *named, *known, last}))):
            return None
        return None if fitting[0] == first else fitting[0], None if fitting[-1] == last else fitting[-1]


def pins_in(text: str) -> Iterator[Pin]:
    """Those of Python, and of the packages whose releases are known."""
    flags = re.MULTILINE | re.VERBOSE | re.IGNORECASE
    found = {each.start("spec"): each for form in _FORMS for each in re.finditer(form, text, flags)}
    for start, pin in sorted(found.items()):
        name, parts = pin["name"].lower(), pin.groupdict()
        package = re.sub(r"-[cg]pu$", "", name.replace("_", "-"))
        package = _SPELLINGS.get(package, package)
        if (package == "python" or package in calendar()) and "#" not in text[text.rfind("\n", 0, start) + 1 : start]:
            yield Pin(
                package, name, pin["spec"], start, pin.end("build" if parts.get("build") else "spec"), "wheel" in parts
            )


def _standard(clause: str) -> str:
    """A clause of conda or Poetry as pip would write it, without a local version such as `+cu101`."""
    operator, version = re.findall(r"([^\d\s]*)\s*([^+\s]*)", clause.strip())[0]
    stem = version.rstrip(".*")
    major, minor = (stem.split(".") + [""])[:2]
    if operator == "^":
        return f">={stem},=={major}.*" if major != "0" or not minor else f">={stem},==0.{minor}.*"
    if operator == "~":
        return f">={stem},=={major}.{minor}.*" if minor else f"=={major}.*"
    if operator in ("", "=", "==", "===") and re.fullmatch(r"\d+\.\d+|\d+", stem):
        return f"=={stem}.*"
    return f"=={version}" if operator in ("", "=", "===") else operator + version
