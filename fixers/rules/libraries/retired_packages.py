from fixers.analysis.fallbacks import guarded
from fixers.context import Context
from fixers.findings import todo
from fixers.releases.changes import changes
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_RETIRED = {"torchtext": "torchtext-retired"}


class RetiredPackages(Rule):
    """Report an import of a companion of torch that has no release for today's.

    torchtext's last release was built for torch 2.3.
    """

    name = "retired-packages"
    references = (*_RETIRED, *(f"{name}.*" for name in _RETIRED))
    before = after = "import torchtext"

    def transform(self, node: Node, context: Context) -> Outcome:
        retired = _retired(node, context)
        needed = (it for it in node.file.of(n.Alias) if _retired(it, context) == retired and not guarded(it))
        if retired and isinstance(node, n.Alias) and node is next(needed, None):
            change = changes()[_RETIRED[retired]]
            return todo(f"{change.what} {change.cure}") if context.target >= change.first else None
        return None


def _retired(node: Node, context: Context) -> str | None:
    return next((name for name in _RETIRED if f"{context.name(node)}.".startswith(f"{name}.")), None)
