"""Questions that several rules ask about Python 2 code."""

from fixers.analysis.version_tests import tests_of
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


def under_version_test(node: Node, context: Context) -> bool:
    """Whether the code already chooses between Python 2 and 3. What a flag is called proves nothing."""
    choices = (it for it in node.ancestors() if isinstance(it, n.If | n.IfExp))
    return any(context.fallbacks.tells_pythons_apart(test) for it in choices for test in tests_of(it))
