import posixpath
from collections.abc import Iterator

from fixers.analysis.summary import Project
from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import fixed, note
from fixers.rule import Outcome
from fixers.rules.python2.dialect import Python2Rule, has_future
from fixers.rules.renames.bindings import is_fallback
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Import = n.Import | n.ImportFrom


class ImplicitImport(Python2Rule):
    """Make a package's imports of its own modules relative.

    Python 2 looked in the importing module's package first. A script that is never imported as part of the package
    finds its neighbours as it always did, and stays as it is.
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
        found_anyway = "sys.path" in statement.file.text or any(_neighbour(project, "", name) for name in names)
        if (found_anyway and not context.python2) or path not in context.once(
            ("members", folder), lambda: _imported(project, folder)
        ):
            return None
        done = fixed("Python 3 does not look in the package first.", _relative(statement, local, context))
        script = "__main__" in statement.file.text and statement is _first_import(statement, project)
        return [done, note("To run this module by itself, use python -m from above its package.")] if script else done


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
