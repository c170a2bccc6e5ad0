"""Say what each pin that shuts out the target should be."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fixers.releases.builds import pythons_for, vision_beside
from fixers.releases.era import CURRENT_PYTHON, Version, show_version
from fixers.releases.pins import Pin, pins_in


class Repin(NamedTuple):
    start: int
    end: int
    new: str | None
    """None if a person must do it."""
    message: str


def repins(text: str, target: Version) -> Iterator[Repin]:
    for pin in pins_in(text):
        if not (new := new_spec(pin, target)):
            continue
        if pin.is_wheel:
            yield Repin(
                pin.start, pin.end, None, f"This wheel is of {pin.name} {pin.spec}. Ask for {pin.name}=={new} instead."
            )
        elif re.match(r"[^\n]*(?:\\\r?\n\s*)?--hash", text[pin.end :]):
            yield Repin(
                pin.start, pin.end, None, f"{why(pin, target)} Change it to {new}, and compute the hashes anew."
            )
        else:
            yield Repin(pin.start, pin.end, new, why(pin, target))


def why(pin: Pin, target: Version) -> str:
    return f"`{pin.name} {pin.spec}` rules out what the port needs for torch {show_version(target)}."


def new_spec(pin: Pin, target: Version) -> str | None:
    """An exact pin stays exact, and a range stays a range. None if the pin can stay, or cannot be read."""
    if pin.package == "python":
        fitting, wanted = pythons_for(target), CURRENT_PYTHON
    elif pin.package in ("torch", "torchvision"):
        wanted = target if pin.package == "torch" else vision_beside(target)
        fitting = [wanted]
    else:
        return None
    if pin.allows((*release, patch) for release in fitting for patch in range(30)) != []:
        return None
    operator, space = re.findall(r"^([^\d\s]*)(\s*)", pin.spec)[0]
    if "," in pin.spec or operator not in ("", "=", "==", "===", "^", "~"):
        operator = ">="
    return f"{operator[:2]}{space}{show_version(wanted)}" + ".*" * (operator in ("", "==", "==="))
