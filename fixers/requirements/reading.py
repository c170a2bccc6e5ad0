"""The one reader of requirements, whichever kind of file states them."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache

from fixers.requirements.commands import SCRIPTS, script_pins
from fixers.requirements.pins import Pin, conda_pin, pip_pin
from fixers.requirements.toml import toml_pins
from fixers.syntax import SourceError, parse_module
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_LINE = re.compile(r"(?:\\\r?\n|[^\r\n])+")
_LISTS_REQUIREMENTS = re.compile(r"(?i)requir|reqs|deps|depend|extras")
_FOR_EXTRAS = re.compile(r"(?i)extra|test|dev|doc|setup_req")


def _line_pin(line: str, at: int) -> Pin | None:
    """Without its comment and its options."""
    stated = re.split(r"(?:^|\s)#|\s--|\\\r?\n", line)[0].rstrip()
    start = at + len(stated) - len(stated.lstrip())
    pin = pip_pin(stated.lstrip(), start, "line", (start, at + len(line)))
    return pin._replace(held_by="hash") if pin and "--hash" in line else pin


def _listed(text: str) -> Iterator[Pin | None]:
    return (_line_pin(line[0], line.start()) for line in _LINE.finditer(text))


def _configured(text: str) -> Iterator[Pin | None]:
    """setup.cfg and tox.ini. `configparser` does not say where a value stands."""
    section = key = ""
    for line in re.finditer(r"(?m)^(?:\[(?P<section>.*)\]|(?:(?P<key>[\w.-]+)[ \t]*[=:])?[ \t]*(.*?))[ \t\r]*$", text):
        section, key = line["section"] or section, line["key"] or ("" if line["section"] else key)
        if key.replace("-", "_") == "python_requires" and line[3]:
            yield Pin("python", line[3], *line.span(3), supported=True)
        elif line[3] and (section == "options.extras_require" or re.fullmatch(r"\w+[-_]requires?|deps", key)):
            pin = _line_pin(line[3], line.start(3))
            yield pin and pin._replace(optional=key.replace("-", "_") != "install_requires")


def _conda(text: str) -> Iterator[Pin | None]:
    import yaml

    def entries(node: yaml.Node | None, key: str) -> Iterator[tuple[yaml.Node, bool]]:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        for listing in (value for name, value in pairs if name.value == key and isinstance(value, yaml.SequenceNode)):
            yield from ((each, bool(listing.flow_style)) for each in listing.value)

    def read(node: yaml.Node, in_flow: bool, reader: Callable[..., Pin | None]) -> Pin | None:
        start, end = node.start_mark.index, node.end_mark.index
        if not isinstance(node, yaml.ScalarNode) or (at := text.find(node.value, start, end)) < 0:
            return None
        return reader(node.value, at, "item" if in_flow else "line", (start, end))

    if not re.search(r"(?m)^dependencies\s*:", text):
        return
    try:
        document = yaml.compose(text.encode("utf-8", "replace").decode(), yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise SourceError(
            f"this is not YAML: {getattr(error, 'problem', error)}", mark.line + 1 if mark else 1
        ) from None
    for node, in_flow in entries(document, "dependencies"):
        yield read(node, in_flow, conda_pin)
        yield from (read(*each, pip_pin) for each in entries(node, "pip"))


def _scripted(text: str) -> Iterator[Pin | None]:
    """setup.py. A string without a version counts only in a list whose name says that it holds requirements."""
    with closing(parse_module(text, "setup.py").file) as file:
        for string in file.of(n.String):
            value, parent = string.value, string.parent
            if not isinstance(value, str) or not parent or (at := text.find(value, string.start, string.end)) < 0:
                continue
            names = [_name_of(each) for each in string.ancestors()]
            if re.fullmatch(r"(?i)python_requires|requires_python", names[0]):
                yield Pin("python", value, at, at + len(value), supported=True)
            elif isinstance(parent, n.List | n.Tuple | n.Argument | n.Assign | n.Pair | n.IfExp):
                listed = isinstance(parent, n.List | n.Tuple)
                for line in re.finditer(r"\S[^\r\n]*", value):
                    layout = "item" if listed and line[0] == value else "value"
                    pin = pip_pin(line[0], at + line.start(), layout, (string.start, string.end))  # type: ignore[arg-type]
                    if pin and (pin.spec or (listed and _LISTS_REQUIREMENTS.search(" ".join(names)))):
                        yield pin._replace(optional=bool(_FOR_EXTRAS.search(" ".join(names))))


def _name_of(node: Node) -> str:
    if isinstance(node, n.Assign | n.AugAssign | n.Pair):
        return node.children[0].text.strip("'\"")
    return node.label if isinstance(node, n.Argument) else ""


def _interpreter(text: str) -> Iterator[Pin]:
    if found := re.fullmatch(r"\s*(\d\.\d+)(\.\d+)?\s*", text):
        yield Pin("python", found[0].strip(), found.start(1), found.end(2 if found[2] else 1))


_READERS: dict[str, Callable[[str], Iterator[Pin | None]]] = {
    r"([^/]*(requirements?|constraints)[^/]*|reqs|requirements/[^/]*)\.(txt|in|pip)": _listed,
    r"setup\.cfg|tox\.ini": _configured,
    r"setup\.py": _scripted,
    r"pyproject\.toml|pipfile": toml_pins,
    r"(([^/]*[-_.])?(env|conda|requirements)[^/]*|(envs?|conda|environments)/[^/]*)\.ya?ml": _conda,
    r"\.python-version": _interpreter,
}
MANIFESTS = "|".join(_READERS)
"""How the path of a file that lists requirements ends."""


def is_named(path: str, ending: str) -> bool:
    return bool(re.search(rf"(?:^|/)(?:{ending})$", path, re.IGNORECASE))


@lru_cache(64)
def pins_in(path: str, text: str) -> list[Pin]:
    """In the order of the text. Raises SourceError."""
    readers = [reader for ending, reader in (_READERS | {SCRIPTS: script_pins}).items() if is_named(path, ending)]
    return sorted((pin for reader in readers for pin in reader(text) if pin), key=lambda pin: pin.start)


def readable_pins(path: str, text: str) -> list[Pin]:
    try:
        return pins_in(path, text)
    except SourceError:
        return []
