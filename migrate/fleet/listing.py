"""Read a fleet's list: a repository a line, or TOML with each one's own options."""

import os
import sys
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from migrate.custom_rules import read_rule_file
from migrate.errors import UsageError
from migrate.git.branch import Order
from migrate.git.source import is_url
from migrate.project.repository import redacted
from migrate.project.settings import Settings, with_options

_TYPES: dict[str, Any] = {
    **dict.fromkeys(("repo", "base", "name", "remote", "host", "from", "from-python", "to"), str),
    **dict.fromkeys(("run", "python", "legacy-python", "device"), str),
    **dict.fromkeys(("push", "pr", "unsafe", "find-run", "env", "legacy-env", "speed"), bool),
    **dict.fromkeys(("select", "ignore", "exclude", "rules"), list),
    **dict.fromkeys(("seeds", "steps"), int),
    **dict.fromkeys(("timeout", "require-coverage"), float),
}
_EXPECTED = {str: "text in quotes", bool: "true or false", list: "a list of strings"}
_CHOICES = {"host": ("github", "gitlab"), "device": ("auto", "simulated", "cpu")}
_NAMES = {"from": "from_torch", "rules": "rule_files"}


def read_orders(path: Path, given: Mapping[str, Any]) -> list[Order]:
    """A repository's own options outrank the command line's, and those the list's `[defaults]`."""
    try:
        text = sys.stdin.read() if str(path) == "-" else path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    if path.suffix == ".toml":
        defaults, entries = _tables(path, text)
    else:
        lines = (line.strip() for line in text.splitlines())
        defaults, entries = {}, [{"repo": line} for line in lines if line and not line.startswith("#")]
    if not entries:
        raise UsageError(f"{path}: names no repository")
    stated = {name: value for name, value in given.items() if value not in (None, ())}
    with_options(Settings(), stated)
    # These two switches have a value even when they are not given.
    stated = {
        name: value for name, value in stated.items() if (name, value) not in (("speed", True), ("legacy_env", False))
    }
    orders = [Order.of(_located(path, entry.pop("repo")), defaults | stated | entry) for entry in entries]
    _refuse_twins(path, orders)
    return orders


def _located(path: Path, location: str) -> str:
    return location if is_url(location) else os.path.normpath(path.parent / os.path.expanduser(location))


def _refuse_twins(path: Path, orders: list[Order]) -> None:
    places = (order.location if is_url(order.location) else os.path.realpath(order.location) for order in orders)
    (place, name), times = Counter(zip(places, (order.name for order in orders))).most_common(1)[0]
    if times > 1:
        raise UsageError(f"{path}: {redacted(place)} is listed {times} times for the branch {name}")


def _tables(path: Path, text: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    defaults, tables = document.pop("defaults", {}), document.pop("repository", [])
    if document or not isinstance(tables, list) or not all(isinstance(each, dict) for each in [defaults, *tables]):
        raise UsageError(f"{path}: expected only a [defaults] table and [[repository]] tables")
    for number, table in enumerate(tables, 1):
        if "repo" not in table:
            raise UsageError(f'{path}: repository {number} lacks repo = "PATH OR URL"')
    entries = [_options(path, f"{path}: repository {number}", table) for number, table in enumerate(tables, 1)]
    return _options(path, f"{path}: defaults", defaults), entries


def _options(path: Path, where: str, table: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for spelling, value in table.items():
        key = spelling.replace("_", "-")
        if key not in _TYPES:
            raise UsageError(f"{where}: unknown option {key!r}; the options are {', '.join(_TYPES)}")
        if not _fits(value, _TYPES[key]) or value not in _CHOICES.get(key, [value]):
            expected = " or ".join(_CHOICES.get(key, ())) or _EXPECTED.get(_TYPES[key], "a number above 0")
            raise UsageError(f"{where}: {key} must be {expected}")
        options[_NAMES.get(key, key.replace("-", "_"))] = tuple(value) if isinstance(value, list) else value
    if "rule_files" in options:
        options["rule_files"] = tuple(read_rule_file(path.parent / each) for each in options["rule_files"])
    try:
        with_options(Settings(), options)
    except UsageError as error:
        raise UsageError(f"{where}: {str(error).removeprefix('--')}") from None
    return options


def _fits(value: Any, kind: type) -> bool:
    if kind in (int, float):
        return type(value) in (int, kind) and value > 0
    if isinstance(value, list):
        return kind is list and all(isinstance(each, str) for each in value)
    return type(value) is kind
