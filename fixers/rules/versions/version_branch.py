from fixers.analysis.version_tests import VERSION, era_string, named_releases, orders_releases, outcome, taken, tests_of
from fixers.context import Context
from fixers.era import show_version
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class VersionBranch(Rule):
    """Collapse branches on `torch.__version__` to the one that matters.

    Tests for one exact release match nothing today, and the program silently skips the work; the branch for the
    code's own release is kept and migrated. Where the tests order releases, the branch for today's is kept. A test
    that still tells releases from 2.0 on apart stays.
    """

    name = "version-branch"
    changed_in = "torch 1.0"
    kinds = (n.If, n.IfExp)
    labels = ((n.Keyword, "assert"),)
    run_order = 1
    before = "if torch.__version__ == '0.3.1':\n    steps = 1\nelif torch.__version__ == '0.4.1':\n    steps = 2"
    after = "steps = 1"

    def transform(self, node: n.If | n.IfExp | n.Keyword, context: Context) -> Outcome:
        if not context.once(("__version__", node.file.path), lambda: "__version__" in node.file.text):
            return None
        facts, today = context.facts, f"{show_version(context.target)}.1"
        if isinstance(node, n.Keyword):
            refuses = outcome(node.children[0], today, facts) is False
            return fixed("This refuses today's torch.", context.edit.delete(node)) if refuses else None
        tests = tests_of(node)
        now = taken(tests, today, facts)
        if now is None:
            return _undecided(tests, context)
        varies = now != taken(tests, "2.0.0", facts) and context.dating.era.torch >= (1, 0)
        if varies or any(part.text[1:2] == "2" for test in tests for part in test.find(n.String)):
            return None
        index = now if all(orders_releases(test, facts) for test in tests) else _own_branch(node, tests, context)
        if index is None:
            return None
        if isinstance(node, n.IfExp):
            edit = context.edit.replace(node, "$kept", kept=node.orelse if index else node.body)
        elif index < len(node.branches):
            edit = context.edit.unwrap(node, node.branches[index].body)
        else:
            edit = context.edit.delete(node)
        return fixed("Keep the one branch that applies.", edit)


def _own_branch(node: n.If | n.IfExp, tests: list[Node], context: Context) -> int | None:
    """The branch that the code's own release took; where it took none of several, that of the newest named."""
    facts = context.facts
    index = taken(tests, era_string(context.dating.era.torch, tests, facts), facts)
    if isinstance(node, n.If) and index == len(node.branches) > 1 and (named := named_releases(tests, facts)):
        return taken(tests, named[0], facts)
    return index


def _undecided(tests: list[Node], context: Context) -> Outcome:
    """The version is one condition among others. Report a part whose answer has changed."""
    facts, today = context.facts, f"{show_version(context.target)}.1"
    then = era_string(context.dating.era.torch, tests, facts)
    for part in (
        part for test in tests if any(context.name(each) == VERSION for each in test.walk()) for part in test.walk()
    ):
        answers = {outcome(part, version, facts) for version in (then, today)}
        if isinstance(part, n.Compare | n.Call) and answers == {True, False} and not orders_releases(part, facts):
            return todo(
                "This test of the torch version has another answer today. Keep the branch that applies.", at=part
            )
    return None
