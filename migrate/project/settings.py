"""What a run is asked to do: the command line, over `pyproject.toml` or `setup.cfg`."""

import configparser
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from fixers.releases.builds import LATER_PYTHON
from fixers.releases.era import (
    NEWEST_TORCH,
    OLDEST_PYTHON,
    OLDEST_TARGET,
    OLDEST_TORCH,
    PYTHON_2,
    Version,
    parse_version,
    show_version,
)
from migrate.custom_rules import RuleFile
from migrate.errors import UsageError
from migrate.system import require_posix

SECTION = "torch-migrate"

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


@dataclass(frozen=True)
class Options:
    """How to run and compare the two sides."""

    run: str | None = None
    python: str | None = None
    env: bool = False
    """Whether the port runs in an environment built from its requirements, on `python` if that is given."""
    target: Version = NEWEST_TORCH
    """The torch of that environment."""
    legacy_python: str | None = None
    legacy_env: bool = False
    seeds: int | None = None
    steps: int | None = None
    timeout: float | None = None
    speed: bool = True
    trace_lines: bool = True
    """Whether a change in speed is followed to the lines behind it."""
    memory: int | None = None
    """Bytes that one side may use; by default two fifths of the machine's."""
    device: str = "auto"
    """With no GPU: `auto` simulates one if the original fails without it, `simulated` always does, `cpu` never."""
    checkout: Path | None = None
    """Where the user keeps the project, if the trees are copies of a commit."""
    require_coverage: float | None = None
    """The share of the edits that must have run for a verdict of `equivalent`."""
    find_run: bool = False
    """Whether to search for `run`. It stays true once that is found."""
    save_run: Path | None = None
    """A new file for what the search finds."""


@dataclass(frozen=True)
class Settings:
    """The project's settings, with those of the command line over them."""

    from_torch: Version | None = None
    from_python: Version | None = None
    to: Version = NEWEST_TORCH
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    unsafe: bool = False
    jobs: int | None = None
    no_cache: bool = False
    rule_files: tuple[RuleFile, ...] = ()
    verify: Options = field(default_factory=Options)


def _version_between(oldest: Version, newest: Version) -> Callable[[Any], Version]:
    def read(given: Any) -> Version:
        if isinstance(given, float):
            raise ValueError('write the version in quotes: as a number, "1.10" would read as 1.1')
        version = PYTHON_2 if str(given) == "2" and oldest == OLDEST_PYTHON else parse_version(str(given))
        if not oldest <= version <= newest:
            raise ValueError(f"{given} is not between {show_version(oldest)} and {show_version(newest)}")
        return version

    return read


def _words(given: Any) -> tuple[str, ...]:
    parts = [given] if isinstance(given, str) else given
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
        raise ValueError("expected a list of strings")
    return tuple(word.strip() for part in parts for word in re.split(r"[,\n]", part) if word.strip())


def _switch(given: Any) -> bool:
    if (word := str(given).lower()) not in (*_YES, *_NO):
        raise ValueError("expected true or false")
    return word in _YES


def _count(given: Any) -> int:
    if not str(given).isdigit() or int(given) < 1:
        raise ValueError("expected a whole number from 1")
    return int(given)


_KEYS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "from": ("from_torch", _version_between(OLDEST_TORCH, NEWEST_TORCH)),
    "from-python": ("from_python", _version_between(OLDEST_PYTHON, LATER_PYTHON)),
    "to": ("to", _version_between(OLDEST_TARGET, NEWEST_TORCH)),
    "select": ("select", _words),
    "ignore": ("ignore", _words),
    "exclude": ("exclude", _words),
    "unsafe": ("unsafe", _switch),
    "jobs": ("jobs", _count),
    "no-cache": ("no_cache", _switch),
}
"""What a file may set. `run` and `rules` are not here: reading a project must never execute it."""


def load_settings(root: Path, given: Mapping[str, Any]) -> Settings:
    """`given` holds the command line's options by field name, None or empty where absent."""
    path, stored = _find_file(root)
    settings = Settings()
    for key, value in stored.items():
        if key.replace("_", "-") not in _KEYS:
            raise UsageError(f"{path}: unknown setting {key!r}; the settings are {', '.join(_KEYS)}")
        settings = _with(settings, key.replace("_", "-"), value, f"{path}: {key}")
    return with_options(settings, given)


def with_options(settings: Settings, given: Mapping[str, Any]) -> Settings:
    for key, (name, _) in _KEYS.items():
        if given.get(name) not in (None, ()):
            settings = _with(settings, key, given[name], f"--{key}")
    _check_running(given)
    options = {each.name: given[each.name] for each in fields(Options) if given.get(each.name) is not None}
    return replace(
        settings, rule_files=tuple(given.get("rule_files", ())), verify=Options(**options, target=settings.to)
    )


def runs_code(given: Mapping[str, Any]) -> bool:
    return given.get("run") is not None or bool(given.get("find_run"))


def _check_running(given: Mapping[str, Any]) -> None:
    if runs_code(given):
        require_posix()
    if given.get("find_run") and given.get("run") is not None:
        raise UsageError("give either --run or --find-run, not both")
    if path := given.get("save_run"):
        if not given.get("find_run"):
            raise UsageError("--save-run needs --find-run")
        if path.exists() or not path.parent.is_dir():
            raise UsageError(f"--save-run: {path} {'exists already' if path.exists() else 'is in no folder'}")


def _with(settings: Settings, key: str, value: Any, where: str) -> Settings:
    name, read = _KEYS[key]
    try:
        return replace(settings, **{name: read(value)})
    except ValueError as error:
        raise UsageError(f"{where}: {error}") from None


def _find_file(root: Path) -> tuple[Path | None, Mapping[str, Any]]:
    """The nearest file that has our section, looking no further up than the git repository."""
    for folder in (root, *root.parents):
        for path in (folder / "pyproject.toml", folder / "setup.cfg"):
            if (section := _read_section(path)) is not None:
                return path, section
        if (folder / ".git").exists():
            break
    return None, {}


def _read_section(path: Path) -> Mapping[str, Any] | None:
    try:
        text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError as error:
        raise UsageError(f"{path}: cannot read the settings: {error}") from None
    return _parsed_section(path, text) if SECTION in text else None


def _parsed_section(path: Path, text: str) -> Mapping[str, Any] | None:
    try:
        if path.suffix == ".toml":
            return tomllib.loads(text).get("tool", {}).get(SECTION)
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text, str(path))
        return next((dict(parser[name]) for name in (SECTION, f"tool:{SECTION}") if name in parser), None)
    except (tomllib.TOMLDecodeError, configparser.Error) as error:
        raise UsageError(f"{path}: cannot read the settings: {error}") from None
