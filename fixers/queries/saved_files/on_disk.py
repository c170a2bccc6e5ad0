"""Which of the checkpoints on disk a load reads."""

import posixpath
import re
import shlex
from pathlib import PurePosixPath
from typing import NamedTuple

from fixers.context import Context
from fixers.linking.saved_file import SavedFile
from fixers.queries.saved_files.places import Hole, Place, places_of
from fixers.queries.saved_files.reads import is_state_dict, parts_read
from fixers.syntax import nodes as n


class Candidates(NamedTuple):
    named: list[SavedFile]
    """The code names them, if only as an option's default or by a pattern such as `epoch_*.pth`."""
    fitting: list[SavedFile]
    """The path is not known, and nothing that the code does with the result rules these out."""


def files_read(call: n.Call, context: Context) -> Candidates:
    file = call.arg(0, "f")
    if not context.saved or file is None:
        return Candidates([], [])
    defaults = context.once("defaults of options", lambda: _defaults(context))
    places = places_of(file, context)
    spelt = [*places, *(_with_defaults(place, defaults) for place in places)]
    named = [each for each in context.saved if any(_names(place, each.path, call.file.path) for place in spelt)]
    if named or all(place.is_named for place in places):
        return Candidates(named, [])
    keys, weights = parts_read(call, context).keys(), is_state_dict(call, context)
    endings = tuple(place.name.rpartition("*")[2] for place in places if not place.is_named)
    sound = [each for each in context.saved if not each.problem and each.path.endswith(endings)]
    return Candidates([], [each for each in sound if keys <= {*each.keys} and not (weights and each.refused)])


def _defaults(context: Context) -> dict[str, str]:
    """The text that each option of the command line has by default, where all parsers agree."""
    project, found = context.facts.project, dict[str, set[object]]()
    for number, summary in enumerate(project.summaries):
        for call in project.module(number).find(n.Call) if "add_argument" in summary.mentioned else ():
            default = call.arg(None, "default") if call.method == "add_argument" else None
            for flag in (each.value for each in call.args if default and isinstance(each, n.String)):
                value = default.value if isinstance(default, n.String) else None
                found.setdefault(str(flag).lstrip("-").replace("-", "_"), set()).add(value)
    return {name: value for name, (value, *others) in found.items() if isinstance(value, str) and value and not others}


def _with_defaults(place: Place, defaults: dict[str, str]) -> Place:
    return Place(tuple(defaults.get(it.member, it) if isinstance(it, Hole) else it for it in place.pieces))


def _names(place: Place, path: str, source: str) -> bool:
    """A relative path starts from the source's folder, or from one above it."""
    text = "".join(it if isinstance(it, str) else "*" for it in place.pieces)
    folders = [""] if text.startswith("*") else map(str, PurePosixPath(source).parents)
    patterns = (re.escape(posixpath.normpath(posixpath.join(folder, text))) for folder in folders)
    regular = (re.sub(r"(\\\*)+", ".*", pattern) for pattern in patterns)
    return place.is_named and any(re.fullmatch(each, it) for each in regular for it in (path, f"./{path}"))


def convert_command(path: str) -> str:
    folder, name = posixpath.split(path)
    paths = [f"./{it}" if it.startswith("-") else it for it in (path, posixpath.join(folder, f"converted-{name}"))]
    return shlex.join(["torch-migrate", "convert", paths[0], "-o", paths[1]])
