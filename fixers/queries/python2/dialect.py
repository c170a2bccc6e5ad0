"""Questions that several rules ask about Python 2 code."""

from fixers.analysis.guesses import ABOUT_PYTHON
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_BACKPORTS = ("builtins", "future.builtins", "future_builtins", "six.moves")


def has_future(node: Node, feature: str) -> bool:
    """A notebook can ask for a feature in any cell, so every statement of the module counts."""
    statements = node.file.nodes[-1].children if "__future__" in node.file.text else ()
    futures = (each for each in statements if isinstance(each, n.ImportFrom) and each.label == "__future__")
    return any(alias.label == feature for each in futures for alias in each.aliases)


def is_python2_builtin(name: Node, context: Context) -> bool:
    """Code for both Pythons binds such a name itself, or takes Python 3's from a package that backports them."""
    spelling = context.edit.spelling(name)
    return spelling.is_free(name.label, name) and not any(map(spelling.has_star, _BACKPORTS))


def under_version_test(node: Node) -> bool:
    """Whether the code already chooses by the version of Python."""
    for owner in node.ancestors():
        if isinstance(owner, n.If | n.IfExp):
            tests = [owner.test] if isinstance(owner, n.IfExp) else [branch.test for branch in owner.branches]
            if any(ABOUT_PYTHON.search(test.text) for test in tests):
                return True
    return False
