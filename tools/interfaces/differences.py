"""Reduce a package's snapshots to how each name has differed from today's. `fixers.releases.interfaces` reads it."""

import importlib.util
import json
import pkgutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tools.interfaces import Thing
from tools.interfaces.parameters import is_open, names, renames, written
from tools.interfaces.release import MAKERS, View, publicness

_PASSED_ON = 10
"""A keyword that so many constructors have is taken to reach one of them through any `**kwargs`."""

Row = dict[str, Any]
Past = dict[int, str]
"""The identity that a name stood for in each release that had it."""


class Differences:
    def __init__(self, olds: Sequence[View], today: View, source: View) -> None:
        """`source` is today's release as its files state it."""
        self.olds, self.today, self.source, self.now = olds, today, source, len(olds)
        self.classes: dict[str, Past] = defaultdict(dict)
        self.owners: dict[str, dict[str, Row]] = {}

    def record(self) -> dict[str, Any]:
        modules = self._modules()
        for path in modules:
            if self.today.modules.get(path, {}) is not None:
                self.owners[path] = dict(self._module_rows(path))
        for cls, past in list(self.classes.items()):
            self.owners[cls] = dict(self._class_rows(cls, past))
        below = self._below()
        kept = {owner: rows for owner, rows in self.owners.items() if rows or owner in below or owner in modules}
        numbers: dict[str, int] = {}
        for row in (row for rows in kept.values() for row in rows.values()):
            if row.get("is") not in kept:
                row.pop("is", None)

        def numbered(rows: dict[str, Row]) -> dict[str, int]:
            return {name: numbers.setdefault(json.dumps(rows[name]), len(numbers)) for name in sorted(rows)}

        owners, below = ({owner: numbered(each[owner]) for owner in sorted(each)} for each in (kept, below))
        return {"modules": modules, "owners": owners, "below": below, "rows": list(map(json.loads, numbers))}

    def _modules(self) -> dict[str, list[int]]:
        spans: dict[str, list[int]] = {}
        for index, view in enumerate((*self.olds, self.today)):
            for path in view.modules:
                spans.setdefault(path, [index, index])[1] = index
        unread = {path for path, members in self.today.modules.items() if members is None}
        inside = tuple(f"{path}." for path in unread if not self._has_read_children(path))
        return {path: span for path, span in sorted(spans.items()) if not path.startswith(inside)}

    def _has_read_children(self, path: str) -> bool:
        return path in self._read_parents

    @cached_property
    def _read_parents(self) -> set[str]:
        return {path.rpartition(".")[0] for path, members in self.today.modules.items() if members is not None}

    def _module_rows(self, path: str) -> Iterator[tuple[str, Row]]:
        pasts: dict[str, Past] = defaultdict(dict)
        for index, view in enumerate(self.olds):
            for name in view.thing(path).get("serves", ()):
                if name in pasts:
                    pasts[name][index] = f"{path}:{name}"
            for name, identity in (view.modules.get(path) or {}).items():
                pasts[name][index] = identity
        members = self.today.modules.get(path) or {}
        for name in sorted({*pasts, *members}):
            past, now, row = pasts[name], members.get(name), {}
            if now is None and f"{path}.{name}" in self.today.modules:
                now = f"{path}.{name}"
            if now is None and (moved := self._move(f"{path}.{name}", past)):
                row["moved"] = moved
            elif now is None and (namesakes := self._namesakes(name, past)):
                row["like"] = namesakes[0]
            identity = now or self.today.at(row.get("moved", ""))
            kind = self.today.thing(identity).get("kind")
            if kind == "class" and self.today.is_ours(identity or ""):
                for index, old in past.items():
                    if self.olds[index].thing(old).get("kind") == "class":
                        self.classes[identity].setdefault(index, old)
            if kind in ("class", "module"):
                row["is"] = identity
            gives = self._gives(self.source.at(f"{path}.{name}"), None) if now else {}
            yield name, self._span(past, now) | row | self._calls(past, identity) | gives

    def _span(self, past: Past, now: str | None) -> Row:
        return {"span": [min(past, default=self.now), self.now if now else max(past)]}

    def _move(self, dotted: str, past: Past) -> str | None:
        """Another name for the very same object in its last release, or one that came with its signature as it went."""
        last = max(past)
        view, identity, name = self.olds[last], past[last], dotted.rpartition(".")[2]
        if not view.is_ours(identity):
            return _outside(identity)
        if view.thing(identity).get("kind") == "module":
            return identity if identity in self.today.modules and identity != dotted else None
        same = [path for path in view.spellings.get(identity, ()) if self.today.at(path)]
        if not same and names(view.callable(identity)):
            after = (*self.olds, self.today)[last + 1]
            arrived = (path for path in self._namesakes(name, past) if not view.at(path))
            same = [it for it in arrived if names(after.callable(after.at(it))) == names(view.callable(identity))]
        if len({self.today.at(path) for path in same}) != 1:
            return None
        target = self.today.at(same[0]) or ""
        if not self.today.is_ours(target):
            return _outside(target)
        spellings = [path for path in self.today.spellings[target] if self._is_meant(path, target)] or same
        best = min(spellings, key=lambda path: (path.count("._"), not path.endswith(f".{name}"), publicness(path)))
        return best if best.count("._") <= dotted.count("._") else None

    def _is_meant(self, path: str, identity: str) -> bool:
        """A package hands names on by design. A plain module that imports one does so by accident."""
        module = path.rpartition(".")[0]
        return module in self._read_parents or identity.partition(":")[0] == module

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for identity, paths in self.today.spellings.items():
            if self.today.is_ours(identity) and self.today.thing(identity).get("kind") in ("class", "function"):
                for path in (path for path in paths if self._is_meant(path, identity)):
                    found[path.rpartition(".")[2]].append(path)
        return found

    def _namesakes(self, name: str, past: Past) -> list[str]:
        """Today's spellings of the one thing that has this name."""
        paths = sorted(self._by_name.get(name, ()), key=publicness)
        public = [path for path in paths if "._" not in path] or paths
        was = self.olds[max(past)].thing(past[max(past)]).get("kind")
        return public if len({self.today.at(path) for path in public}) == 1 and was in ("class", "function") else []

    def _calls(self, past: Past, identity: str | None) -> Row:
        today = self.today.callable(identity)
        if today.get("params") is None:
            return {}
        olds = {index: self.olds[index].callable(old) for index, old in past.items()}
        olds = {index: old for index, old in olds.items() if old.get("params") is not None}
        history: list[list[Any]] = []
        for index, thing in (*olds.items(), (self.now, today)):
            if not history or history[-1][1] != written(thing):
                history.append([index, written(thing)])
        row: Row = {"signatures": history} if len(history) > 1 else {}
        lost = {name for old in olds.values() for name in names(old)}.difference(names(today))
        if lost:
            row |= renames(list({written(old) + str(old["says"]): old for old in olds.values()}.values()), today)
            row["takes"] = sorted(name for name in lost if self._still_takes(name, identity or "", olds))
        if is_open(today) and not names(today) and today["says"]:
            said = {name: at + 1 for at, old in sorted(olds.items()) for name in old["says"] if name.islower()}
            row["undocumented"] = {name: at for name, at in said.items() if name not in today["says"]}
        return {key: value for key, value in row.items() if value}

    def _still_takes(self, name: str, identity: str, olds: dict[int, Thing]) -> bool:
        """Whether a keyword that the signature no longer names may work all the same."""
        today = self.today.callable(identity)
        if name in today.get("tolerates", ()):
            return True
        if not is_open(today):
            return False
        near = [*self.today.lineage(identity), *(self.today.modules.get(identity.partition(":")[0]) or {}).values()]
        makers = (self.today.thing(each) for each in near if self.today.thing(each).get("kind") == "class")
        was_open = any(is_open(old) for old in olds.values() if name in names(old))
        return (
            name in today["says"]
            or f"set_{name}" in self._words
            or any(name in self.today.thing(base).get("mentions", ()) for base in self.today.lineage(identity))
            or any(name in (*names(maker), *maker.get("tolerates", ())) for maker in makers)
            or (not was_open and name in self._words)
            or self._constructor_parameters[name] >= _PASSED_ON
        )

    @cached_property
    def _constructor_parameters(self) -> Counter[str]:
        return Counter(name for it in self.today.things.values() if it["kind"] == "class" for name in names(it))

    @cached_property
    def _mentioned(self) -> set[str]:
        """One object may set another's attributes, so any class's mention of a name counts."""
        return {word for thing in self.today.things.values() for word in thing.get("mentions", ())}

    @cached_property
    def _words(self) -> set[str]:
        """Every parameter and method of today's release."""
        things = self.today.things.values()
        return {word for thing in things for word in (*names(thing), *thing.get("members", ()))}

    def _class_rows(self, cls: str, past: Past) -> Iterator[tuple[str, Row]]:
        pasts: dict[str, Past] = defaultdict(dict)
        for index, old in sorted(past.items()):
            for name, identity in self.olds[index].members(old).items():
                pasts[name][index] = identity
        lineage = [self.today.thing(each) for each in self.today.lineage(cls)]
        members, own = self.today.members(cls, foreign=True), self.today.members(cls)
        stated = self.source.members(self.today.thing(cls).get("source", cls))
        dynamic = any(each.get("dynamic") for each in lineage)
        for name in sorted({*pasts, *own, *stated}.difference(MAKERS)):
            past_of_name, now = pasts[name], members.get(name) or stated.get(name)
            kinds = {self.olds[index].thing(old).get("kind") for index, old in past_of_name.items()}
            if now is None and kinds != {"function"} and (name in self._mentioned or dynamic):
                continue  # its instances may have it
            row = self._span(past_of_name, now)
            if now is None:
                moved = self._moved_member(past_of_name, members)
                yield name, row | {"method": "function" in kinds} | ({"moved": moved} if moved else {})
            elif name[0] != "_" or past_of_name:
                more = self._calls(past_of_name, now) | self._gives(stated.get(name), cls)
                more |= {"bound": True} if "signatures" in more and self.today.thing(now).get("bound") else {}
                if more or row["span"][0] > min(past, default=0) or cls in self._listed_whole:
                    yield name, row | more

    @cached_property
    def _listed_whole(self) -> set[str | None]:
        """The classes of which it matters that they have a member, and not only how it has changed."""
        return {
            self.today.at("torch.Tensor"),
            *(self._today_of(cls) for thing in self.source.things.values() for cls, _ in thing.get("gives", ())),
        }

    def _today_of(self, stated: str) -> str | None:
        found = map(self.today.at, self.source.spellings.get(stated, ()))
        return next((each for each in found if self.today.thing(each).get("kind") == "class"), None)

    def _moved_member(self, past: Past, members: dict[str, str]) -> str | None:
        view, identity = self.olds[max(past)], past[max(past)]
        if view.thing(identity).get("kind") != "function":
            return None
        siblings = view.thing(identity.rpartition(".")[0]).get("members", {})
        return next(
            (name for name, it in siblings.items() if it == identity and name[0] != "_" and name in members), None
        )

    def _gives(self, stated: str | None, owner: str | None) -> Row:
        """The classes that the annotation names: of a function's result, or of an attribute."""
        thing, found = self.source.thing(stated), []
        for cls, at in thing.get("gives", ()):
            today = owner if cls == "Self" else self._today_of(cls)
            if (
                self.today.thing(today).get("kind") == "class"
                and self.today.is_ours(today)
                and [today, at] not in found
            ):
                found.append([today, at])
        return {"gives" if thing.get("kind") == "function" else "holds": found} if found else {}

    def _below(self) -> dict[str, dict[str, Row]]:
        """For a class that annotations name, the methods that its subclasses have lost and that none has today."""
        rows = (row for rows in self.owners.values() for row in rows.values())
        declared = {cls for row in rows for key in ("gives", "holds") for cls, _ in row.get(key, ())}
        families = defaultdict(list)
        for cls in self.classes:
            for base in declared.intersection(self.today.lineage(cls)[1:]):
                families[base].append(cls)
        found = {}
        for base, family in families.items():
            if not any(self.today.thing(each).get("dynamic") for each in self.today.lineage(base)):
                present = {name for cls in family for name in self.today.members(cls, foreign=True)}
                lost = ((name, row) for cls in family for name, row in self.owners[cls].items() if row.get("method"))
                found[base] = {
                    name: row for name, row in lost if name not in present and name not in self.owners.get(base, ())
                }
        return {base: rows for base, rows in found.items() if rows}


def _outside(identity: str) -> str | None:
    """The dotted name of something that the package only handed on, if the standard library or NumPy has it here."""
    dotted = identity.replace(":", ".")
    top = dotted.partition(".")[0]
    if "._" in f".{dotted}" or top not in (*sys.stdlib_module_names, "numpy") or not importlib.util.find_spec(top):
        return None
    try:
        pkgutil.resolve_name(dotted)
    except (ImportError, AttributeError, ValueError):
        return None
    return dotted
