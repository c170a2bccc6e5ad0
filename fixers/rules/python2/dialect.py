"""Questions that several rules ask about Python 2 code."""

import re
from collections.abc import Iterator

from fixers.context import Context
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_VERSION_TEST = re.compile(
    r"\bversion_info\b|\bsys\.version\b|\bpython_version|(\b|_)PY[23]K?\b|(\b|_)py(thon)?_?[23]\b"
)
_BACKPORTS = ("builtins", "future.builtins", "future_builtins", "six.moves")


class Python2Rule(Rule):
    example_era = ((1, 0), (2, 7))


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
            if any(_VERSION_TEST.search(test.text) for test in tests):
                return True
    return False


def is_plain(node: Node) -> bool:
    """Whether the expression can be written twice: it calls nothing."""
    return not any(isinstance(part, n.Call | n.Yield | n.Await | n.NamedExpr | n.Comprehension) for part in node.walk())


def call_of(function: Node) -> n.Call | None:
    """The call in which this expression is what is called."""
    parent = function.parent
    return parent if isinstance(parent, n.Call) and parent.func is function else None


def passed_to(node: Node) -> n.Call | None:
    """The call of which this expression is an argument."""
    call = node.parent.parent if isinstance(node.parent, n.Argument) else None
    return call if isinstance(call, n.Call) else None


def made_by(node: Node, context: Context) -> Iterator[tuple[str, n.Call]]:
    """The calls that computed the value, each with the qualified name of what it calls, or an empty one."""
    for origin in dict.fromkeys([node, *context.facts.origins(node)]):
        if isinstance(origin, n.Call):
            yield context.name(origin.func) or "", origin
