"""What each release of torch was built for and came with."""

from datetime import date
from typing import NamedTuple

from fixers.releases.era import NEWEST_TORCH, OLDEST_TORCH, Version

_MINORS = {0: range(1, 5), 1: range(14), 2: range(NEWEST_TORCH[1] + 1)}
TORCH_RELEASES = [(major, minor) for major, minors in _MINORS.items() for minor in minors]
FIRST_ON_PYPI: Version = (1, 0)
NEWEST_PYTHON: Version = (3, 14)
LATER_PYTHON: Version = (3, 99)
"""Stands for any that is yet to come."""

_EARLY_VISION = {(1, 1): 3, (1, 2): 4}
_OLDEST_PYTHON = {(0, 0): 8, (2, 5): 9, (2, 9): 10}
"""By the first torch that needs it."""
_NEWEST_PYTHON = {(0, 0): 11, (2, 2): 12, (2, 6): 13}
_OLDEST_CUDA = {(0, 0): (11, 7), (2, 1): (11, 8), (2, 8): (12, 6)}
"""The oldest that it is built for, by the first such torch. Assumed."""
_CXX_STANDARD = {(0, 0): 17, (2, 12): 20}
_OLDEST_GPU = {(0, 0): 50, (2, 11): 75}
"""What the default CUDA compiles for. In both tables, today's value is measured and its first release assumed."""
_UBUNTU_PYTHON = {"14.04": (3, 4), "16.04": (3, 5), "18.04": (3, 6), "20.04": (3, 8)}
_LAST_AUDIO = (2, 11)
"""It loads beside every later torch."""
PYTHONS = [(2, 6), (2, 7), *((3, minor) for minor in range(20))]
LAST_ON_OWN_CHANNEL: Version = (2, 5)
"""The last torch on conda's `pytorch` channel."""
LAST_OLD_NUMPY: Version = (1, 26)
LAST_PURE_TEXT = "0.6"
"""The last torchtext without compiled parts, which installs and loads beside any torch."""
_FIRST_WHEELS = {("Darwin", "arm64"): (1, 10), ("Linux", "aarch64"): (1, 8)}
FIRST_BUILDING_DAY = date(2019, 3, 1)
"""Before it, no setuptools could build a package for today's installers."""
LAST_REPEATING_TEXT = "0.2.3"
"""The last torchtext whose iterators repeat by default, and whose fields take `tensor_type`."""


class Build(NamedTuple):
    """The last patch release, its torchvision, and the oldest and newest Python 3 that it has wheels for."""

    torch: str
    torchvision: str
    oldest_python: int
    newest_python: int


_BUILDS = {
    (0, 3): ("0.3.1", "0.2.0", 6, 6),
    (0, 4): ("0.4.1", "0.2.1", 6, 7),
    (1, 0): ("1.0.0", "0.2.1", 6, 7),
    (1, 1): ("1.1.0", "0.3.0", 6, 7),
    (1, 2): ("1.2.0", "0.4.0", 6, 7),
    (1, 3): ("1.3.1", "0.4.2", 6, 7),
    (1, 4): ("1.4.0", "0.5.0", 6, 8),
    (1, 5): ("1.5.1", "0.6.1", 6, 8),
    (1, 6): ("1.6.0", "0.7.0", 6, 8),
    (1, 7): ("1.7.1", "0.8.2", 6, 9),
    (1, 8): ("1.8.1", "0.9.1", 6, 9),
    (1, 9): ("1.9.1", "0.10.1", 6, 9),
    (1, 10): ("1.10.2", "0.11.3", 6, 9),
    (1, 11): ("1.11.0", "0.12.0", 7, 10),
    (1, 12): ("1.12.1", "0.13.1", 7, 10),
    (1, 13): ("1.13.1", "0.14.1", 7, 10),
}


def build_of(torch: Version) -> Build | None:
    """None if there was no such release."""
    if torch in _BUILDS:
        return Build(*_BUILDS[torch])
    if torch[0] != 2:
        return None
    newest = max(minor for since, minor in _NEWEST_PYTHON.items() if since <= torch)
    return Build(f"2.{torch[1]}.*", f"0.{vision_beside(torch)[1]}.*", pythons_for(torch)[0][1], newest)


def vision_beside(torch: Version) -> Version:
    major, minor = torch
    return 0, 2 if torch < (1, 1) else _EARLY_VISION.get(torch, minor + (1 if major == 1 else 15))


def companions_of(target: Version) -> dict[str, Version]:
    """torch, and the packages of which only one release loads beside it."""
    text = {"torchtext": vision_beside(target)} if target < (2, 4) else {}
    return {"torch": target, "torchvision": vision_beside(target), "torchaudio": min(target, _LAST_AUDIO), **text}


def numpy_beside(target: Version) -> dict[str, Version]:
    """Empty if today's NumPy will do."""
    return {"numpy": LAST_OLD_NUMPY} if target < (2, 3) else {}


def oldest_cuda(target: Version) -> Version:
    return max(cuda for since, cuda in _OLDEST_CUDA.items() if since <= target)


def cxx_standard(target: Version) -> int:
    return max(year for since, year in _CXX_STANDARD.items() if since <= target)


def oldest_gpu(target: Version) -> int:
    return max(gpu for since, gpu in _OLDEST_GPU.items() if since <= target)


def ubuntu_python(release: str) -> Version | None:
    """None for a release whose Python runs today's torch."""
    return _UBUNTU_PYTHON.get(release)


def pythons_for(target: Version) -> list[Version]:
    oldest = max(minor for since, minor in _OLDEST_PYTHON.items() if since <= target)
    return [(3, minor) for minor in range(oldest, NEWEST_PYTHON[1] + 1)]


def first_built_for(system: str, machine: str) -> Version:
    """The first torch with wheels for a platform, as the module `platform` names it."""
    return _FIRST_WHEELS.get((system, machine), OLDEST_TORCH)
