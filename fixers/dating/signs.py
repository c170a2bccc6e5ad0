"""What in a file's code shows the releases that it was written for. `signs.tsv` lists the plain names."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fixers.releases.changes import first_torch, last_torch_before
from fixers.releases.clues import Clue, Strength
from fixers.releases.era import PYTHON_2, PYTHON_3, Version
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.imports import import_statements
from fixers.syntax.newer import may_name_two_classes
from fixers.syntax.targets import is_stored

Bounds = tuple[Version | None, Version | None]

_PYTHON_2: Bounds = (None, PYTHON_2)
_PYTHON_3: Bounds = (PYTHON_3, None)
_PYTHON_2_NAMES = {"xrange", "unicode", "raw_input", "basestring", "unichr", "execfile"}
_PYTHON_2_MODULES = {"cPickle", "cStringIO", "urllib2", "ConfigParser", "Queue", "StringIO"}
_PYTHON_2_METHODS = {"has_key", "iteritems", "itervalues", "iterkeys"}
_NO_TENSORS = {"numpy", "scipy", "pandas", "h5py", "astropy", "sklearn", "tensorflow"}
_TORCH = ("torch", "torchvision")
_COMPARING = {"eq", "ne", "lt", "le", "gt", "ge"}


class _Sign(NamedTuple):
    bounds: Bounds
    what: str
    strength: Strength = Strength.FIRM
    word: str = ""


@cache
def _table() -> dict[tuple[str, str], tuple[Bounds, Strength]]:
    rows = csv.DictReader(Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines(), delimiter="\t")
    return {
        (row["kind"], spelling): (_between(row["since"], row["until"]), Strength[row["strength"] or "FIRM"])
        for row in rows
        for spelling in row["spelling"].split()
    }


def _between(since: str = "", until: str = "") -> Bounds:
    """The releases of torch from one change on, and before another."""
    return first_torch(since) if since else None, last_torch_before(until) if until else None


def code_clues(module: n.Module) -> list[Clue]:
    """The first of each kind."""
    file = module.file
    imports = import_statements(file)
    spelt = {alias.bound: _full_name(statement, alias) for statement in imports for alias in statement.aliases}
    uses_torch = any(name.startswith("torch") for name in spelt.values())
    prints = any(name == "__future__.print_function" for name in spelt.values())
    bound = {node.label for node in file.of(n.Name) if node.label in _PYTHON_2_NAMES and is_stored(node)} | spelt.keys()
    renamed = {name for name, full in spelt.items() if not _telling_words().isdisjoint(full.split("."))}
    found: dict[tuple[str, Bounds, Strength, str], Clue] = {}
    for node in _worth_a_look(file, renamed):
        signs = [("python", sign) for sign in _python_signs(node, spelt, bound, prints)]
        signs += [("torch", sign) for sign in _torch_signs(node, spelt)] if uses_torch else []
        for about, (bounds, what, strength, word) in signs:
            if (key := (about, bounds, strength, word)) not in found and (
                strength == Strength.SYNTAX or not _is_optional(node)
            ):
                found[key] = Clue(about, *bounds, what, file.path, node.line, strength, word)
    return list(found.values())


@cache
def _telling_words() -> frozenset[str]:
    listed = {spelling.rpartition(".")[2] for _, spelling in _table()}
    called = {"Variable", "backward", "super", "print", *_PYTHON_2_METHODS}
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


def _full_name(statement: Node, alias: n.Alias) -> str:
    if isinstance(statement, n.ImportFrom):
        return f"{statement.label}.{alias.label}"
    return alias.label if alias.asname else alias.bound


def _is_optional(node: Node) -> bool:
    """Code that tries a name, or asks for a version first, runs without it too."""
    for outer in node.ancestors():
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


def _torch_signs(node: Node, spelt: dict[str, str]) -> Iterator[_Sign]:
    table, kind = _table(), type(node)

    def listed(kind: str, spelling: str, what: str, word: str = "") -> list[_Sign]:
        return [_Sign(row[0], what, row[1], word)] if (row := table.get((kind, spelling))) else []

    if kind in (n.Attribute, n.Alias):
        name = _dotted(node, spelt).replace("torch.nn.functional.", "torch.F.")
        parts = name.split(".")
        if parts[0] in (*_TORCH, "scipy"):
            stretches = (".".join(parts[i:j]) for j in range(len(parts) + 1) for i in range(j))
            yield from (sign for each in stretches for sign in listed("name", each, f"`{each}`"))
        if name.endswith("_Weights") and parts[0] == "torchvision":
            yield _Sign(_between("pretrained-deprecated"), f"`{parts[-1]}`")
    match node:
        case n.Call(func=func) if _dotted(func, spelt).startswith("torch.") and func.label == "Variable":
            yield _Sign(_between(until="variables-merged"), "`Variable`, and nothing newer", Strength.HINT)
            if node.argument(None, "volatile"):
                yield _Sign(_between(until="variables-merged"), "`volatile`")
        case n.Call(method=str(method)) if ("method", method) in table and _may_be_torch(node.func, spelt):
            yield from listed("method", method, f"`.{method}()`", method)
        case n.Call(method="backward"):
            yield _Sign(_between("variables-merged"), "training without `Variable`", Strength.ABSENCE)
        case n.Argument(parent=n.Call() as call) if ("keyword", node.label) in table:
            if _dotted(call.func, spelt).partition(".")[0] in _TORCH:
                yield from listed("keyword", node.label, f"`{node.label}=`")
            elif call.method and call.method != "__init__" and _may_be_torch(call.func, spelt):
                yield from listed("keyword", node.label, f"`{node.label}=`", call.method)
        case n.Subscript(value=n.Attribute(label="data"), index=n.Number(value=0)) if _read_as_number(node):
            own = node.value.children[0].label == "self"
            yield from [] if own else [_Sign(_between(until="zero-dim-index"), "`.data[0]`")]
        case n.BinOp(label="-", left=n.Number(value=1), right=n.Call(method=method)) if method in _COMPARING:
            yield _Sign(_between(until="bool-negation"), "`1 - mask`", word=method or "")


def _may_be_torch(node: Node, spelt: dict[str, str], steps: int = 3) -> bool:
    """False for what plainly comes from another package, as the `item` of `np.load(path).item()` does."""
    while isinstance(node, n.Attribute | n.Subscript | n.Call):
        if node.label == "numpy":
            return False
        node = node.children[0]
    if node.label in spelt:
        return spelt[node.label].partition(".")[0] not in _NO_TENSORS
    scope = node.enclosing(n.FunctionDef, n.Module) if steps and type(node) is n.Name else None
    given = [each.value for each in scope.find(n.Assign) if each.children[0].label == node.label] if scope else []
    return not given or any(_may_be_torch(value, spelt, steps - 1) for value in given)


def _read_as_number(node: Node) -> bool:
    formatted = (call := node.enclosing(n.Call, n.Statement)) and isinstance(call, n.Call) and call.method == "format"
    in_sum = isinstance(node.parent, n.AugAssign) and node is node.parent.value
    percent = (operation := node.enclosing(n.BinOp)) is not None and operation.label == "%"
    return bool(formatted or in_sum or percent) and not isinstance(node.parent, n.Attribute | n.Subscript)


def _python_signs(node: Node, spelt: dict[str, str], bound: set[str], prints: bool) -> Iterator[_Sign]:
    match node:
        case n.Name() if node.label in _PYTHON_2_NAMES and node.label not in bound:
            yield _Sign(_PYTHON_2, f"`{node.label}`")
        case n.Print():
            yield _Sign(_PYTHON_2, "a print statement", Strength.SYNTAX)
        case n.Handler(label=",") if not may_name_two_classes(node):
            yield _Sign(_PYTHON_2, "Python 2 syntax", Strength.SYNTAX)
        case n.Backticks() | n.Keyword(label="exec") | n.Compare(label="<>") | n.Parameter(target=n.Tuple()):
            yield _Sign(_PYTHON_2, "Python 2 syntax", Strength.SYNTAX)
        case n.Alias() if (module := node.parent and node.parent.label or node.label) in _PYTHON_2_MODULES:
            yield _Sign(_PYTHON_2, f"`{module}`", word=module)
        case n.Call(method=str(method), receiver=Node() as receiver) if method in _PYTHON_2_METHODS:
            if receiver.label not in spelt:  # `six.iteritems(table)`
                yield _Sign(_PYTHON_2, f"`.{method}()`", word="" if isinstance(receiver, n.Dict) else method)
        case n.String() if "f" in node.label:
            yield _Sign(_PYTHON_3, "an f-string", Strength.SYNTAX)
        case n.Call(func=n.Name(label="super"), arguments=[]):
            yield _Sign(_PYTHON_3, "`super()`")
        case n.Call(func=n.Name(label="print")) if not prints and node.argument(None, "end"):
            yield _Sign(_PYTHON_3, "`print` with `end=`", Strength.SYNTAX)
        case n.Call(func=n.Name(label="print")) if not prints and len(node.arguments) > 1:
            yield _Sign(_PYTHON_3, "`print` with several arguments", Strength.HINT)
        case n.AnnAssign() | n.NamedExpr() | n.BinOp(label="@") | n.Keyword(label="nonlocal") | n.Yield(label="from"):
            yield _Sign(_PYTHON_3, "Python 3 syntax", Strength.SYNTAX)
        case n.Parameter() if node.annotation or node.label == "keyword":
            yield _Sign(_PYTHON_3, "Python 3 syntax", Strength.SYNTAX)
