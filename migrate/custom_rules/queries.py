"""Run a Bowler query as a rule: on a copy of the tree, with its changes taken back as edits."""

import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

from fixers.context import Context
from fixers.edits.cells import CELL_BREAK
from fixers.edits.model import CannotEdit
from fixers.findings import Proposal, fixed
from fixers.rule import Rule
from fixers.syntax import SourceError, parse, parse_module, unparse
from fixers.syntax import nodes as n
from migrate.custom_rules.difference import edits_between
from migrate.errors import UsageError


class QueryRule(Rule):
    kinds = (n.Module,)
    run_order = 9

    def __init__(self, query: Any) -> None:
        super().__init__()
        self._wants = query.filename_matcher or (lambda path: True)
        for step in query.transforms:
            step.fixer = step.fixer and _constructible(step.fixer)
        self._fixers = query.compile()
        for fixer in self._fixers:
            fixer({}, [])  # a bad pattern raises here
        self._words = [str(step.kwargs.get("name", "")).rpartition(".")[2] for step in query.transforms]

    def transform(self, module: n.Module, context: Context) -> Iterator[Proposal]:
        path, text = module.file.path, module.file.text
        # Bowler tries its patterns on every node, so files without the selected name are not worth a walk.
        if not any(word in text for word in self._words) or not self._wants(path):
            return
        with redirect_stdout(sys.stderr):
            new = self._rewritten(text, path)
        if new == text:
            return
        if new.count(CELL_BREAK) != text.count(CELL_BREAK):
            raise CannotEdit("the query would join or split cells")
        try:
            after = parse_module(new, path)
        except SourceError as error:
            raise CannotEdit(f"the query's result is not valid Python at line {error.line}") from None
        for at, edits in edits_between(module, after):
            yield fixed(self.summary, edits, at=at, certain=True)

    def _rewritten(self, text: str, path: str) -> str:
        tree = parse(text)
        for kind in self._fixers:
            fixer = kind({}, [])
            fixer.start_tree(tree, path)
            for node in list(tree.post_order()):
                if found := fixer.match(node):
                    prefix = node.prefix
                    new = fixer.transform(node, found)
                    if new is not None and new is not node:
                        new.prefix = new.prefix or prefix  # which holds the indentation and the comments above
                        node.replace(new)
            fixer.finish_tree(tree, path)
        new_text = unparse(tree)
        return re.sub(r"(?<!\r)\n", "\r\n", new_text) if text.count("\r\n") == text.count("\n") > 0 else new_text


def _constructible(fixer: Any) -> Any:
    """Bowler builds a fixer without the arguments that fissix's own take."""
    if fixer.__init__.__code__.co_argcount == 1:
        return fixer
    return type(fixer.__name__, (fixer,), {"__init__": lambda self: fixer.__init__(self, {}, [])})


def query_rule(query: Any, variable: str, file: str) -> Rule:
    if query.processors:
        raise UsageError(f"{variable} has a .process() hook, which only Bowler can run; use .filter()")
    summary = vars(query).get("__doc__") or f"Apply the query `{variable}` of {file}."
    name = re.sub(r"[\W_]+", "-", variable.lower()).strip("-") or "query"
    kind = type("Query", (QueryRule,), {"name": name, "__doc__": summary})
    return kind(query)
