"""Who imports whom in the product, imports inside functions included."""

import ast
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]


@cache
def graph():
    """By module, the dotted names that it imports. `from package import module` counts as the module."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for top in ("fixers", "migrate")
        for path in (ROOT / top).rglob("*.py")
    }
    return {name: set(_imports(name, path, paths)) - {name} for name, path in paths.items()}


def _imports(name, path, modules):
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (whole if (whole := f"{source}.{alias.name}") in modules else source for alias in node.names)


def among_children(package):
    """The graph of a package's own modules and folders, each folder standing for all in it."""
    depth = package.count(".") + 2
    found = {}
    for name, imported in graph().items():
        if name.startswith(f"{package}."):
            own = ".".join(name.split(".")[:depth])
            others = {".".join(each.split(".")[:depth]) for each in imported if each.startswith(f"{package}.")}
            found.setdefault(own, set()).update(others - {own})
    return found


def circle(edges):
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return None
