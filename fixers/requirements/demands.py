"""Which pins of one environment must move for the port to install, and why. No package index is asked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version as Number

from fixers.releases.builds import LAST_OLD_NUMPY, companions_of, numpy_beside, pythons_for
from fixers.releases.calendar import Release, show_release
from fixers.releases.era import CURRENT_PYTHON, NEWEST_TORCH, Version, show_version
from fixers.releases.installing import advice_on, requirements_of
from fixers.releases.interfaces import packages, read_release
from fixers.requirements.layout import in_style
from fixers.requirements.pins import Pin
from fixers.requirements.reading import readable_pins


class Demand(NamedTuple):
    spec: str
    reason: str


class Demands:
    def __init__(
        self, pins: Sequence[Pin], target: Version, series: Mapping[str, Release], edited: Mapping[str, Release]
    ):
        """`series` has each package's release that the port is for, and `edited` the oldest that its edits allow."""
        self._pins, self._series = [pin for pin in pins if pin.applies], series
        self._on: dict[str, list[Demand]] = defaultdict(list)
        reason = f"the port is for torch {show_version(target)}"
        self._on["python"].append(Demand(f">={show_version(pythons_for(target)[0])}", reason))
        for package, release in companions_of(target).items():
            spec = f">={show_release(release)}" if target == NEWEST_TORCH else f"=={show_release(release)}.*"
            self._on[package].append(Demand(spec, reason))
        for package, oldest in edited.items():
            self._on[package].append(Demand(f">={show_release(oldest)}", "the edits need a newer release"))
        for pin in self._pins:
            if (advice := advice_on(pin.package)) and advice.action == "raise" and advice.oldest:
                why = f"Python {show_version(CURRENT_PYTHON)} takes {advice.oldest} or later"
                self._on[pin.package].append(Demand(f">={advice.oldest}", why))
        moving = {"torch"} if any(pin.package == "torch" for pin in self._pins) else set()
        followed: set[str] = set()
        while moving := (moving | self.raised | self._new_numpy()) - followed:
            followed |= moving
            for package in sorted(moving):
                for other, demand in self._brought_by(package):
                    self._on[other].append(demand)

    def _new_numpy(self) -> set[str]:
        """Even where no pin names it, its new major release breaks what was compiled for the last."""
        last = show_release(LAST_OLD_NUMPY)
        return {"numpy"} if any(f"{last}.999" not in SpecifierSet(it.spec) for it in self._on["numpy"]) else set()

    def _brought_by(self, package: str) -> Iterator[tuple[str, Demand]]:
        """What is recorded holds for today's releases alone."""
        if package not in packages() or self._series.get(package) != read_release(packages()[package]["today"])[:2]:
            return
        name = f"{package} {show_release(self._series[package])}"
        for other, spec in requirements_of(package).items():
            yield other, Demand(spec, f"{name} needs {other}{spec}")
        for pin in self._pins if package == "numpy" else ():
            if (advice := advice_on(pin.package)) and advice.beside_numpy:
                yield pin.package, Demand(f">={advice.beside_numpy}", f"{name} takes {advice.beside_numpy} or later")

    @property
    def raised(self) -> set[str]:
        return {pin.package for pin in self._pins if self.unmet(pin)}

    def unmet(self, pin: Pin) -> Demand | None:
        return next((each for each in self._on.get(pin.package, ()) if not pin.meets(each.spec)), None)

    def lowest(self, package: str) -> str:
        """The narrowest spec that the demands on a package add up to."""
        clauses = [clause for demand in self._on[package] for clause in SpecifierSet(demand.spec)]
        lower = [each for each in clauses if each.operator in (">=", ">", "==", "~=")]
        upper = [each for each in clauses if each.operator in ("<", "<=") and package != "python"]
        ends = [
            pick(side, key=lambda it: Number(it.version.rstrip(".*")))
            for pick, side in ((max, lower), (min, upper))
            if side
        ]
        return ",".join(map(str, ends or clauses))

    def new_spec(self, pin: Pin) -> str:
        """A recorded package goes to the release that the port was checked against."""
        if pin.package not in self._series:
            return self.lowest(pin.package)
        return in_style(pin, show_release(self._series[pin.package]))


def series_for(target: Version, installed: Mapping[str, Release]) -> dict[str, Release]:
    """The release of each recorded package that the port is written for."""
    today = {package: read_release(row["today"]) for package, row in packages().items()}
    chosen = {**today, "python": CURRENT_PYTHON, **numpy_beside(target), **installed, **companions_of(target)}
    return {package: release[:2] for package, release in chosen.items()}


def holds_back(texts: Mapping[str, str], target: Version) -> bool:
    """Whether one of these files pins an older torch."""
    pins = (pin for path, text in texts.items() for pin in readable_pins(path, text) if pin.package == "torch")
    return any(pin.applies and not pin.meets(f">={show_version(target)}") for pin in pins)
