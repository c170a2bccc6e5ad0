from itertools import takewhile

from fixers.analysis.version_reading import Reading, Undecided
from fixers.analysis.version_tests import versions_with
from fixers.context import Context
from fixers.findings import fixed
from fixers.releases.era import show_version
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class VersionSuffix(Rule):
    """Cut the name of the build off a version before its parts are read as numbers.

    Today's wheels call themselves `2.14.1+cpu` or the like, and `int('1+cpu')` raises.
    """

    name = "version-suffix"
    references = ("torch.__version__", "torchvision.__version__", "torch.version.__version__")
    example_era = ((1, 4), (3, 7))
    before = "release = tuple(map(int, torch.__version__.split('.')))"
    after = before.replace("__.split", "__.split('+')[0].split")

    def transform(self, version: Node, context: Context) -> Outcome:
        if isinstance(version, n.Alias):
            return None
        plain = versions_with(f"{show_version(context.target)}.1")
        built = {package: f"{text}+cpu" for package, text in plain.items()}
        around = takewhile(lambda it: not isinstance(it, n.Statement | n.Branch), version.ancestors())
        if any(_raises(it, built, context) and _raises(it, plain, context) is False for it in around):
            return fixed("Leave out the name of the build.", context.edit.wrap(version, "$it.split('+')[0]"))
        return None


def _raises(node: Node, versions: dict[str, str], context: Context) -> bool | None:
    """None if it depends on more than the versions."""
    try:
        Reading(context.facts, versions).value(node, {})
    except ValueError:
        return True
    except (Undecided, TypeError, LookupError, AttributeError):
        return None
    return False
