"""What each `torch.save` of the project writes, and where."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fixers.analysis import values as v
from fixers.context import Context
from fixers.queries.control_flow import binding
from fixers.queries.origins import history, operation_of
from fixers.queries.saved_files.places import Place, places_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

MODULE, OBJECT, NUMPY, UNSURE = "a whole module", "a Python object", "a NumPy value", "a value of unknown type"
_PLAIN = ("torch.device", "torch.dtype", "torch.Size", "torch.float", "torch.long", "torch.double", "torch.int")
_MAX_DEPTH = 6


class Save(NamedTuple):
    where: str
    places: list[Place]
    holds: frozenset[str]
    """What the safe loader refuses in it."""
    entries: Mapping[str, frozenset[str]]
    """The same for each known key, if it saves a dict."""


def all_saves(context: Context) -> list[Save]:
    project, found = context.facts.project, []
    for number, summary in enumerate(project.summaries):
        for call in project.module(number).find(n.Call) if "save" in summary.mentioned else ():
            if context.name(call.func) == "torch.save":
                for payload, file in _written(call, context):
                    places = places_of(file, context) if file else []
                    found.append(_save(f"{summary.path}:{call.line}", context.value(payload), places, context))
    return found


def _written(call: n.Call, context: Context) -> list[tuple[Node, Node | None]]:
    """What is saved, and where. A helper that only passes both on counts once for each of its callers."""
    payload, file = call.arg(0, "obj"), call.arg(1, "f")
    helper = call.enclosing(n.FunctionDef)
    callers = [it for it in context.facts.callers(helper) if isinstance(it, n.Call)] if helper else []
    if not helper or not callers:
        return [(payload, file)] if payload else []
    parameters = helper.parameters.items[isinstance(helper.parent and helper.parent.parent, n.ClassDef) :]

    def given(node: Node | None, caller: n.Call, place: int) -> Node | None:
        forwarded = node is None and call.arguments and call.arguments[0].label == "*"
        name = call.arguments[0].value if forwarded else node
        target = binding(name) if isinstance(name, n.Name) else None
        for position, parameter in enumerate(parameters):
            if parameter.target is target and forwarded:
                return caller.arg(position + place, ("obj", "f")[place])
            if parameter.target is target and not caller.starred and not helper.decorators:
                return caller.arg(position, parameter.name) or parameter.default or node
        return node

    pairs = dict.fromkeys((given(payload, it, 0), given(file, it, 1)) for it in callers)
    return [(what, where) for what, where in pairs if what]


def _save(where: str, value: v.Value, places: list[Place], context: Context) -> Save:
    cell, dicts = context.facts.cell, [atom for atom in value.of(v.Container) if atom.kind == "dict"]
    keys = {ref.name for each in dicts for ref in cell(each.key, "names").of(v.Ref)}
    entries = {key: v.join_all(cell(each.key, f"[{key}") for each in dicts) for key in keys}
    return Save(
        where,
        places,
        frozenset(_refused(value, context)),
        {key: frozenset(_refused(entry, context, 1)) for key, entry in entries.items()},
    )


def _refused(value: v.Value, context: Context, depth: int = 0) -> Iterator[str]:
    for atom in value.atoms:
        if type(atom) is v.Unknown or depth == _MAX_DEPTH:
            yield from [] if depth < _MAX_DEPTH and _known_safe(value, context, part=depth > 0) else [UNSURE]
            continue
        if reason := _reason(atom, context):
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
        if kind is v.Ref or kind is v.Object and atom.name.endswith(("Tensor", "Parameter")):
            return UNSURE  # a name from another package may stand for a number as well as for a class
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


def _known_safe(value: v.Value, context: Context, part: bool) -> bool:
    """Whether what is unknown in it is a state dict, or is a `part` that came out of an earlier checkpoint."""
    sources = context.facts.makers(value)
    unknown = [source for source in sources if context.value(source).unknown]
    steps = (step for source in unknown for step in history(source, context, lambda step: type(step) is n.Subscript))
    made = {operation_of(step, context) for step in steps if type(step) is not n.Subscript}
    return bool(made) and made <= {"state_dict", "get_rng_state", *["load"] * part}
