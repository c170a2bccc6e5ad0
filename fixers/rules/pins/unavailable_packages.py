import re
from collections.abc import Iterator, Mapping, Sequence

from packaging.utils import canonicalize_name

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.releases.builds import LAST_ON_OWN_CHANNEL, LAST_PURE_TEXT, companions_of, pythons_for
from fixers.releases.era import CURRENT_PYTHON, show_version
from fixers.releases.installing import advice_on
from fixers.requirements.commands import SCRIPTS, is_comment
from fixers.requirements.layout import dropped, respecified
from fixers.requirements.pins import Pin
from fixers.requirements.reading import MANIFESTS, readable_pins

_REFUSED_BY_PIP = {"sklearn": "scikit-learn", "pil": "pillow", "skimage": "scikit-image"}
_OWN_CHANNEL = re.compile(
    r"(?m)(?:^[ \t]*-|\s-c|--channel|channels:.*[\[,])[ \t=]*(?:pytorch|soumith)(?![\w=<>~.])|pytorch::"
)


class UnavailablePackages(FileRule):
    """Report a requirement that cannot be installed beside the target, and drop one that Python has absorbed.

    Some packages were built for one torch or CUDA and never again, and conda's `pytorch` channel has closed. Raising a
    pin does not help with those.
    """

    name = "unavailable-packages"
    files = f"{MANIFESTS}|{SCRIPTS}"
    example_files = ("setup.py", "requirements.txt")
    before = "setup(install_requires=['sklearn', 'enum34', 'tqdm'])"
    after = "setup(install_requires=['scikit-learn', 'tqdm'])"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        for path, text in texts.items():
            pins = readable_pins(path, text)
            wanted = [pin for pin in pins if pin.applies]
            yield from filter(None, (_unavailable(path, pin, text, port) for pin in wanted))
            yield from _conda(path, text, [pin for pin in wanted if pin.conda], port)
            if (torch := [pin for pin in pins if pin.package == "torch"]) and not any(pin.applies for pin in torch):
                message = f"No line asks for torch on Python {show_version(CURRENT_PYTHON)} or later. Add one."
                yield Remark("todo", message, path, torch[0].start)


def _unavailable(path: str, pin: Pin, text: str, port: PortedCode) -> Remark | None:
    if pin.held_by == "address":
        return None
    if (name := _REFUSED_BY_PIP.get(canonicalize_name(pin.name))) and pin.layout != "value" and not pin.held_by:
        return Remark(
            "fixed", f"pip refuses `{pin.name}`. It is {name}.", path, pin.start, respecified(pin, text, "", name)
        )
    if pin.name.lower() == "pytorch" and not pin.conda and not re.search(r"(?m)^python\s*=|conda create", text):
        return Remark("todo", "pip refuses `pytorch`. Unless this file is for conda, write `torch`.", path, pin.start)
    advice = advice_on(pin.package)
    if not advice or advice.action == "raise" or (advice.oldest and pin.meets(f">={advice.oldest}")):
        return None
    if pin.package in port.lost_packages or pin.package in companions_of(port.target):
        return None
    if advice.action == "drop" and not port.moved:
        return None
    if pin.package == "torchtext" and not pin.meets(f">{LAST_PURE_TEXT}"):
        return None
    splice = dropped(pin, text) if advice.action == "drop" else None
    return Remark(
        "fixed" if splice else "todo", f"{pin.shown}: {advice.why}", path, pin.start, [splice] if splice else ()
    )


def _conda(path: str, text: str, pins: Sequence[Pin], port: PortedCode) -> Iterator[Remark]:
    torch = next((pin for pin in pins if pin.package == "torch"), None)
    channels = re.sub(r"(?ms)^dependencies:.*?(?=^\w|\Z)", lambda it: it[0].replace("- ", "  "), text)
    closed = any(not is_comment(text, found.end()) for found in _OWN_CHANNEL.finditer(channels))
    if torch and closed and port.target > LAST_ON_OWN_CHANNEL:
        last = show_version(LAST_ON_OWN_CHANNEL)
        message = f"conda's pytorch channel ends at torch {last}. Install torch with pip, or from conda-forge."
        yield Remark("todo", message, path, torch.start)
    tagged = ((pin, re.search(r"[= ](?:np\d+)?(?:py|cp)(\d)\.?(\d+)", text[pin.start : pin.end])) for pin in pins)
    old = [pin for pin, tag in tagged if tag and (int(tag[1]), int(tag[2])) < pythons_for(port.target)[0]]
    if old := [pin for pin in old if pin.package not in companions_of(port.target)]:
        message = "This file names builds for an old Python. Keep the packages that the code needs, and export it anew."
        yield Remark("todo", message, path, old[0].start)
