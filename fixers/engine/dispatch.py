"""Find each rule's anchors in one pass over a file, by name."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from fixers.analysis.facts import Facts
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.targets import is_stored

_REFERENCES = n.Name, n.Attribute, n.Alias


class Dispatcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = sorted(rules, key=lambda rule: rule.run_order)
        self._by_key: dict[object, list[Rule]] = defaultdict(list)
        self._by_name: dict[str, dict[str, set[Rule]]] = {"calls": defaultdict(set), "references": defaultdict(set)}
        self._found: dict[tuple[str, frozenset[str]], list[Rule]] = {}
        for rule in self._rules:
            for key in (*rule.kinds, *rule.labels, *rule.methods):
                self._by_key[key].append(rule)
            for anchor, table in self._by_name.items():
                for name in getattr(rule, anchor):
                    table[name].add(rule)
        self._starts = [name[:-1] for name in self.names if name.endswith("*")]

    @property
    def names(self) -> set[str]:
        return {name for table in self._by_name.values() for name in table}

    def anchors(self, file: File, facts: Facts, left_out: Collection[Rule]) -> Iterator[tuple[Node, Rule]]:
        by_key = self._by_key.get

        @cache
        def plain(kind: object, label: str, method: str | None) -> list[Rule]:
            rules = dict.fromkeys([*by_key(kind, ()), *by_key((kind, label), ()), *by_key(method, ())])
            return [rule for rule in rules if rule not in left_out]

        for node in file.nodes:
            kind: object = type(node)
            if type(node) is n.Call:
                rules, anchor, named = plain(n.Call, node.label, node.method), "calls", node.children[0]
            else:
                rules, anchor, named = plain(kind, node.label, None), "references", node
            if named.site in facts.named and (anchor == "calls" or kind in _REFERENCES):
                more = self._named(anchor, facts.named[named.site])
                if more and not is_stored(named):
                    rules = [*rules, *(rule for rule in more if rule not in rules and rule not in left_out)]
            for rule in rules:
                yield node, rule

    def _named(self, anchor: str, names: frozenset[str]) -> list[Rule]:
        """The rules that cover every one of these names."""
        if (anchor, names) not in self._found:
            covering = set.intersection(*(self._covering(anchor, name) for name in names))
            self._found[anchor, names] = sorted(covering, key=self._rules.index)
        return self._found[anchor, names]

    def _covering(self, anchor: str, name: str) -> set[Rule]:
        table = self._by_name[anchor]
        patterns = [name, *(f"{start}*" for start in filter(name.startswith, self._starts))]
        return {rule for pattern in patterns for rule in table.get(pattern, ())}
