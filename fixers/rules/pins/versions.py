"""Find the pins in a text that shut out the target, and say what each should be."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fixers.era import CURRENT_PYTHON, Version, show_version

_CLAUSE = r"(?:===?|~=|!=|>=?|<=?|=|\^|~)[ \t]*\d[\w.*+!]*"
_SPEC = rf"{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*"
_NAME = r"(?P<name>(?:py)?torch(?:-cpu|-gpu)?|torchvision(?:-cpu)?|python)"
_LISTED = re.compile(
    rf"""(?:^\ufeff?[ \t]*(?:-[ \t]+|\w+[ \t]*=[ \t]*)?|["'])(?:[\w-]+::)?{_NAME}(?:\[[\w, ]*\])?[ \t]*
    (?P<spec>{_SPEC})(?P<build>=[\w.*]+)?(?=[ \t]*(?:[;#"'\\]|--hash|\r?$))""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
"""`torch==0.4.1`, on a line of its own or in quotes; conda's `- pytorch=0.4.1=py27_0`."""
_KEYED = re.compile(
    rf"""^[ \t]*["']?{_NAME}["']?[ \t]*=[ \t]*(?:\{{[^}}\n]*?version[ \t]*=[ \t]*)?
    ["'](?P<spec>{_SPEC}|\d[\w.*+]*)["']""",
    re.MULTILINE | re.VERBOSE,
)
"""Poetry's and Pipfile's `torch = "^1.4"`."""
_PYTHON_KEY = re.compile(
    rf"""^[ \t]*(?:requires-)?(?P<name>python)(?:_requires)?(?<![ \t\n]python)[ \t]*=[ \t]*["']?(?P<spec>{_SPEC})""",
    re.MULTILINE,
)
_WHEEL = re.compile(r"^[^#\n]*?\b(?P<name>torch(?:vision)?)-(?P<spec>\d+\.\d+)[^\s/]*\.whl", re.MULTILINE)
_OLDEST_PYTHON = {(2, 0): 8, (2, 5): 9, (2, 9): 10}
"""By the first torch that needs it."""
_NEWEST_PYTHON = 14


class Repin(NamedTuple):
    start: int
    end: int
    new: str | None
    """None if a person must do it."""
    message: str


def repins(text: str, target: Version) -> Iterator[Repin]:
    found = {each.start("spec"): each for form in (_LISTED, _KEYED, _PYTHON_KEY) for each in form.finditer(text)}
    for start, pin in sorted(found.items()):
        name, spec = pin["name"].lower(), pin["spec"]
        line = text[text.rfind("\n", 0, start) + 1 : start]
        if "#" in line or not (new := new_spec(name, spec, target)):
            continue
        end = pin.end("build") if pin.groupdict().get("build") else pin.end("spec")
        if re.match(r"[^\n]*(?:\\\r?\n\s*)?--hash", text[end:]):
            yield Repin(start, end, None, f"{why(name, spec, target)} Change it to {new}, and compute the hashes anew.")
        else:
            yield Repin(start, end, new, why(name, spec, target))
    for wheel in _WHEEL.finditer(text):
        if new := new_spec(wheel["name"], wheel["spec"], target):
            message = f"This wheel is of {wheel['name']} {wheel['spec']}. Ask for {wheel['name']}=={new}.* instead."
            yield Repin(*wheel.span("spec"), None, message.replace(".*.*", ".*"))


def why(name: str, spec: str, target: Version) -> str:
    return f"`{name} {spec}` rules out what the port needs for torch {show_version(target)}."


def new_spec(name: str, spec: str, target: Version) -> str | None:
    """An exact pin stays exact, and a range stays a range. None if the pin can stay, or cannot be read."""
    if name == "python":
        oldest = max(minor for since, minor in _OLDEST_PYTHON.items() if since <= max(target, (2, 0)))
        fitting, wanted = [(3, minor) for minor in range(oldest, _NEWEST_PYTHON + 1)], CURRENT_PYTHON
    else:
        wanted = (0, target[1] + 15) if name.startswith("torchvision") else target
        fitting = [wanted]
    from packaging.specifiers import InvalidSpecifier, SpecifierSet  # slow to import, and most runs meet no pin

    try:
        allowed = SpecifierSet(",".join(map(_standard, spec.split(","))))
    except InvalidSpecifier:
        return None
    if any(f"{major}.{minor}.{patch}" in allowed for major, minor in fitting for patch in range(30)):
        return None
    operator, space = re.findall(r"^([^\d\s]*)(\s*)", spec)[0]
    if "," in spec or operator not in ("", "=", "==", "===", "^", "~"):
        operator = ">="
    return f"{operator[:2]}{space}{show_version(wanted)}" + ".*" * (operator in ("", "==", "==="))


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
