"""Choose the top-level statements that the classes need, so that importing a script does not start its training."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from migrate.verify.modules.project import ModuleIndex, last_name, lines_of

_TRAINING = frozenset({"backward", "step", "fit"})
_FILLING = re.compile(r"add_\w*(argument|group|option)\w*|set_defaults|append|extend|insert|update|add|setdefault|sort")
_SETTINGS = re.compile(r"sys\.path\.\w+|torch\.set_default_(dtype|tensor_type)")
_MAIN_GUARD = re.compile(r"""__name__\s*==\s*['"]__main__['"]|['"]__main__['"]\s*==\s*__name__""")


@dataclass(frozen=True)
class _Statement:
    node: Node
    binds: set[str]
    reads: set[str]


def loading_plans(project: ModuleIndex, named: Iterable[tuple[str, str]] = ()) -> dict[str, dict[str, Any]]:
    """By path: the spans of lines to `skip`, the `main` guards, and the lines of imports with what they import.

    `named` has the names and paths of definitions that are needed beside the targets.
    """
    training, wanted = _training_names(project), _wanted_elsewhere(project)
    for name, path in [*named, *((target.name, target.path) for target in project.targets)]:
        wanted[path].add(name)
    return {path: _plan(module, wanted[path], training) for path, module in project.modules.items()}


def _plan(module: n.Module, wanted: set[str], training: set[str]) -> dict[str, Any]:
    statements = list(_statements(module, set()))
    waiting = [statement for statement in statements if not _trains(statement.node, training)]
    kept: list[Node] = []
    while needed := [each for each in waiting if each.binds & wanted or _always_runs(each.node)]:
        for statement in needed:
            waiting.remove(statement)
            kept.append(statement.node)
            wanted |= statement.reads
    skipped = [statement.node for statement in statements if statement.node not in kept]
    # A block in which nothing runs goes whole, since even its condition may fail.
    skipped += [
        block
        for block in module.walk()
        if isinstance(block, n.If | n.With | n.Try)
        and not any(block.start < node.end and node.start < block.end for node in kept)
    ]
    return {
        "skip": sorted({(lines[0], lines[-1]) for lines in map(lines_of, skipped)}),
        "main": [node.line for node in module.statements if _is_main_guard(node)],
        "imports": [(node.line, name) for node in kept for name in _imported(node)],
    }


def _is_main_guard(node: Node) -> bool:
    return isinstance(node, n.If) and bool(_MAIN_GUARD.fullmatch(node.branches[0].test.text))


def _imported(node: Node) -> list[str]:
    if isinstance(node, n.Import):
        return [alias.label for alias in node.aliases]
    return [node.label] if isinstance(node, n.ImportFrom) else []


def _always_runs(node: Node) -> bool:
    if isinstance(node, n.ExprStatement):
        return isinstance(node.value, n.Call) and bool(_SETTINGS.fullmatch(node.value.func.text))
    if isinstance(node, n.ImportFrom) and node.aliases[0].label == "*":
        return True
    return any(name.partition(".")[0] in ("torch", "__future__") for name in _imported(node))


def _statements(block: Node, conditions: set[str]) -> Iterator[_Statement]:
    """The statements of a block and of the `if`, `try` and `with` blocks in it. A loop counts as one."""
    for node in block.children:
        if isinstance(node, n.If | n.Try):
            tests = [part.children[0] for part in node.children if isinstance(part, n.Branch | n.Handler)]
            inner = conditions.union(*map(_reads, tests))
            for part in node.children:
                yield from _statements(part.children[-1] if isinstance(part, n.Branch | n.Handler) else part, inner)
        elif isinstance(node, n.With):
            yield from _statements(node.body, conditions.union(*map(_reads, node.items)))
        else:
            yield _Statement(node, _binds(node), _reads(node) | conditions)


def _roots(target: Node) -> set[str]:
    """The names that an assignment to `target` binds or changes."""
    if isinstance(target, n.Tuple | n.List | n.Starred):
        return set().union(*map(_roots, target.children))
    while isinstance(target, n.Attribute | n.Subscript):
        target = target.value
    return {target.label} if isinstance(target, n.Name) else set()


def _binds(node: Node) -> set[str]:
    match node:
        case n.FunctionDef() | n.ClassDef():
            return {node.label}
        case n.Import() | n.ImportFrom():
            return {alias.bound for alias in node.aliases}
        case n.Assign():
            bound = set().union(*map(_roots, node.targets))
            # The arguments of a group belong to its parser.
            return bound | _binds(node.value) if isinstance(node.value, n.Call) else bound
        case n.AugAssign() | n.AnnAssign():
            return _roots(node.target)
        case n.Call():
            return _roots(node.func) if _FILLING.fullmatch(node.method or "") else set()
        case n.For():
            return _binds(node.body)
    return set().union(*map(_binds, node.children))


def _reads(node: Node) -> set[str]:
    """The global names that running the node, or anything that it defines, may read."""
    if isinstance(node, n.Name):
        return {node.label}
    names: set[str] = set().union(*map(_reads, node.children))
    match node:
        case n.FunctionDef():
            defaults = (_reads(parameter.default) for parameter in node.parameters.items)
            return (names - _locals(node)).union(*defaults)
        case n.For():
            return names - _roots(node.target)
        case n.Comprehension():
            return names.difference(*(_roots(clause.target) for clause in node.clauses)) | _reads(
                node.clauses[0].iterable
            )
    return names


def _locals(function: n.FunctionDef) -> set[str]:
    names = {parameter.name for parameter in function.parameters.items}
    declared = set()
    for node in function.body.walk():
        if isinstance(node, n.Assign):
            for target in node.targets:
                parts = target.children if isinstance(target, n.Tuple | n.List) else [target]
                names |= {part.label for part in parts if isinstance(part, n.Name)}
        elif isinstance(node, n.Keyword) and node.label == "global":
            declared |= _reads(node)
    return names - declared


def _called(node: Node) -> set[str]:
    return {last_name(call.func) for call in node.find(n.Call)}


def _trains(node: Node, training: set[str]) -> bool:
    return not isinstance(node, n.FunctionDef | n.ClassDef) and not _called(node).isdisjoint(training)


def _training_names(project: ModuleIndex) -> set[str]:
    """The functions and constructors that may lead to `backward` or `step`, by name."""
    callees: dict[str, set[str]] = defaultdict(set)
    for name, nodes in project.definitions.items():
        for node in nodes:
            body = node.methods.get("__init__") if isinstance(node, n.ClassDef) else node
            if body and name != "__init__":
                callees[name] |= _called(body)
    training = set(_TRAINING)
    while found := {name for name, called in callees.items() if called & training} - training:
        training |= found
    return training


def _wanted_elsewhere(project: ModuleIndex) -> dict[str, set[str]]:
    """By path, the names that other files may take from it."""
    taken: dict[str, set[str]] = defaultdict(set)
    whole: set[str] = set()
    mentioned: dict[str, set[str]] = defaultdict(set)
    for path, module in project.modules.items():
        for node in module.walk():
            if isinstance(node, n.ImportFrom):
                names = {alias.label for alias in node.aliases}
                source = node.label.rpartition(".")[2] or PurePosixPath(path).parent.name
                taken[source] |= names
                whole |= {source} if "*" in names else names
            elif isinstance(node, n.Import):
                whole.update(part for alias in node.aliases for part in alias.label.split("."))
            if isinstance(node, n.Name | n.Attribute | n.Alias):
                mentioned[node.label].add(path)
    wanted = {}
    for path in project.modules:
        file = PurePosixPath(path)
        stem = file.parent.name if file.stem == "__init__" else file.stem
        elsewhere = {name for name, paths in mentioned.items() if paths != {path}} if stem in whole else set()
        wanted[path] = taken[stem] | elsewhere
    return wanted
