"""What a test of `torch.__version__` gives for a release."""

import operator
import re
from collections.abc import Callable
from typing import Any

from packaging.version import Version as Release

from fixers.analysis.facts import Facts
from fixers.era import Version, show_version
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

VERSION = "torch.__version__"

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **_ORDERINGS,
    "==": operator.eq,
    "!=": operator.ne,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
}
_PARSERS = ("LooseVersion", "StrictVersion", "parse_version", "parse", "Version")
_CONVERSIONS: dict[str, Callable[..., Any]] = {"float": float, "int": int, "str": str, "tuple": tuple, "list": list}
_STRING_METHODS = ("startswith", "split", "rsplit", "partition", "replace", "strip", "find", "join")


class _Undecided(Exception):
    pass


def outcome(test: Node, version: str, facts: Facts) -> bool | None:
    """None if it depends on more than the version."""
    try:
        return bool(_evaluate(test, version, facts)) if _parts(test, facts, _is_version) else None
    except (_Undecided, ValueError, TypeError, IndexError, AttributeError):
        return None


def _is_version(node: Node, facts: Facts) -> bool:
    return facts.name(node) == VERSION


def _parts(test: Node, facts: Facts, wanted: Callable[[Node, Facts], bool], depth: int = 3) -> list[Node]:
    """The wanted nodes in a test, and in what its variables were set to."""
    found = []
    for node in test.walk():
        if wanted(node, facts):
            found.append(node)
        elif depth and (definition := _definition(node, facts)):
            found += _parts(definition, facts, wanted, depth - 1)
    return found


def _definition(node: Node, facts: Facts) -> Node | None:
    if not isinstance(node, n.Name) or facts.name(node) or VERSION[6:] not in node.file.text:
        return None
    stores = [each for each in node.file.of(n.Assign) for target in each.targets if target.label == node.label]
    return stores[0].value if len(stores) == 1 and not stores[0].contains(node) else None


def _evaluate(node: Node, version: str, facts: Facts) -> Any:
    def of(part: Node) -> Any:
        return _evaluate(part, version, facts)

    if _is_version(node, facts):
        return version
    match node:
        case n.Empty():
            return None
        case n.Number() | n.String():
            return node.value
        case n.Tuple() | n.List():
            return (tuple if isinstance(node, n.Tuple) else list)(map(of, node.children))
        case n.Slice():
            return slice(*map(of, node.children))
        case n.Subscript():
            return of(node.value)[of(node.index)]
        case n.UnaryOp(label="not"):
            return not of(node.operand)
        case n.BoolOp():
            return (all if node.label == "and" else any)([of(each) for each in node.children])
        case n.Compare() if node.label in _COMPARISONS:
            left, right = of(node.left), of(node.right)
            if node.label in _ORDERINGS and version in (left, right) and Release(version) >= Release("1.10"):
                left, right = (
                    Release(".".join(map(str, x)) if isinstance(x, tuple) else str(x)) for x in (left, right)
                )
            return _COMPARISONS[node.label](left, right)
        case n.Call(func=n.Name(label="map"), args=[n.Name(label="int"), parts]):
            return [int(part) for part in of(parts)]
        case n.Comprehension(element=n.Call(func=n.Name(label="int")), clauses=[clause]) if not clause.conditions:
            return [int(part) for part in of(clause.iterable)]
        case n.Call(args=[given]) if node.func.label in _PARSERS:
            return Release(of(given))
        case n.Call(func=n.Name(), args=[given]) if node.func.label in _CONVERSIONS:
            return _CONVERSIONS[node.func.label](of(given))
        case n.Call(receiver=Node() as receiver) if node.method in _STRING_METHODS:
            return getattr(of(receiver), node.func.label)(*map(of, node.args))
        case n.Name() if definition := _definition(node, facts):
            return of(definition)
    raise _Undecided


def orders_releases(test: Node, facts: Facts) -> bool:
    """Whether it compares by order, and so says what to do on releases that came later."""
    comparisons = _parts(test, facts, lambda node, _: isinstance(node, n.Compare))
    return bool(comparisons) and all(each.label in _ORDERINGS for each in comparisons)


def named_releases(tests: list[Node], facts: Facts) -> list[str]:
    """The version strings in the tests, newest first."""
    strings = [part for test in tests for part in _parts(test, facts, lambda node, _: isinstance(node, n.String))]
    texts = {text for string in strings if re.fullmatch(r"\d+\.\d+(\.\d+)?(\.post\d+)?", text := string.text[1:-1])}
    return sorted(texts, key=Release, reverse=True)


def era_string(era: Version, tests: list[Node], facts: Facts) -> str:
    """The version that the code ran on: of its era, the one that it tests for."""
    fitting = (text for text in named_releases(tests, facts) if f"{text}.".startswith(f"{show_version(era)}."))
    text = next(fitting, show_version(era))
    return text if text.count(".") > 1 else f"{text}.1"


def tests_of(choice: n.If | n.IfExp) -> list[Node]:
    return [choice.test] if isinstance(choice, n.IfExp) else [each.test for each in choice.branches if each.test]


def taken(tests: list[Node], version: str, facts: Facts) -> int | None:
    """The index of the branch that runs, which is `len(tests)` for the `else`; None if it cannot be told."""
    for index, test in enumerate(tests):
        if (answer := outcome(test, version, facts)) is not False:
            return index if answer else None
    return len(tests)


def skipped_by_era(node: Node, era: Version, facts: Facts) -> bool:
    """Whether the node lies in a branch written for another release than the code's own."""
    for choice in node.ancestors() if "__version__" in node.file.text else ():
        if isinstance(choice, n.If | n.IfExp):
            tests = tests_of(choice)
            index = taken(tests, era_string(era, tests, facts), facts)
            bodies = (
                [choice.body, choice.orelse] if isinstance(choice, n.IfExp) else [each.body for each in choice.branches]
            )
            if index is not None and any(body.contains(node) for i, body in enumerate(bodies) if i != index):
                return True
    return False
