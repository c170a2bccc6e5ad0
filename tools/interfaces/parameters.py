"""What became of the parameters that a callable has lost."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import product

from tools.interfaces import Thing
from tools.interfaces.live import NOT_LITERAL

_PLAIN_DEFAULTS = ("None", "True", "False", "0", "1")


def written(thing: Thing) -> str | None:
    """A signature in the form that `fixers.releases.interfaces` reads."""
    if thing.get("params") is None:
        return None
    return "\t".join(
        f"{kind} {name}" + f" {default}" * (default is not None) for name, kind, default in thing["params"]
    )


def names(thing: Thing) -> list[str]:
    return [name for name, kind, _ in thing.get("params") or () if "*" not in kind]


def is_open(thing: Thing) -> bool:
    return any(kind == "**" for _, kind, _ in thing.get("params") or ())


def renames(olds: Sequence[Thing], today: Thing) -> dict[str, dict[str, str]]:
    """The new name of each lost parameter that has one, under `renamed` if that is proven and else under `likely`."""
    found: dict[str, dict[str, set[str]]] = {"renamed": defaultdict(set), "likely": defaultdict(set)}
    for old in (old for old in olds if set(names(old)) - set(names(today))):
        for before, after in product(set(names(old)) - set(names(today)), set(names(today)) - set(names(old))):
            if grade := _grade(old, before, today, after):
                found[grade][before].add(after)
    proven, likely = ({old: min(new) for old, new in sorted(it.items()) if len(new) == 1} for it in found.values())
    return {"renamed": proven, "likely": {old: new for old, new in likely.items() if old not in proven}}


def _grade(old: Thing, before: str, today: Thing, after: str) -> str | None:
    """Proof is the same default, with the same description or with the same place and most of the name and words."""
    was, now = names(old), names(today)
    i, j, likeness = was.index(before), now.index(after), _likeness(old, before, today, after)
    default, new_default = _defaults(old)[before], _defaults(today)[after]
    in_place = (
        (i == j and (len(was) == len(now) or was[:i] == now[:j]))
        or (i > 0 and j > 0 and was[i - 1] == now[j - 1])
        or (was[i + 1 : i + 2] == now[j + 1 : j + 2] != [])
    )
    if default != new_default:
        return "renamed" if new_default == "None" and in_place and likeness > 0.8 else None
    if before.lower().replace("_", "") == after.lower().replace("_", ""):
        return "renamed"
    alike, rivals = _alike(before, after), [it for it in now if it not in (after, *was) and _alike(before, it)]
    only_change = [after if name == before else name for name in was] == now[: len(was)]
    if not any(_likeness(old, before, today, rival) > 0.4 for rival in rivals):
        if likeness > (0.75 if in_place or alike else 0.85):
            return "renamed"
        if (
            in_place
            and likeness > 0.4
            and not rivals
            and (alike and default in _PLAIN_DEFAULTS or default is None and only_change)
        ):
            return "renamed"
    return "likely" if in_place and (alike or default not in (NOT_LITERAL, *_PLAIN_DEFAULTS)) else None


def _defaults(thing: Thing) -> dict[str, str | None]:
    return {name: default for name, _, default in thing["params"]}


def _likeness(old: Thing, before: str, today: Thing, after: str) -> float:
    said = old["says"].get(before, ""), today["says"].get(after, "")
    return SequenceMatcher(None, *said, autojunk=False).ratio() if min(map(len, said)) > 15 else 0


def _alike(one: str, other: str) -> bool:
    words, others = sorted((set(name.lower().split("_")) for name in (one, other)), key=len)
    return words <= others
