"""What each `torch.save` of the project writes, and where."""

import posixpath
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from fixers.analysis import values as v
from fixers.context import Context
from fixers.rules.ops.provenance import history, operation_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

MODULE, OBJECT, NUMPY, UNSURE = "a whole module", "a Python object", "a NumPy value", "a value of unknown type"
_PLAIN = ("torch.device", "torch.dtype", "torch.Size", "torch.float", "torch.long", "torch.double", "torch.int")
_MAX_DEPTH = 6


class Save(NamedTuple):
    where: str
    place: Hashable
    keys: frozenset[str] | None
    """Those of the dict that it saves; empty if it is no dict, None if they may be any."""
    holds: frozenset[str]
    """What the safe loader refuses in it."""
    is_object: bool


def all_saves(context: Context) -> list[Save]:
    project, found = context.facts.project, []
    for number, summary in enumerate(project.summaries):
        for call in project.module(number).find(n.Call) if "save" in summary.mentioned else ():
            if context.name(call.func) == "torch.save" and (payload := call.arg(0, "obj")):
                value = context.value(payload)
                where, place = f"{summary.path}:{call.line}", place_of(call.arg(1, "f"), context)
                is_object = value.unknown or any(type(atom) in (v.Instance, v.Object) for atom in value.atoms)
                found.append(Save(where, place, _keys(value, context), frozenset(_refused(value, context)), is_object))
    return found


def place_of(file: Node | None, context: Context) -> Hashable:
    """A file's name as a string, something else that identifies it, or None."""
    if file is None:
        return None
    if isinstance(const := context.value(file).const, str):
        return posixpath.basename(const)
    match context.facts.origins(file):
        case [n.Call() as call] if (name := operation_of(call, context)) in ("open", "join") and call.args:
            return place_of(call.args[0 if name == "open" else -1], context)
        case [n.Call() as call] if operation_of(call, context) == "BytesIO" and not call.arguments:
            return call.site
    return ("option", file.label) if isinstance(file, n.Attribute) and file.label != "name" else None


def _keys(value: v.Value, context: Context) -> frozenset[str] | None:
    dicts = [atom for atom in value.of(v.Container) if atom.kind == "dict"]
    if value.unknown or any(context.facts.cell(each.key, "loose") for each in dicts):
        return None
    return frozenset(ref.name for each in dicts for ref in context.facts.cell(each.key, "names").of(v.Ref))


def _refused(value: v.Value, context: Context, depth: int = 0) -> Iterator[str]:
    for atom in value.atoms if depth < _MAX_DEPTH else ():
        if type(atom) is v.Unknown:
            yield from [] if _known_safe(value, context) else [UNSURE]
        elif reason := _reason(atom, context):
            yield reason
        for part in _contents(atom, context):
            yield from _refused(part, context, depth + 1)


def _reason(atom: Any, context: Context) -> str | None:
    kind = type(atom)
    if kind is v.Array or (kind is v.Scalar and atom.numpy):
        return NUMPY
    if kind in (v.Instance, v.Object, v.Ref, v.Class, v.Function):
        if getattr(atom, "name", "").startswith(_PLAIN):
            return None
        modules = any(name.startswith(("torch.nn.", "torchvision.models.")) for name in context.facts.classes(atom))
        return MODULE if modules else OBJECT
    if kind is v.Container and isinstance(atom.key, tuple) and isinstance(atom.key[0], int):
        maker = operation_of(context.facts.project.node(atom.key[0]), context)
        return OBJECT if maker in ("defaultdict", "deque", "frozenset") else None
    return OBJECT if kind is v.Stream and atom.kind == "range" else None


def _contents(atom: Any, context: Context) -> list[v.Value]:
    if type(atom) is not v.Container:
        return list(v.parts_of(atom))
    cell = context.facts.cell
    if atom.kind != "dict":
        return [cell(atom.key, "element")]
    named = [cell(atom.key, f"[{ref.name}") for ref in cell(atom.key, "names").of(v.Ref)]
    return [*named, cell(atom.key, "loose"), cell(atom.key, "key").where(lambda key: type(key) is not v.Unknown)]


def _known_safe(value: v.Value, context: Context) -> bool:
    """Whether what is unknown in it is a state dict, or came out of an earlier checkpoint."""
    sources = context.facts.makers(value)
    unknown = [source for source in sources if context.value(source).unknown]
    steps = (step for source in unknown for step in history(source, context, lambda step: type(step) is n.Subscript))
    made = {operation_of(step, context) for step in steps if type(step) is not n.Subscript}
    return bool(made) and made <= {"state_dict", "load", "get_rng_state"}
