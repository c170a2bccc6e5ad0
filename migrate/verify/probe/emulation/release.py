"""The releases being emulated, and notes on what cannot be."""

import os
from types import FrameType

from .. import log, sites
from ..settings import SETTINGS

Version = tuple[int, int]

torch: Version = (99, 0)
python: Version = (99, 0)
packages: dict[str, list[tuple[int, ...]]] = {}
"""Of each other package, the oldest release that fits the code, and the likeliest."""

ALWAYS: Version = (99, 0)
NEVER: Version = (0, 0)

watch_file = os.path.join(SETTINGS["out"], "watched") if SETTINGS.get("watch") else None
"""Where a watched run reports its values."""

notes: set[str] = set()

_PROBE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def before(major: int, minor: int) -> bool:
    return torch < (major, minor)


def changed_in(package: str, *release: int) -> Version:
    """The `until` of another package's behaviour, which goes by its likeliest release."""
    return ALWAYS if packages[package][1] < release else NEVER


def removed_in(package: str, *release: int) -> Version:
    """The `until` of what now fails. If the code may be older, it is restored: using it shows that it is."""
    return ALWAYS if packages[package][0] < release else NEVER


def python2() -> bool:
    return python < (3, 0)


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
