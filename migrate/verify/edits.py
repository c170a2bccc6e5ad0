"""Find the edits between two trees, and which of them a run executed."""

import ast
import difflib
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate.project.tree import Tree, read_source
from migrate.verify.request import Change
from migrate.verify.running.scratch import walk_files
from migrate.verify.running.trace import Trace

Lines = tuple[int, ...]


def changes_between(original: Tree, port: Tree, copies: Sequence[Path]) -> list[Change]:
    """For a port that a person made: each changed stretch of lines. `copies` are scratch copies, quick to list."""
    paths = {file.relative_to(root).as_posix() for root in copies for file in walk_files(root) if file.suffix == ".py"}
    changes: list[Change] = []
    for path in sorted(paths):
        before, after = (read_source(tree, path).splitlines() for tree in (original, port))
        opcodes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes() if before != after else []
        for tag, start, _, first, last in opcodes:
            if tag != "equal":
                lines = {path: tuple(range(first + 1, last + 1))} if last > first else {}
                changes.append(Change(len(changes), "edit", path, start + 1, lines))
    return changes


@dataclass(frozen=True)
class TracedLines:
    """The lines on which a tracer may see one statement run."""

    path: str
    lines: Lines
    is_import: bool
    in_port: bool


class Coverage:
    """Which statements stand for each change: in the port, or in the original if the change only deleted."""

    def __init__(self, original: Tree, port: Tree, changes: Sequence[Change]) -> None:
        self._trees = {False: original, True: port}
        self._tables: dict[tuple[bool, str], dict[int, TracedLines]] = {}
        self._watched = {id(change): statements for change in changes if (statements := self._statements(change))}
        self._ran: set[tuple[bool, str, Lines]] = set()

    def lines(self, in_port: bool) -> dict[str, list[Lines]]:
        """The probe's `lines` setting: what has not been seen to run."""
        wanted = defaultdict(set)
        for statements in self._watched.values():
            if statements[0].in_port == in_port and not self._any_ran(statements):
                for statement in statements:
                    wanted[statement.path].add(statement.lines)
        return {path: sorted(groups) for path, groups in wanted.items()}

    def add(self, trace: Trace, in_port: bool) -> None:
        self._ran |= {(in_port, event["path"], tuple(event["lines"])) for event in trace.others["ran"]}

    def split(self, changes: Sequence[Change]) -> tuple[tuple[Change, ...], tuple[Change, ...]]:
        """Those that ran and those that did not. Changes to comments or notebooks are in neither."""
        known = [(change, self._any_ran(found)) for change in changes if (found := self._watched.get(id(change)))]
        return tuple(change for change, ran in known if ran), tuple(change for change, ran in known if not ran)

    def none_ran(self, changes: Sequence[Change]) -> bool:
        """A changed import proves nothing about the code that needed it."""
        if any(change.path.endswith(".ipynb") for change in changes):
            return False
        code = [change for change in changes if (found := self._watched.get(id(change))) and not found[0].is_import]
        ran, never = self.split(code or changes)
        return bool(never) and not ran

    def _any_ran(self, statements: list[TracedLines]) -> bool:
        return any((statement.in_port, statement.path, statement.lines) in self._ran for statement in statements)

    def _statements(self, change: Change) -> list[TracedLines]:
        in_port = any(change.port_lines.values())
        places = change.port_lines if in_port else {change.path: [change.line]}
        tables = ((self._table(in_port, path), lines) for path, lines in places.items() if path.endswith(".py"))
        found = list(dict.fromkeys(table[line] for table, lines in tables for line in lines if line in table))
        return [statement for statement in found if not statement.is_import] or found

    def _table(self, in_port: bool, path: str) -> dict[int, TracedLines]:
        if (in_port, path) not in self._tables:
            spans = _statement_spans(read_source(self._trees[in_port], path))
            self._tables[in_port, path] = {
                line: TracedLines(path, seen, is_import, in_port) for own, seen, is_import in spans for line in own
            }
        return self._tables[in_port, path]


def _statement_spans(source: bytes) -> Iterator[tuple[Lines, Lines, bool]]:
    """For each statement: its own lines, the lines that show it ran, and whether it is an import."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError):
        for number, line in enumerate(source.splitlines(), 1):
            if line.strip() and not line.lstrip().startswith(b"#"):
                yield (number,), (number,), line.lstrip().startswith((b"import ", b"from "))
        return
    for node in ast.walk(module):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not _is_inert(node):
            own = seen = _own_lines(node)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                # A signature or decorator has its effect when the function is called.
                seen = next((_own_lines(inner) for inner in node.body if not _is_inert(inner)), own)
            yield own, seen, isinstance(node, ast.Import | ast.ImportFrom)


def _is_inert(node: ast.AST) -> bool:
    return isinstance(node, ast.Global | ast.Nonlocal) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _own_lines(node: ast.stmt | ast.ExceptHandler) -> Lines:
    """Of a compound statement, its header."""
    first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
    body = getattr(node, "body", None)
    last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno or node.lineno
    return tuple(range(first, last + 1))
