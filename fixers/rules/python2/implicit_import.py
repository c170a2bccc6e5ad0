import posixpath
import sys
from collections.abc import Iterator

from fixers.analysis.scopes import bindings
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import fixed, note, todo
from fixers.linking.summary import Project
from fixers.queries.bindings import is_fallback
from fixers.queries.python2.dialect import has_future
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Import = n.Import | n.ImportFrom


class ImplicitImport(Python2Rule):
    """Make a package's imports of its own modules relative.

    Python 2 looked in the importing module's package first. A script that is never imported as part of the package
    finds its neighbours as it always did, and stays as it is. A module that is loaded in both ways is a to-do.
    """

    name = "implicit-import"
    kinds = (n.Import, n.ImportFrom)
    example_files = ("models/__init__.py", "models/resnet.py")
    before = "from resnet import ResNet"
    after = "from .resnet import ResNet"

    def transform(self, statement: Import, context: Context) -> Outcome:
        project, path = context.facts.project, statement.file.path
        folder = posixpath.dirname(path)
        if not context.maybe_python2 or posixpath.join(folder, "__init__.py") not in project.numbers:
            return None
        local = [each for each in statement.aliases if _neighbour(project, path, statement.label or each.label)]
        if not local or has_future(statement, "absolute_import") or is_fallback(local[0]):
            return None
        names = [statement.label or each.label for each in local]
        if path not in context.once(("members", folder), lambda: _imported(project, folder)):
            return None
        if not context.python2 and any(_found_anyway(name, statement, context) for name in names):
            return None
        message, edits = "Python 3 does not look in the package first.", _relative(statement, local, context)
        if not context.python2 and not all(_has_what_is_used(alias, statement, context) for alias in local):
            return todo(f"{message} If the neighbour is meant, and not an installed package, import it so.", edits)
        if script := context.once(("scripts", folder), lambda: _loaded_by_scripts(project, folder)).get(path):
            advice = f"{script} loads this module outside its package too, where a relative import fails"
            return todo(f"{message} {advice}; run it with python -m, and make its imports relative as well.", edits)
        runs = any(each.value == "__main__" for each in statement.file.of(n.String))
        advice = "To run this module by itself, use python -m from above its package."
        return [fixed(message, edits), *[note(advice)] * (runs and statement is _first_import(statement, project))]


def _found_anyway(dotted: str, statement: Node, context: Context) -> bool:
    """Whether Python 3 finds a module of this name: its own, one at the root, or the one that the neighbour wraps."""
    project, name = context.facts.project, dotted.partition(".")[0]
    neighbour = _neighbour(project, statement.file.path, name) or ""
    wraps = any(each.partition(".")[0] == name for each in _dotted_names(project, neighbour))
    searches = any(context.name(each) == "sys.path" for each in statement.file.of(n.Attribute))
    return name in sys.stdlib_module_names or wraps or searches or bool(_neighbour(project, "", name))


def _has_what_is_used(alias: n.Alias, statement: Import, context: Context) -> bool:
    project, dotted = context.facts.project, statement.label or alias.label
    stem = posixpath.join(posixpath.dirname(statement.file.path), *dotted.split("."))
    path = next((each for each in (f"{stem}.py", f"{stem}/__init__.py") if each in project.numbers), None)
    if path is None:
        return False
    defined = bindings(project.module(project.numbers[path])).names
    if "*" in defined:
        return True
    spelt = alias.bound if alias.asname else dotted
    used = [each.label for each in statement.file.of(n.Attribute) if each.value.text == spelt]
    return all(
        name in defined or name == "*" or _neighbour(project, f"{stem}/__init__.py", name)
        for name in ([alias.label] if statement.label else used)
    )


def _loaded_by_scripts(project: Project, folder: str) -> dict[str, str]:
    """By file of the folder: a script beside it that imports it by its bare name."""
    members = _imported(project, folder)
    found: dict[str, str] = {}
    for script in (each for each in project.numbers if posixpath.dirname(each) == folder and each not in members):
        if not any(name.startswith(".") for name in _dotted_names(project, script)):
            found |= dict.fromkeys(_reached(project, folder, [script]), script)
    return found


def _first_import(statement: Node, project: Project) -> Node | None:
    imports = (node for node in statement.file.nodes if isinstance(node, Import))
    return next(
        (each for each in imports if _neighbour(project, each.file.path, each.label or each.aliases[0].label)), None
    )


def _neighbour(project: Project, importer: str, dotted: str) -> str | None:
    stem = posixpath.join(posixpath.dirname(importer), dotted.partition(".")[0])
    found = (path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in project.numbers and path != importer)
    return None if dotted.startswith(".") else next(found, None)


def _dotted_names(project: Project, path: str) -> Iterator[str]:
    for node in project.file(project.numbers[path]).nodes:
        if isinstance(node, Import):
            yield from (f"{node.label}.{alias.label}" if node.label else alias.label for alias in node.aliases)


def _imported(project: Project, folder: str) -> set[str]:
    """The files of the folder that get loaded as part of the package."""
    package, start = posixpath.basename(folder) or project.package, posixpath.join(folder, "__init__.py")
    waiting: list[str | None] = [start]
    for summary in project.summaries:
        if package and package in summary.text:
            for parts in (name.split(".") for name in _dotted_names(project, summary.path)):
                if package in parts[:-1]:
                    waiting.append(_neighbour(project, start, parts[parts.index(package) + 1]))
    return _reached(project, folder, waiting)


def _reached(project: Project, folder: str, waiting: list[str | None]) -> set[str]:
    found: set[str] = set()
    while waiting:
        if (path := waiting.pop()) and path not in found and posixpath.dirname(path) == folder:
            found.add(path)
            waiting += [_neighbour(project, path, name.lstrip(".")) for name in _dotted_names(project, path)]
    return found


def _relative(statement: Import, local: list[n.Alias], context: Context) -> list[Change]:
    edit = context.edit
    if statement.label:
        start = statement.file.text.index(statement.label[0], statement.start + len("from"))
        return [edit.splice(statement, start, start + 1, f".{statement.label[0]}")]
    lines = [line for alias in local for line in _restated(alias)]
    if len(local) == len(statement.aliases):
        return [edit.replace(statement, "\n".join(lines))]
    return [*(edit.drop_import(alias, always=True) for alias in local), edit.insert_after(statement, "\n".join(lines))]


def _restated(alias: n.Alias) -> list[str]:
    module, _, last = alias.label.rpartition(".")
    if alias.asname or not module:
        return [f"from .{module} import {last}" + (f" as {alias.bound}" if alias.asname else "")]
    return [f"from . import {alias.bound}", f"from .{module} import {last} as _{last}"]
