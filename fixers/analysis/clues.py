"""What in a file's code shows the releases that it was written for. `clues.tsv` lists the plain names."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fixers.era import Version, parse_version
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.newer import may_name_two_classes
from fixers.syntax.targets import is_stored

Bounds = tuple[Version | None, Version | None]

_PYTHON_2: Bounds = (None, (2, 7))
_PYTHON_3: Bounds = ((3, 0), None)
_PYTHON_2_NAMES = {"xrange", "unicode", "raw_input", "basestring", "unichr", "execfile"}
_PYTHON_2_MODULES = {"cPickle", "cStringIO", "urllib2", "ConfigParser", "Queue", "StringIO"}
_COMPARING = {"eq", "ne", "lt", "le", "gt", "ge"}


class Clue(NamedTuple):
    about: str
    """`torch` or `python`."""
    oldest: Version | None
    newest: Version | None
    what: str
    path: str = ""
    line: int = 0
    weak: bool = False
    """A habit that outlived its release. It counts only if nothing in the project contradicts it."""


@cache
def _table() -> dict[tuple[str, str], Bounds]:
    rows = csv.DictReader(Path(__file__).with_suffix(".tsv").read_text().splitlines(), delimiter="\t")
    return {
        (row["kind"], spelling): tuple(parse_version(row[end]) if row[end] else None for end in ("oldest", "newest"))  # type: ignore[misc]
        for row in rows
        for spelling in row["spelling"].split()
    }


def code_clues(module: n.Module) -> list[Clue]:
    """The first of each kind."""
    file = module.file
    imports = import_statements(file)
    spelt = {alias.bound: _full_name(statement, alias) for statement in imports for alias in statement.aliases}
    uses_torch = any(name.startswith("torch") for name in spelt.values())
    prints = any(name == "__future__.print_function" for name in spelt.values())
    bound = {node.label for node in file.of(n.Name) if node.label in _PYTHON_2_NAMES and is_stored(node)} | spelt.keys()
    renamed = {name for name, full in spelt.items() if not _telling_words().isdisjoint(full.split("."))}
    found: dict[tuple[str, Bounds, bool], Clue] = {}
    for node in _worth_a_look(file, renamed):
        clues = [("python", *clue, False) for clue in _python_clues(node, bound, prints)]
        clues += [("torch", *clue) for clue in _torch_clues(node, spelt)] if uses_torch else []
        for about, bounds, what, weak in clues:
            if (about, bounds, weak) not in found and not _is_optional(node):
                found[about, bounds, weak] = Clue(about, *bounds, what, file.path, node.line, weak)
    return list(found.values())


@cache
def _telling_words() -> frozenset[str]:
    listed = {spelling.rpartition(".")[2] for _, spelling in _table()}
    called = {"Variable", "backward", "has_key", "itervalues", "iterkeys", "super", "print"}
    return frozenset(listed | called | _PYTHON_2_NAMES | {"functional", "exec", "nonlocal", "<>", "-", "@"})


def _worth_a_look(file: File, renamed: Collection[str]) -> list[Node]:
    """The few nodes that can be a clue, in the file's order."""
    words = _telling_words()
    rare = n.Alias, n.Print, n.Backticks, n.Handler, n.AnnAssign, n.NamedExpr, n.Yield
    found: list[Node] = [node for kind in rare for node in file.of(kind)]
    for kind in (n.Name, n.Argument, n.Keyword, n.Compare, n.BinOp):
        found += [node for node in file.of(kind) if node.label in words]
    found += [node for node in file.of(n.Call) if node.children[0].label in words]
    found += [node for node in file.of(n.Attribute) if node.label in words or node.label.endswith("_Weights")]
    found += [node for node in file.of(n.Attribute) if node.children[0].label in renamed]
    found += [node for node in file.of(n.Subscript) if node.children[0].label == "data"]
    found += [node for node in file.of(n.String) if "f" in node.label]
    found += [node for node in file.of(n.Parameter) if node.label or node.annotation or node.target.children]
    return sorted(found, key=lambda node: node.site)


def import_statements(file: File) -> list[n.Import | n.ImportFrom]:
    found: list[n.Import | n.ImportFrom] = [*file.of(n.Import), *file.of(n.ImportFrom)]
    return sorted(found, key=lambda statement: statement.site)


def _full_name(statement: Node, alias: n.Alias) -> str:
    if isinstance(statement, n.ImportFrom):
        return f"{statement.label}.{alias.label}"
    return alias.label if alias.asname else alias.bound


def _is_optional(node: Node) -> bool:
    """Code that tries a name, or asks for a version first, runs without it too."""
    for outer in () if isinstance(node, n.Handler) else node.ancestors():
        if isinstance(outer, n.Try) and len(outer.body.statements) <= 3 and outer.handlers:
            return True
        if isinstance(outer, n.If) and re.search(
            r"hasattr|version|PY[23]", " ".join(b.test.text for b in outer.branches)
        ):
            return True
    return False


def _dotted(node: Node, spelt: dict[str, str]) -> str:
    if isinstance(node, n.Attribute):
        return f"{_dotted(node.value, spelt)}.{node.label}"
    if isinstance(node, n.Alias) and node.parent:
        return f"{node.parent.label}.{node.label}".lstrip(".")
    return spelt.get(node.label, "") if type(node) is n.Name else ""


def _torch_clues(node: Node, spelt: dict[str, str]) -> Iterator[tuple[Bounds, str, bool]]:
    table, kind = _table(), type(node)
    if kind in (n.Attribute, n.Alias):
        name = _dotted(node, spelt).replace("torch.nn.functional.", "torch.F.")
        parts = name.split(".")
        if name.startswith(("torch", "scipy")):
            stretches = (".".join(parts[i:j]) for j in range(len(parts) + 1) for i in range(j))
            yield from ((table["name", each], f"`{each}`", False) for each in stretches if ("name", each) in table)
        if name.endswith("_Weights") and name.startswith("torchvision"):
            yield ((1, 12), None), f"`{parts[-1]}`", False
    match node:
        case n.Call(func=func) if _dotted(func, spelt).startswith("torch") and func.label == "Variable":
            yield (None, (0, 3)), "`Variable`, and nothing newer", True
            if node.argument(None, "volatile"):
                yield (None, (0, 3)), "`volatile`", False
        case n.Call(method=str(method)) if ("method", method) in table:
            yield table["method", method], f"`.{method}()`", False
        case n.Call(method="backward"):
            yield ((0, 4), None), "training without `Variable`", True
        case n.Argument() if ("keyword", node.label) in table:
            yield table["keyword", node.label], f"`{node.label}=`", False
        case n.Subscript(value=n.Attribute(label="data"), index=n.Number(value=0)) if _read_as_number(node):
            yield (None, (0, 4)), "`.data[0]`", False
        case n.BinOp(label="-", left=n.Number(value=1), right=n.Call(method=method)) if method in _COMPARING:
            yield (None, (1, 1)), "`1 - mask`", False


def _read_as_number(node: Node) -> bool:
    formatted = (call := node.enclosing(n.Call, n.Statement)) and isinstance(call, n.Call) and call.method == "format"
    in_sum = isinstance(node.parent, n.AugAssign) and node is node.parent.value
    percent = (operation := node.enclosing(n.BinOp)) is not None and operation.label == "%"
    return bool(formatted or in_sum or percent) and not isinstance(node.parent, n.Attribute | n.Subscript)


def _python_clues(node: Node, bound: set[str], prints: bool) -> Iterator[tuple[Bounds, str]]:
    match node:
        case n.Name() if node.label in _PYTHON_2_NAMES and node.label not in bound:
            yield _PYTHON_2, f"`{node.label}`"
        case n.Print():
            yield _PYTHON_2, "a print statement"
        case n.Handler(label=",") if not may_name_two_classes(node):
            yield _PYTHON_2, "Python 2 syntax"
        case n.Backticks() | n.Keyword(label="exec") | n.Compare(label="<>") | n.Parameter(target=n.Tuple()):
            yield _PYTHON_2, "Python 2 syntax"
        case n.Alias() if (node.parent and node.parent.label or node.label) in _PYTHON_2_MODULES:
            yield _PYTHON_2, f"`{node.parent and node.parent.label or node.label}`"
        case n.Call(method="has_key" | "itervalues" | "iterkeys", receiver=receiver) if (
            getattr(receiver, "label", "") != "six"
        ):
            yield _PYTHON_2, f"`.{node.method}()`"
        case n.String() if "f" in node.label:
            yield _PYTHON_3, "an f-string"
        case n.Call(func=n.Name(label="super"), arguments=[]):
            yield _PYTHON_3, "`super()`"
        case n.Call(func=n.Name(label="print")) if not prints and (
            len(node.arguments) > 1 or node.argument(None, "end")
        ):
            yield _PYTHON_3, "`print` with several arguments"
        case n.AnnAssign() | n.NamedExpr() | n.BinOp(label="@") | n.Keyword(label="nonlocal") | n.Yield(label="from"):
            yield _PYTHON_3, "Python 3 syntax"
        case n.Parameter() if node.annotation or node.label == "keyword":
            yield _PYTHON_3, "Python 3 syntax"
