"""What the source says about the arguments of a class: its call sites, and how it uses each parameter.

A hint is a spec in the sense of probe/modules/specs.py.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from migrate.verify.modules.constants import Constants, NotConstant
from migrate.verify.modules.project import ModuleIndex, Target, last_name, nearness

Spec = tuple[Any, ...]

MAX_SITES = 3
MAX_LITERAL = 600
UNKNOWN_SIZE = 3

_FLOATS = {"randn", "rand", "zeros", "ones", "empty", "Tensor", "FloatTensor"}
_SAME_TENSOR = {"cuda", "cpu", "to", "float", "contiguous", "detach", "clone", "requires_grad_", "type"}


def hints_for(target: Target, project: ModuleIndex, constants: Constants) -> dict[str, Any]:
    """`init` and `call` list call sites as (positional, by keyword), with None for what is unknown."""
    lineage = project.lineage(target.node)
    built = [call for call in project.calls.get(target.name, []) if project.class_named(call.func) is target.node]
    called = [use for call in built for use in _calls_of_result(call)]
    called += [call for call in project.calls.get("apply", []) if call.receiver and call.receiver.text == target.name]
    hinter = _Hinter(constants)
    return {
        "init": hinter.sites(built, target),
        "call": hinter.sites(called, target),
        "uses": _uses(lineage, hinter),
        "globals": sorted(_global_variables(project.modules[target.path])),
        "options": {
            name: spec
            for name in {node.label for known in lineage for node in known.walk() if last_name(node)}
            for default in constants.option_defaults(name, target.node)[:1]
            if (spec := hinter.spec(default))
        },
    }


def depths(project: ModuleIndex) -> dict[str, int]:
    """By key, how deep inside other classes each is built. It is best tried there, where it gets its real inputs."""
    users = defaultdict(set)
    names = {target.name for target in project.targets}
    for target in project.targets:
        for node in target.node.walk():
            if last_name(node) in names and (used := project.class_named(node)) and used is not target.node:
                users[used].add(target.node)

    def depth(node: n.ClassDef, above: frozenset[n.ClassDef]) -> int:
        return max((depth(user, above | {node}) + 1 for user in users[node] - above if len(above) < 6), default=0)

    return {target.key: depth(target.node, frozenset()) for target in project.targets}


def _global_variables(module: n.Module) -> Iterator[str]:
    for node in module.walk():
        if isinstance(node, n.Assign) and not node.enclosing(n.FunctionDef, n.ClassDef):
            yield from (name.label for target in node.targets for name in target.find(n.Name))
        elif isinstance(node, n.Keyword) and node.label == "global":
            yield from (name.label for name in node.children)


def _calls_of_result(construction: n.Call) -> Iterator[n.Call]:
    """`model(x)` after `model = Net().cuda()`, and `Net()(x)`."""
    if isinstance(construction.parent, n.Call) and construction.parent.func is construction:
        yield construction.parent
    assignment = construction.enclosing(n.Assign)
    if assignment and assignment.value.start == construction.start:
        name = assignment.targets[0].text
        scope = construction.enclosing(n.ClassDef) if name.startswith("self.") else None
        for call in (scope or list(construction.ancestors())[-1]).find(n.Call):
            if call.func.text in (name, f"{name}.forward"):
                yield call


class _Hinter:
    def __init__(self, constants: Constants) -> None:
        self.constants = constants

    def sites(self, calls: list[n.Call], target: Target) -> list[Any]:
        found = []
        for call in sorted(calls, key=lambda call: nearness(call, target.node)[:2], reverse=True)[: 3 * MAX_SITES]:
            keywords = {each.label: self.spec(each.value) for each in call.arguments if each.label.isidentifier()}
            site = ([] if call.starred else [self.spec(arg) for arg in call.args], keywords)
            if site not in found:
                found.append(site)
        return sorted(found, key=lambda site: [*site[0], *site[1].values()].count(None))[:MAX_SITES]

    def spec(self, node: Node) -> Spec | None:
        with contextlib.suppress(NotConstant):
            code = repr(self.constants.value(node))
            return ("code", code) if len(code) < MAX_LITERAL else None
        return self._tensor(node, 0)

    def _tensor(self, node: Node, depth: int) -> Spec | None:
        if depth > 6:
            return None
        if isinstance(node, n.Name):
            return next(filter(None, (self._tensor(each, depth + 2) for each in self.constants.sources(node))), None)
        if not isinstance(node, n.Call):
            return None
        name = last_name(node.func)
        if name == "Variable" and node.args:
            return self._tensor(node.args[0], depth + 1)
        if node.receiver and name in _SAME_TENSOR:
            return self._tensor(node.receiver, depth + 1)
        if name not in {*_FLOATS, "LongTensor", "view", "reshape"} or not node.args:
            return None
        shape = self._shape(node.args, literal=name.endswith("Tensor"))
        return (("integers", shape, 2) if name == "LongTensor" else ("floats", shape)) if shape else None

    def _shape(self, args: list[Node], literal: bool) -> list[int]:
        """`literal` says that a single list is the data and not the sizes."""
        values = [self._known(arg) for arg in args]
        if len(args) == 1 and not isinstance(values[0], int):
            if not literal and isinstance(args[0], n.Tuple | n.List):
                return self._shape(list(args[0].children), literal=False)
            shape, data = [], values[0]
            while literal and isinstance(data, list) and data:
                shape.append(len(data))
                data = data[0]
            return shape
        return [value if isinstance(value, int) and value > 0 else UNKNOWN_SIZE for value in values]

    def _known(self, node: Node) -> Any:
        with contextlib.suppress(NotConstant):
            return self.constants.value(node)
        return None


def _uses(lineage: list[n.ClassDef], hinter: _Hinter) -> dict[str, dict[str, Any]]:
    """By the name of a parameter, or of the attribute of `self` that keeps it."""
    uses: dict[str, dict[str, Any]] = defaultdict(dict)
    for node in (node for known in lineage for node in known.walk()):
        if not (isinstance(node, n.Name) or isinstance(node, n.Attribute) and node.value.text == "self"):
            continue
        match parent := node.parent:
            case n.Attribute():
                uses[node.label].setdefault("attributes", []).append(parent.label)
            case n.Call() if parent.func is node:
                uses[node.label]["called"] = True
            case n.Subscript() if parent.value is node:
                uses[node.label]["indexed"] = True
            case n.For() | n.ForClause() if parent.iterable is node:
                uses[node.label]["indexed"] = True
            case n.Assign(targets=[n.Tuple() as names]):
                uses[node.label]["unpacked"] = len(names.children)
            case n.Compare() if parent.left is node:
                words = [hinter.spec(word) for word in parent.right.find(n.String)]
                uses[node.label].setdefault("words", []).extend(filter(None, words))
    return uses
