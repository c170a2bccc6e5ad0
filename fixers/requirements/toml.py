"""The requirements in pyproject.toml, in the standard's tables and in Poetry's, and in a Pipfile."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from packaging.markers import InvalidMarker, Marker

from fixers.releases.era import CURRENT_PYTHON, show_version
from fixers.requirements.pins import Pin, applies, pip_pin
from fixers.syntax import SourceError

_TOKEN = re.compile(r"""#.*|(?P<quotes>'''|\"\"\"|'|")(?s:(?<='').*?|(?<=')[^']*|(?:\\.|[^\\])*?)(?P=quotes)""")
_TAG = re.compile("\ue000(\\d+),(\\d+)\ue000")
_LISTS = re.compile(
    r"project\.(dependencies|optional-dependencies\..*)|build-system\.requires|dependency-groups\..*"
    r"|tool\.(uv|pdm|hatch|flit)\..*(dependencies|requires)(\..*)?"
)
_TABLES = re.compile(r"tool\.poetry\.(group\..*\.|dev-)?dependencies|(dev-)?packages")


def toml_pins(text: str) -> Iterator[Pin | None]:
    """`tomllib` does not say where a value stands, so each string is given its place before the text is parsed."""

    def tagged(token: re.Match[str]) -> str:
        size = len(token["quotes"] or "")
        return (
            f"{token[0][:-size]}\ue000{token.start() + size},{token.end() - size}\ue000{token[1]}" if size else token[0]
        )

    try:
        document = tomllib.loads(_TOKEN.sub(tagged, text))
    except tomllib.TOMLDecodeError as error:
        cause, line = re.findall(r"(.*?)(?: \(at (?:line (\d+))?.*)?$", str(error))[0]
        raise SourceError(f"this is not TOML: {cause}", int(line or 1)) from None
    return _within(document, "", text)


def _within(table: dict[str, Any], above: str, text: str) -> Iterator[Pin | None]:
    for key, value in table.items():
        name = _TAG.sub("", key)
        path = f"{above}.{name}".lstrip(".")
        optional = path != "project.dependencies" and above not in ("tool.poetry.dependencies", "packages")
        if _TABLES.fullmatch(above):
            for each in value if type(value) is list else [value]:
                pin = _keyed(name, each, text, each is value)
                yield pin and pin._replace(optional=optional or (type(each) is dict and each.get("optional") is True))
        elif isinstance(value, dict):
            yield from _within(value, path, text)
        elif isinstance(value, list) and _LISTS.fullmatch(path):
            for start, end in filter(None, map(_place, value)):
                pin = pip_pin(text[start:end].replace('\\"', "'"), start, "item", (start - 1, end + 1))
                yield pin and pin._replace(optional=optional)
        elif (place := _place(value)) and re.fullmatch(r"project\.requires-python|requires\.python_\w*version", path):
            pin = Pin("python", text[slice(*place)], *place, supported=above == "project")
            yield pin._replace(held_by="list") if "full" in name else pin


def _keyed(name: str, value: Any, text: str, alone: bool) -> Pin | None:
    options = value if isinstance(value, dict) else {"version": value}
    if not (place := _place(options.get("version"))):
        places = filter(None, map(_place, options.values()))
        return next((pip_pin(text[at:end], at, "value") for at, end in places if ".whl" in text[at:end]), None)
    stated = {key: _TAG.sub("", each) for key, each in options.items() if isinstance(each, str)}
    fits = Pin("python", stated.get("python", ""), 0, 0).meets(f">={show_version(CURRENT_PYTHON)}")
    with suppress(InvalidMarker):
        fits &= "markers" not in stated or applies(Marker(stated["markers"]))
    pin = Pin(name, text[slice(*place)], *place, applies=fits, supported=name == "python")
    line = re.compile(rf"""[ \t]*(["']?{re.escape(name)}["']?[ \t]*=[^\r\n]*)""").match(
        text, text.rfind("\n", 0, place[0]) + 1
    )
    return pin._replace(layout="key", entry=line.span(1)) if line and alone else pin


def _place(value: Any) -> tuple[int, int] | None:
    found = _TAG.search(value) if isinstance(value, str) else None
    return (int(found[1]), int(found[2])) if found else None
