"""Take a snapshot from source and stubs, without running them. griffe reads each file, and we link the names."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import griffe

from tools.interfaces import Snapshot, Thing
from tools.interfaces.live import NOT_LITERAL, described

_KINDS = dict(zip(griffe.ParameterKind, ("/", ".", "*", "k", "**"), strict=True))
_QUOTED = re.compile(r"""["'](\w+)["']""")


def snapshot(files: Iterable[tuple[str, bytes | None]]) -> Snapshot:
    """`files` are paths inside a wheel, each with its text if it is to be read."""
    things: Snapshot = {}
    for path, text in sorted(files, key=lambda file: file[0]):
        name = path.partition(".")[0].replace("/", ".").removesuffix(".__init__")
        for depth in range(name.count(".") + 1):
            things.setdefault(name.rsplit(".", depth)[0], {"kind": "module", "opaque": True})
        if text is not None:
            _read_file(name, path, text.decode("utf-8-sig", "replace"), things)
    _Linker(things).link()
    return things


def _read_file(name: str, path: str, text: str, things: Snapshot) -> None:
    parent = None
    for part in name.split(".")[:-1]:
        parent = griffe.Module(part, filepath=Path(part, "__init__.py"), parent=parent)
    try:
        module = griffe.visit(name.rpartition(".")[2], Path(path), text, parent=parent)
    except Exception:  # old syntax, or a template
        return
    things[name].pop("opaque", None)
    _read_members(module, f"{name}:", things[name], things)
    exported = [each for each in module.exports or () if isinstance(each, str)]
    if exported and len(exported) == len(module.exports or ()) and not re.search(r"__all__(\.| \+=)", text):
        things[name].setdefault("exports", exported)
    if "__getattr__" in module.members:  # it serves deprecated names, which it must spell out
        things[name]["serves"] = sorted(set(_QUOTED.findall(text)))


def _read_members(owner: griffe.Object, prefix: str, thing: Thing, things: Snapshot) -> None:
    members = thing.setdefault("members", {})
    stubs = {name: each[0] for name, each in getattr(owner, "overloads", {}).items() if each}
    for name, member in (stubs | dict(owner.members)).items():
        if name.endswith("*"):
            thing.setdefault("stars", []).append(member.target_path.removesuffix(".*"))
        elif member.is_alias:
            members.setdefault(name, f"={member.target_path}")
        elif name in ("__init__", "__new__") or not name.endswith("__"):
            members.setdefault(name, prefix + name)
            is_new = prefix + name not in things
            inner = things.setdefault(prefix + name, {})
            if member.is_class:
                bases = [f"={_path(base)}" for base in member.bases]
                inner |= {"kind": "class", "bases": bases, "says": _says(member)} if is_new else {}
                inner["dynamic"] = "__getattr__" in member.members
                _read_members(member, f"{prefix}{name}.", inner, things)
            elif member.is_function:
                if is_new:
                    inner |= {"kind": "function", "says": _says(member)}
                    inner["params"] = None if name in stubs and name not in owner.members else _params(member)
                inner["bound"] = owner.is_class and not member.labels & {"staticmethod", "classmethod"}
                returns = [each.returns for each in (member, *(member.overloads or ()))]
                inner["gives"] = inner.get("gives", []) + [each for it in returns for each in _classes(it, member)]
            else:
                if is_new and owner.is_module and isinstance(member.value, griffe.ExprName | griffe.ExprAttribute):
                    members[name] = f"={_path(member.value)}"
                inner.setdefault("kind", "value")
                inner["gives"] = inner.get("gives") or list(_classes(member.annotation, member))
                inner["instance"] = member.labels == {"instance-attribute"}
    if owner.is_class and "dataclass" in " ".join(str(each.value) for each in owner.decorators):
        fields = [each for each in owner.members.values() if not each.is_alias and each.is_attribute]
        fields = [each for each in fields if "property" not in each.labels]
        thing["fields"] = [[each.name, ".", _default(each.value)] for each in fields if each.annotation]


def _says(member: griffe.Object) -> dict[str, str]:
    return described(member.docstring.value) if member.docstring else {}


def _path(expression: object) -> str:
    return getattr(expression, "canonical_path", "")


def _default(expression: object) -> str | None:
    try:
        return None if expression is None else repr(ast.literal_eval(str(expression))).replace("Ellipsis", NOT_LITERAL)
    except (ValueError, SyntaxError, TypeError):
        return NOT_LITERAL


def _params(function: griffe.Function) -> list[list[str | None]]:
    params = [
        [each.name, kind, None if "*" in kind else _default(each.default)]
        for each in function.parameters
        for kind in [_KINDS[each.kind]]
    ]
    bound = function.parent.is_class and "staticmethod" not in function.labels
    return params[1:] if bound and params and params[0][1] != "*" else params


def _classes(annotation: object, member: griffe.Object, at: int | None = None) -> Iterator[list]:
    """The classes in a union, and in a tuple with their place."""
    if isinstance(annotation, griffe.ExprBinOp):
        yield from _classes(annotation.left, member, at)
        yield from _classes(annotation.right, member, at)
    elif isinstance(annotation, griffe.ExprSubscript):
        outer = annotation.canonical_name.lower()
        for place, each in enumerate(getattr(annotation.slice, "elements", [annotation.slice])):
            if outer in ("union", "optional") or outer == "tuple" and at is None:
                yield from _classes(each, member, place if outer == "tuple" else at)
    elif path := _path(annotation):
        yield ["Self" if path.endswith(("Self", "NDFrameT")) else f"={path}", at]


class _Linker:
    """Replaces each `=dotted.path` by the identity at which it ends."""

    def __init__(self, things: Snapshot) -> None:
        self.things = things

    def link(self) -> None:
        for thing in self.things.values():
            self.expand(thing)
        for thing in self.things.values():
            members = thing.get("members", {})
            members |= {name: self.end(target) for name, target in members.items()}
            thing |= {"bases": [self.end(base) for base in thing["bases"]]} if "bases" in thing else {}
            thing |= {"gives": [[self.end(cls), at] for cls, at in thing["gives"]]} if "gives" in thing else {}

    def expand(self, module: Thing) -> None:
        for path in module.pop("stars", ()):
            source = self.things.get(path, {})
            self.expand(source)
            public = [name for name in source.get("members", ()) if name[0] != "_"]
            for name in source.get("exports", public):
                module["members"].setdefault(name, f"={path}.{name}")

    def end(self, target: str, depth: int = 0) -> str:
        if not target.startswith("="):
            return target
        parent, _, name = target[1:].rpartition(".")
        if not parent:
            return name
        owner = parent if parent in self.things else self.end(f"={parent}", depth + 1)
        found = self.things.get(owner, {}).get("members", {}).get(name)
        if found and found != target and depth < 20:
            return self.end(found, depth + 1)
        if target[1:] in self.things:
            return target[1:]
        return f"{owner}:{name}" if owner in self.things and ":" not in owner else f"{parent}:{name}"
