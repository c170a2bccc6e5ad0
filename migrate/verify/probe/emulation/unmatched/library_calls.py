"""Silent changes in other libraries that their recorded interfaces do not show."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ... import hooks, sites
from ..release import before, meet


class LibraryWatch(NamedTuple):
    change: str
    module: str
    owner: str
    members: str
    """Methods or properties, with spaces between."""
    shows: Callable[..., object]
    """Takes the member's own arguments."""


def _is_pattern(strings: object, pat: object = None, *args: object, **options: object) -> bool:
    """A single character was taken literally then too."""
    return isinstance(pat, str) and len(pat) > 1 and "regex" not in options and bool(re.search(r"[\\.^$*+?[({|]", pat))


WATCHES = (
    LibraryWatch(
        "lightning-global-step",
        "pytorch_lightning.core.module",
        "LightningModule",
        "global_step",
        lambda module: module._trainer and len(module._trainer.optimizers) > 1,
    ),
    LibraryWatch(
        "pandas-column-copy",
        "pandas.core.series",
        "Series",
        "bfill clip ffill fillna interpolate mask replace where",
        lambda *args, **options: options.get("inplace"),
    ),
    LibraryWatch("pandas-defaults", "pandas.core.strings.accessor", "StringMethods", "replace", _is_pattern),
    LibraryWatch(
        "timm-drop-rate",
        "timm.models.vision_transformer",
        "VisionTransformer",
        "__init__",
        lambda *args, **options: options.get("drop_rate"),
    ),
)


def install() -> None:
    for watch in WATCHES:
        if before(watch.change):
            hooks.after_import(watch.module, partial(_watch_members, watch))


def _watch_members(watch: LibraryWatch, module: Any) -> None:
    owner = getattr(module, watch.owner, None)
    for name in watch.members.split():
        around, member = partial(_call, watch, name), getattr(owner, name, None)
        if isinstance(member, property):
            setattr(owner, name, member.getter(partial(around, member.fget)))
        else:
            hooks.wrap(owner, name, around)


def _call(watch: LibraryWatch, name: str, native: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A constructor counts even where the library calls it for the program."""
    if watch.shows(*args, **kwargs) and (name == "__init__" or not sites.calling_module()):
        meet(watch.change, f"{watch.owner}.{name}".removesuffix(".__init__"))
    return native(*args, **kwargs)
