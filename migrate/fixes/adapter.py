"""Rules as a fixer that fissix and Bowler run themselves, on their own trees."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from fissix.fixer_base import BaseFix

from fixers.syntax import parse
from migrate import api

_LOG = logging.getLogger("torch-migrate")
_FROM_THE_TOOL = ("from_torch", "from_python", "to", "unsafe")


class _Progress(NamedTuple):
    """What our fixers have done to a tree so far."""

    original: str
    selected: tuple[str, ...]
    port: str


class RulesFix(BaseFix):
    """Matches a whole file, since a rule needs to know what every value in it is."""

    PATTERN = "file_input< any* >"
    order = "pre"
    run_order = 0
    select: ClassVar[tuple[str, ...]] = ()
    given: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, options: Mapping[str, Any] | None = None, log: list[str] | None = None) -> None:
        """Bowler passes no arguments."""
        super().__init__(options or {}, [] if log is None else log)

    def transform(self, tree: Any, results: Any) -> None:
        self.modify(tree, results, self.filename, self.options)

    @classmethod
    def modify(cls, tree: Any, capture: Any, filename: str | None, options: Mapping[str, Any] = {}) -> None:
        """Also a callback for Bowler's `modify`, which unlike its `fixer` tells where the file lies."""
        text = str(tree)
        # An earlier fixer's edits are no evidence of the era, so all of ours start from the original together.
        earlier = getattr(tree, "torch_migrate", None)
        original, selected, _ = earlier if earlier and earlier.port == text else _Progress(text, (), text)
        selected += cls.select
        path = filename if filename and Path(filename).is_file() else None
        settings = {name: options[name] for name in _FROM_THE_TOOL if name in options} | dict(cls.given)
        port, result = api.rewrite(original, path, select=selected, **settings)
        for item in result.having("todo"):
            _LOG.warning("%s:%s: %s [%s]", filename or "line", item.port_line, item.message, item.rule)
        tree.torch_migrate = _Progress(original, selected, port)
        if port != text:
            tree.children = parse(port).children
            for child in tree.children:
                child.parent = tree
            tree.changed()


def fixer(*select: str, **options: Any) -> type[RulesFix]:
    """A fixer class for these rules or families. The options are those of `migrate.api.rewrite`."""
    name = "".join(word.title() for selector in select for word in selector.split("-"))
    return type(f"Fix{name}", (RulesFix,), {"select": select or ("default",), "given": options})
