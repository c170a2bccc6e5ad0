"""Questions about one release, put to its snapshot."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from tools.interfaces import Snapshot, Thing

MAKERS = ("__new__", "__init__")


def publicness(path: str) -> tuple[int, int, int, str]:
    """The lowest is the spelling to prefer."""
    return path.count("._"), path.count("."), len(path), path


class View:
    def __init__(self, things: Snapshot, tops: tuple[str, ...]) -> None:
        self.things, self.tops = things, tops
        self._lineages: dict[str, list[str]] = {}

    def thing(self, identity: str | None) -> Thing:
        return self.things.get(identity or "", {})

    def is_ours(self, identity: str) -> bool:
        top = identity.partition(":")[0].partition(".")[0]
        return top in self.tops or top.lstrip("_") in self.tops

    @cached_property
    def modules(self) -> dict[str, dict[str, str] | None]:
        """Each one's members, or None if it was not read."""
        return {
            path: None if thing.get("opaque") else {name: f"{path}:{name}" for name in thing.get("exports", ())} | own
            for path, thing in self.things.items()
            if thing["kind"] == "module"
            for own in [thing.get("members", {})]
        }

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The dotted names of each identity, the most public first."""
        found = defaultdict(list)
        for path, members in self.modules.items():
            for name, identity in (members or {}).items():
                found[identity].append(f"{path}.{name}")
        return {identity: sorted(paths, key=publicness) for identity, paths in found.items()}

    def at(self, dotted: str) -> str | None:
        module, _, name = dotted.rpartition(".")
        return (self.modules.get(module) or {}).get(name)

    def lineage(self, cls: str) -> list[str]:
        """The class and then its bases, with a shared base after all that derive from it."""
        if cls not in self._lineages:
            self._lineages[cls] = [cls]
            every = [cls, *(each for base in self.thing(cls).get("bases", ()) for each in self.lineage(base))]
            self._lineages[cls] = list(dict.fromkeys(reversed(every)))[::-1]
        return self._lineages[cls]

    def members(self, cls: str, foreign: bool = False) -> dict[str, str]:
        """Of a class, with those that it inherits within the package."""
        bases = (base for base in reversed(self.lineage(cls)) if foreign or self.is_ours(base))
        return {name: it for base in bases for name, it in self.thing(base).get("members", {}).items()}

    def callable(self, identity: str | None) -> Thing:
        """What a call of it runs. A class that was read from source has no parameters of its own."""
        thing = self.thing(identity)
        if (
            thing.get("kind") == "class"
            and "kwargs" in thing.get("tolerates", ())
            and self._hides_kwargs(identity or "")
        ):
            return thing | {"params": [*thing["params"], ["kwargs", "**", None]]}
        if thing.get("kind") != "class" or "params" in thing:
            return thing
        maker = next(self._makers(identity or ""), {})
        return {"params": maker.get("params"), "says": maker.get("says", {}) | thing.get("says", {})}

    def _hides_kwargs(self, cls: str) -> bool:
        """A dataclass whose wrapped constructor hands further keywords to `__post_init__` does not show them."""
        params = self.thing(cls).get("params")
        passes = any("__post_init__" in self.thing(base).get("mentions", ()) for base in self.lineage(cls))
        return passes and params is not None and all(kind != "**" for _, kind, _ in params)

    def _makers(self, cls: str) -> Iterator[Thing]:
        for base in self.lineage(cls):
            thing = self.thing(base)
            if not thing and not base.endswith(("object", "ABC", "Generic")) and base:
                return
            own = [self.thing(thing.get("members", {}).get(name)) for name in MAKERS]
            yield from (each for each in own if any("*" not in it[1] for it in each.get("params") or ()))
            yield from filter(None, own[1:])
            if "fields" in thing:
                inherited = (self.thing(each).get("fields", ()) for each in reversed(self.lineage(base)))
                yield {"params": list({field[0]: field for fields in inherited for field in fields}.values())}


def merged(imported: Snapshot, read: Snapshot) -> Snapshot:
    """Today's release as it imports, and what only its source shows: annotations, and names for other platforms."""
    for path, thing in read.items():
        if thing["kind"] == "module" and imported.get(path, {"opaque": True}).get("opaque"):
            imported[path] = thing
        elif thing["kind"] == "module":
            members = imported[path].setdefault("members", {})
            for name, identity in thing.get("members", {}).items():
                if name not in members or members[name] not in imported and identity in imported:
                    members[name] = identity
                imported.setdefault(members[name], {"kind": "value"}).setdefault("source", identity)
    return imported
