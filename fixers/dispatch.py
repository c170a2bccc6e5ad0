"""Find each rule's anchors in one pass over a file, by name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fixers.analysis.facts import Facts
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.targets import is_stored

_CATCH_MISSING = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"}


class Dispatcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = sorted(rules, key=lambda rule: rule.run_order)
        self._by_key: dict[object, list[Rule]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], list[Rule]] = {}
        for rule in self._rules:
            for key in (*rule.kinds, *rule.labels, *rule.methods):
                self._by_key[key].append(rule)

    @property
    def names(self) -> set[str]:
        return {name for rule in self._rules for name in (*rule.calls, *rule.references)}

    def anchors(self, file: File, facts: Facts) -> Iterator[tuple[Node, Rule]]:
        by_key = self._by_key.get
        for node in file.nodes:
            kind = type(node)
            rules = [*by_key(kind, ()), *by_key((kind, node.label), ())]
            if isinstance(node, n.Call):
                rules += [*by_key(node.method, ()), *self._named("calls", node.func, facts)]
            elif kind is n.Name or kind is n.Attribute or kind is n.Alias:
                rules += self._named("references", node, facts)
            for rule in dict.fromkeys(rules):
                yield node, rule

    def _named(self, anchor: str, node: Node, facts: Facts) -> list[Rule]:
        """The rules that cover every name that the node can stand for."""
        found: list[Rule] | None = None
        for name in facts.names(node):
            if (anchor, name) not in self._by_name:
                self._by_name[anchor, name] = [rule for rule in self._rules if _covers(getattr(rule, anchor), name)]
            found = [rule for rule in self._by_name[anchor, name] if found is None or rule in found]
        return found if found and not is_stored(node) and not guarded(node) else []


def _covers(patterns: Sequence[str], name: str) -> bool:
    return name in patterns or any(each.endswith("*") and name.startswith(each[:-1]) for each in patterns)


def guarded(node: Node) -> bool:
    """Whether the code already copes with this name being gone: by `hasattr`, or by catching the error."""
    for owner in node.ancestors():
        if isinstance(owner, n.Try) and owner.body.contains(node):
            caught = {name.label for handler in owner.handlers for name in handler.type.find(n.Name)}
            falls_back = any(not isinstance(handler.body.statements[-1], n.Keyword) for handler in owner.handlers)
            broad = not caught or "Exception" in caught
            if (
                falls_back
                and len(owner.body.statements) <= 3
                and (caught & _CATCH_MISSING or broad and type(node) is n.Alias)
            ):
                return True
        elif isinstance(owner, n.If | n.IfExp):
            tests = [owner.test] if isinstance(owner, n.IfExp) else [branch.test for branch in owner.branches]
            asked = (call.args[-1] for test in tests for call in test.find(n.Call) if call.func.label == "hasattr")
            names = {name.value for name in asked if isinstance(name, n.String)}
            if names and any(part.label in names for part in node.walk()):
                return True
    return False
