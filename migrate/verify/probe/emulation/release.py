"""The releases being emulated, and reports of what cannot be."""

import os
from types import FrameType

from .. import changes, log, sites
from ..settings import SETTINGS

ALWAYS = "always"
"""In place of a change's id, for what every era needs."""

watch_file = os.path.join(SETTINGS["out"], "watched") if SETTINGS.get("watch") else None
"""Where a watched run reports its values."""

met: set[tuple[str, str, tuple[str, int] | None, str]] = set()
"""What was reported as not emulated: the change, the operation, its place and the test that was running."""
_rested_on: set[str] = set()

_PROBE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def before(change: str) -> bool:
    """Whether the era has the behaviour from before this change."""
    return change == ALWAYS or changes.before(change)


def version(package: str) -> str:
    return str(SETTINGS["era"]["versions"][package])


def python2() -> bool:
    return before("python-3")


def is_library(frame: FrameType) -> bool:
    """Whether a frame is torch's or the probe's, and so expects today's behaviour."""
    if frame.f_code.co_filename.startswith(_PROBE):
        return "ACTS_FOR_USER" not in frame.f_globals
    return frame.f_globals.get("__name__", "").partition(".")[0] in ("torch", "torchvision")


def note(text: str) -> None:
    """Add a sentence to the report, once for each line of the user's code."""
    site = sites.user_site()
    if SETTINGS["out"]:
        log.note(f"{site[0]}:{site[1]}: {text}." if site else f"{text}.")


def meet(change: str, operation: str, site: tuple[str, int] | None = None, what: str = "") -> None:
    """Report that the old release gave another result here. `what` describes a change that has no row."""
    site = site or sites.user_site()
    if (key := (change or what, operation, site, log.State.part)) not in met:
        met.add(key)
        if SETTINGS["out"]:
            log.emit("unmatched", change=change, operation=operation, site=site, what=what)


def is_assumed(change: str) -> bool:
    return change in SETTINGS["era"]["assumed"]


def rest_on(*assumed: str) -> None:
    """Report that a result came from changes whose releases were never measured."""
    for change in assumed if SETTINGS["out"] else ():
        if is_assumed(change) and change not in _rested_on:
            _rested_on.add(change)
            log.emit("assumed", change=change)
