import re
from collections.abc import Iterator

from fissix.pgen2 import token

from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax import parse
from fixers.syntax.base import File

_TABBED = re.compile(r"(?:^|(?<=[\r\n])) *\t[ \t]*(?=\S)")


class MixedIndentation(Python2Rule):
    """Expand tabs where Python 3 refuses a mixture of tabs and spaces.

    Python 2 took a tab to the next multiple of eight columns, and so does the rule. A file that uses tabs
    consistently stays as it is, and so does the inside of a string.
    """

    name = "mixed-indentation"
    in_fallbacks = True
    kinds = (n.Module,)
    before = "if verbose:\n        steps = 1\n\tloss = 0\nseen = 0"
    after = "if verbose:\n        steps = 1\n        loss = 0\nseen = 0"

    def transform(self, module: n.Module, context: Context) -> Outcome:
        file = module.file
        if "\t" not in file.text or not _TABBED.search(file.text) or _consistent(_indents(file)):
            return None
        strings = [
            (each.start, each.end) for each in module.find(n.String) if re.search(r"'''|\"\"\"|\\[\r\n]", each.text)
        ]
        edits = [
            context.edit.splice(module, found.start(), found.end(), found[0].expandtabs(8))
            for found in _TABBED.finditer(file.text)
            if not any(start < found.start() < end for start, end in strings)
        ]
        first = next(node for node in module.find(n.Statement) if "\t" in file.indent_at(node.start))
        return fixed("Python 3 refuses this mixture of tabs and spaces.", edits, at=first)


def _indents(file: File) -> Iterator[str]:
    fresh = True
    for leaf in parse(file.text).leaves():
        if leaf.type == token.NEWLINE:
            fresh = True
        elif fresh and leaf.value.strip():
            fresh = False
            yield file.indent_at(leaf.offset)


def _consistent(indents: Iterator[str]) -> bool:
    """Python 3's test: the blocks must be the same whether a tab is eight columns wide or one."""
    levels = [(0, 0)]
    for indent in indents:
        wide, narrow = len(indent.expandtabs(8)), len(indent)
        while wide < levels[-1][0]:
            levels.pop()
        if wide > levels[-1][0] and narrow > levels[-1][1]:
            levels.append((wide, narrow))
        elif (wide, narrow) != levels[-1]:
            return False
    return True
