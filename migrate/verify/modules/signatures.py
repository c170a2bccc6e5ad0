"""Fit a recipe that was found on the original to the parameters that the class has in the port."""

import contextlib
import re
from typing import Any

from fixers.syntax import nodes as n
from migrate.verify.modules.constants import Constants, NotConstant
from migrate.verify.modules.project import ModuleIndex, Target, last_name

Recipe = dict[str, Any]


class Unfit(Exception):
    """The message says why the two classes cannot be given the same arguments."""


def fit(recipe: Recipe, ours: Target, original: ModuleIndex, theirs: Target, port: ModuleIndex) -> Recipe:
    if ours.kind != theirs.kind:
        raise Unfit(f"the port has made it a {theirs.kind}")
    for name in re.findall(r"'module\.(\w+)\(", repr(recipe["call"])):
        if _parameter_count(original, ours, name) != _parameter_count(port, theirs, name):
            raise Unfit(f"its {name} is missing in the port, or has other parameters")
    before, after = (
        {name: _method(project, target, name) for name in ("__init__", "forward")}
        for project, target in ((original, ours), (port, theirs))
    )
    if theirs.kind == "function" and _is_static(after["forward"]) and not _is_static(before["forward"]):
        return _for_static(recipe, before, _parameters(after["forward"]), Constants(original, python2=False))
    return recipe | {
        part: _renamed(recipe[part], _parameters(before[name]), _parameters(after[name]), name)
        for part, name in (("init", "__init__"), ("call", "forward"))
    }


def _method(project: ModuleIndex, target: Target, name: str) -> n.FunctionDef | None:
    return next((node.methods[name] for node in project.lineage(target.node) if name in node.methods), None)


def _parameter_count(project: ModuleIndex, target: Target, name: str) -> int | None:
    method = _method(project, target, name)
    return len(_required(_parameters(method))) if method else None


def _decorators(method: n.FunctionDef | None) -> set[str]:
    return {last_name(part) for node in method.decorators for part in node.walk()} if method else set()


def _is_static(method: n.FunctionDef | None) -> bool:
    return bool(_decorators(method) & {"staticmethod", "classmethod"})


def _parameters(method: n.FunctionDef | None) -> list[n.Parameter]:
    """Without `self` or `ctx`."""
    return list(method.parameters.items[1 + ("classmethod" in _decorators(method)) :]) if method else []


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


def _for_static(
    recipe: Recipe, before: dict[str, n.FunctionDef | None], after: list[n.Parameter], constants: Constants
) -> Recipe:
    """`Function(a)(x)` has become `Function.apply(x, a)`, in some order: the names must tell which."""
    init, given = list(recipe["init"]), {name for name, _ in recipe["init"] + recipe["call"]}
    for parameter in _parameters(before["__init__"]):
        if parameter.name not in given and parameter.default:
            with contextlib.suppress(NotConstant):
                init.append((parameter.name, repr(constants.value(parameter.default))))
    known = [name for name, _ in init + recipe["call"]]
    wanted = ["*" if parameter.label == "*" else parameter.name for parameter in after]
    spare, unnamed = [name for name in known if name not in wanted], [name for name in wanted if name not in known]
    if len(spare) == len(unnamed) and (len(spare) == 1 or not init):
        wanted = [dict(zip(unnamed, spare)).get(name, name) for name in wanted]
    order = wanted[: max((wanted.index(name) + 1 for name in known if name in wanted), default=0)]
    if not given <= set(order) <= set(known) or len(order) < len(_required(after)) or len(set(known)) < len(known):
        raise Unfit("the parameters of its static forward cannot be matched with the original's")
    return recipe | {"init": init, "order": order}
