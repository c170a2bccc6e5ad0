"""What the source says about the arguments of a class: its call sites, and how it uses each parameter."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from fixers.analysis.facts import Facts
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored
from migrate.verify.modules.describing import Describer, Site, Spec, nearest
from migrate.verify.modules.orders import script_path
from migrate.verify.modules.project import ModuleIndex, Target, last_name

MAX_SITES = 3
MAX_NAMESAKES = 2
MAX_CLASSES = 30


def hints_for(target: Target, project: ModuleIndex, facts: Facts) -> dict[str, Any]:
    """`init` and `call` list call sites. `own` describes the project's classes and functions that any hint names."""
    describer = Describer(project, facts)
    forward = project.method(target.node, "forward")
    hints: dict[str, Any] = {
        "init": _sites(describer, describer.constructions(target.node), target, "__init__"),
        "call": _sites(describer, facts.callers(forward) if forward else [], target, "forward"),
        "uses": _uses(target.node, describer),
        "globals": sorted(_global_variables(project.modules[target.path])),
        "options": {name: describer.spec(nearest(nodes, target.node)[0]) for name, nodes in describer.options.items()},
        "own": {},
    }
    while waiting := sorted(describer.own.keys() - hints["own"].keys()):
        for name in waiting:
            hints["own"][name] = _own(describer.own[name], describer)
    return hints


def _own(definition: Node, describer: Describer) -> dict[str, Any]:
    if not isinstance(definition, n.ClassDef):
        return {"path": script_path(definition.file.path)}
    parameters = (each for each in describer.project.parameters(definition, "__init__") if "*" not in each.label)
    return {
        "path": script_path(definition.file.path),
        "parameters": [(each.name, not each.default) for each in parameters],
        "uses": _uses(definition, describer),
    }


def _sites(describer: Describer, callers: list[Node], target: Target, method: str) -> list[Site]:
    """After them comes all that reaches each parameter, which also covers `**settings` and a subclass's call."""
    calls = [call for call in nearest(callers, target.node) if isinstance(call, n.Call)]
    found = [describer.site(call) for call in calls[: 3 * MAX_SITES]]
    found.sort(key=lambda site: [*site[0], *site[1].values()].count(None) if any(site) else MAX_SITES)
    found = [site for number, site in enumerate(found) if site not in found[:number]][:MAX_SITES]
    required = [each for each in describer.project.parameters(target.node, method) if not (each.label or each.default)]
    reaching = {each.name: spec for each in required if (spec := describer.spec(each.target))}
    return [*found, ([], dict(reaching))] if reaching else found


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


def _uses(definition: n.ClassDef, describer: Describer) -> dict[str, dict[str, Any]]:
    """By the name of a parameter, or of the attribute of `self` that keeps it."""
    uses: dict[str, dict[str, Any]] = defaultdict(dict)
    for node in (node for known in describer.project.lineage(definition) for node in known.walk()):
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
                words = [describer.spec(word) for word in parent.right.find(n.String)]
                uses[node.label].setdefault("words", []).extend(filter(None, words))
    for parameter in describer.project.parameters(definition, "__init__"):
        use = uses[parameter.name]
        if parameter.default:
            use["default"] = describer.spec(parameter.default)
        elif len(describer.own) < MAX_CLASSES and ("called" in use or "attributes" in use):
            use["objects"] = _fitting(parameter.name, use, definition, describer)
    return uses


def _fitting(name: str, use: dict[str, Any], user: n.ClassDef, describer: Describer) -> list[Spec]:
    """Instances of the classes that are named like a parameter, or that have all that is asked of it."""
    project, asked = describer.project, {*use.get("attributes", ()), *["forward"] * ("called" in use)}
    words = {word for word in re.split(r"[_\d]+", name.lower()) if len(word) > 2}
    scored = []
    for node in nearest((node for nodes in project.definitions.values() for node in nodes), user):
        if isinstance(node, n.ClassDef) and user not in project.lineage(node):
            named = any(word in node.label.lower() for word in words)
            if asked - {"forward"} and asked <= _members(project, node) or named:
                scored.append((named + (asked <= _members(project, node)), node))
    best = sorted(scored, key=lambda pair: -pair[0])[:MAX_NAMESAKES]
    return [spec for _, node in best if (spec := describer.made(node))]


def _members(project: ModuleIndex, definition: n.ClassDef) -> set[str]:
    lineage = project.lineage(definition)
    stored = {node.label for known in lineage for node in known.find(n.Attribute) if is_stored(node)}
    return stored.union(*(known.methods for known in lineage))
