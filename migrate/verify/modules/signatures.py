"""Fit a recipe that was found on the original to the parameters that the class has in the port."""

import re
from typing import Any

from fixers.syntax import nodes as n
from migrate.verify.modules.orders import source_path
from migrate.verify.modules.project import ModuleIndex, Target, decorators_of

Recipe = dict[str, Any]


class Unfit(Exception):
    """The message says why the two classes cannot be given the same arguments."""


def fit(recipe: Recipe, ours: Target, original: ModuleIndex, theirs: Target, port: ModuleIndex) -> Recipe:
    if ours.kind != theirs.kind:
        raise Unfit(f"the port has made it a {theirs.kind}")
    for name in re.findall(r"'module\.(\w+)\(", repr(recipe["call"])):
        if _parameter_count(original, ours, name) != _parameter_count(port, theirs, name):
            raise Unfit(f"its {name} is missing in the port, or has other parameters")
    for name, path in recipe.get("own", []):
        _check_own(name, source_path(path), original, port)
    if theirs.kind == "function" and _is_static(port, theirs) and not _is_static(original, ours):
        return _for_static(recipe, port.parameters(theirs.node, "forward"))
    return recipe | {
        part: _renamed(recipe[part], original.parameters(ours.node, name), port.parameters(theirs.node, name), name)
        for part, name in (("init", "__init__"), ("call", "forward"))
    }


def _check_own(name: str, path: str, original: ModuleIndex, port: ModuleIndex) -> None:
    """A class or function of the project's that is among the arguments."""
    ours, theirs = (
        next((node for node in project.definitions.get(name, []) if node.file.path == path), None)
        for project in (original, port)
    )
    if not ours or type(ours) is not type(theirs):
        raise Unfit(f"it takes {name}, which the port does not have in {path}")
    if isinstance(ours, n.ClassDef) and isinstance(theirs, n.ClassDef):
        before, after = original.parameters(ours, "__init__"), port.parameters(theirs, "__init__")
        if not _required(after) <= _required(before) or {it.name for it in before} - {it.name for it in after}:
            raise Unfit(f"it takes a {name}, which has other parameters in the port")


def _parameter_count(project: ModuleIndex, target: Target, name: str) -> int | None:
    return len(_required(project.parameters(target.node, name))) if project.method(target.node, name) else None


def _is_static(project: ModuleIndex, target: Target) -> bool:
    return bool(decorators_of(project.method(target.node, "forward")) & {"staticmethod", "classmethod"})


def _renamed(arguments: list[Any], before: list[n.Parameter], after: list[n.Parameter], method: str) -> list[Any]:
    old, new = ([parameter.name for parameter in side] for side in (before, after))
    renames = {a: b for a, b in zip(old, new) if a not in new and b not in old} if len(old) == len(new) else {}
    given = {renames.get(name, name) for name, _ in arguments}
    open_ended = any(parameter.label in ("*", "**") for parameter in after)
    dropped = set() if open_ended else (given & set(old)) - set(new)
    if missing := dropped | (_required(after) - given):
        raise Unfit(f"its {method} has other parameters in the port ({', '.join(sorted(missing))})")
    return [(renames.get(name, name), code) for name, code in arguments]


def _required(parameters: list[n.Parameter]) -> set[str]:
    return {each.name for each in parameters if not each.default and each.label not in ("*", "**")}


def _for_static(recipe: Recipe, after: list[n.Parameter]) -> Recipe:
    """`Function(a)(x)` has become `Function.apply(x, a)`, in some order: the names must tell which."""
    init, given = [*recipe["init"], *recipe.get("defaults", [])], {name for name, _ in recipe["init"] + recipe["call"]}
    known = [name for name, _ in init + recipe["call"]]
    wanted = ["*" if parameter.label == "*" else parameter.name for parameter in after]
    spare, unnamed = [name for name in known if name not in wanted], [name for name in wanted if name not in known]
    if len(spare) == len(unnamed) and (len(spare) == 1 or not init):
        wanted = [dict(zip(unnamed, spare)).get(name, name) for name in wanted]
    order = wanted[: max((wanted.index(name) + 1 for name in known if name in wanted), default=0)]
    if not given <= set(order) <= set(known) or len(order) < len(_required(after)) or len(set(known)) < len(known):
        raise Unfit("the parameters of its static forward cannot be matched with the original's")
    return recipe | {"init": init, "order": order}
