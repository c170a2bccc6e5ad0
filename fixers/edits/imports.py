"""Add the imports that applied edits need, and prune those that they left unused."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from fixers.edits.cells import HIDDEN
from fixers.edits.model import DropImport, Edit, NeededImport
from fixers.edits.splicing import DELETED, Splicer
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.imports import import_statements

Place = tuple[str, int]
Readers = Mapping[tuple[str, str], Sequence[Place]]
"""By file and name: the places in other files that read it from there."""
Survives = Callable[[Place], bool]


class Imports:
    """The import statements of one file."""

    def __init__(self, module: n.Module, readers: Readers) -> None:
        file = module.file
        self._module, self._readers, self._editor = module, readers, Splicer()
        self._statements = import_statements(file)
        self._uses: dict[str, list[Place]] = {alias.bound: [] for alias in file.of(n.Alias)}
        for name in file.of(n.Name):
            if name.label in self._uses and type(name.parent) is not n.Alias:
                self._uses[name.label].append((file.path, name.start))
        for string in file.of(n.String):
            if type(string.parent) is not n.ExprStatement and _names_something(string):
                for word in self._uses.keys() & re.findall(r"\w+", string.text):
                    self._uses[word].append((file.path, string.start))
        for hidden in re.finditer(rf"{HIDDEN}([^\r\n]*)", file.text):
            for word in self._uses.keys() & re.findall(r"\w+", hidden[1]):
                self._uses[word].append((file.path, hidden.start()))

    def unused(self, survives: Survives, used: Collection[str], dropped: Collection[DropImport]) -> list[n.Alias]:
        asked = {drop.offset: drop for drop in dropped}
        found = []
        for alias in (alias for statement in self._statements for alias in statement.aliases):
            uses = [*self._uses[alias.bound], *self._readers.get((alias.file.path, alias.bound), ())]
            unused = alias.bound not in used and not any(map(survives, uses))
            drop = asked.get(alias.start)
            if (unused and (uses or drop)) or (drop and drop.always):
                found.append(alias)
        return found

    def edits(self, unused: Collection[Node], needed: dict[NeededImport, int]) -> list[Edit]:
        """`needed` has the first offset at which each import is used."""
        emptied = [each for each in self._statements if all(alias in unused for alias in each.aliases)]
        added: dict[tuple[Node, bool], list[NeededImport]] = defaultdict(list)
        edits = []
        for wanted, first_use in sorted(needed.items()):
            sibling = self._sibling(wanted, first_use, unused)
            if sibling:
                text = str(wanted).partition(" import ")[2]
                edits.append(self._editor.splice(sibling, sibling.start, sibling.start, f"{text}, "))
            else:
                added[self._place(wanted, first_use, emptied)].append(wanted)
        for statement in self._statements:
            instead = (
                added.pop((statement, False), []) + added.pop((statement, True), []) if statement in emptied else []
            )
            if instead:
                text = self._joined(instead, statement, "; " if _shares_line(statement) else None)
                edits.append(
                    replace(self._editor.splice(statement, statement.start, statement.end, text), discards=True)
                )
            elif statement in emptied:
                edits.append(self._delete(statement, emptied))
            else:
                edits += self._editor.remove_items(statement, [alias for alias in statement.aliases if alias in unused])
        return edits + [self._insert(wanted, *place) for place, wanted in added.items()]

    def _top_level(self, before: int) -> list[n.Import | n.ImportFrom]:
        return [each for each in self._statements if each.parent is self._module and each.end <= before]

    def _sibling(self, wanted: NeededImport, first_use: int, unused: Collection[Node]) -> Node | None:
        """An alias of a `from` statement that stays, before which the name can go."""
        fitting = (each for each in self._top_level(first_use) if wanted.name and each.label == wanted.module)
        return next((a for each in fitting for a in each.aliases if a not in unused and a.label != "*"), None)

    def _place(self, wanted: NeededImport, first_use: int, emptied: Sequence[Node]) -> tuple[Node, bool]:
        """A statement, and whether the import goes after it."""
        root = wanted.module.partition(".")[0]
        earlier = self._top_level(first_use)
        ordinary = [each for each in earlier if each.label != "__future__"]
        related = [each for each in ordinary if (each.label or each.aliases[0].label).partition(".")[0] == root]
        if replaced := [each for each in related if each in emptied]:
            return replaced[0], False
        if related and str(wanted) == f"import {root}":
            return related[0], False
        if ordinary:
            standard = root in sys.stdlib_module_names
            return (related[-1], True) if related else (ordinary[0], False) if standard else (ordinary[-1], True)
        if earlier:
            return earlier[-1], True
        first = self._module.statements[0]
        return first, isinstance(first, n.ExprStatement) and isinstance(first.value, n.String)

    def _joined(self, imports: Sequence[NeededImport], at: Node, separator: str | None = None) -> str:
        names: dict[str, list[str]] = defaultdict(list)
        for wanted in imports:
            head, _, name = str(wanted).rpartition(" import ")
            names[head].append(name)
        lines = names.pop("", []) + [f"{head} import {', '.join(each)}" for head, each in names.items()]
        return (separator or at.file.newline_at(at.start)).join(lines)

    def _insert(self, imports: Sequence[NeededImport], statement: Node, after: bool) -> Edit:
        file = statement.file
        newline, lines = file.newline_at(statement.start), self._joined(imports, statement)
        if after:
            at = file.line_end(statement.end)
            return self._editor.splice(statement, at, at, newline + lines)
        at = file.line_start(statement.start)
        gap = (
            1
            if isinstance(statement, n.Import | n.ImportFrom)
            else 3
            if isinstance(statement, n.FunctionDef | n.ClassDef)
            else 2
        )
        return self._editor.splice(statement, at, at, lines + newline * gap)

    def _delete(self, statement: Node, emptied: Sequence[Node]) -> Edit:
        """A paragraph of imports that goes altogether takes the blank line after it along."""
        edit, file = self._editor.delete(statement), statement.file
        start = statement.start
        starts = {file.line_of(each.end): each.start for each in emptied}
        while file.line_of(start) - 1 in starts:
            start = starts[file.line_of(start) - 1]
        above, below = file.line_start(start), file.next_line_start(statement.end)
        opens = above <= 1 or not file.text[file.line_start(above - 1) : above].strip()
        if (
            edit.code.parts == (DELETED,)
            and opens
            and file.line_end(below) == below < len(file.text)
            and not edit.block
        ):
            return replace(edit, span=(edit.span[0], below))
        return edit


def _shares_line(statement: Node) -> bool:
    return bool(statement.file.text[statement.file.line_start(statement.start) : statement.start].strip())


def _names_something(string: Node) -> bool:
    """In `__all__`, in an annotation, or as code for `eval`."""
    statement, call = string.enclosing(n.Statement), string.enclosing(n.Call)
    listed = isinstance(statement, n.Assign | n.AugAssign) and statement.children[0].label == "__all__"
    annotation = any(
        isinstance(owner, n.Parameter | n.AnnAssign)
        and owner.annotation.contains(string)
        or isinstance(owner, n.FunctionDef)
        and owner.returns.contains(string)
        for owner in string.ancestors()
    )
    return listed or annotation or (call is not None and call.func.label in ("eval", "exec"))
