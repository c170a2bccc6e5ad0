"""The releases being emulated, and notes on what cannot be."""

import os
from types import FrameType

from .. import changes, log, sites
from ..settings import SETTINGS

ALWAYS = "always"
"""In place of a change's id, for what every era needs."""

watch_file = os.path.join(SETTINGS["out"], "watched") if SETTINGS.get("watch") else None
"""Where a watched run reports its values."""

notes: set[str] = set()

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
    sentence = f"{site[0]}:{site[1]}: {text}." if site else f"{text}."
    notes.add(sentence)
    if SETTINGS["out"]:
        log.note(sentence)
