"""Keep general rules to the places that no specific rule speaks of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fixers.edits.model import DropImport, Edit
from fixers.findings import Finding
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node, Span


class Topic(NamedTuple):
    span: Span
    word: int
    """An offset in the name or keyword that is meant, or in a call's last bracket."""
    call: Span | None
    """The call of which it is the function or an argument."""


class Said(NamedTuple):
    rule: Rule
    finding: Finding
    ignored: bool
    about: tuple[Topic, ...] = ()

    @classmethod
    def of(cls, rule: Rule, finding: Finding, at: Node, about: Sequence[Node], ignored: bool) -> "Said":
        return cls(rule, finding, ignored, tuple(map(_place, about or [at] * rule.general)))


def _place(node: Node) -> Topic:
    call = node.parent if isinstance(node.parent, n.Call) else None
    word = node.end - 1 if isinstance(node, n.Attribute | n.Call) else node.start
    return Topic((node.start, node.end), word, (call.start, call.end) if call else None)


def unspoken(general: Sequence[Said], others: Iterable[Said]) -> list[Said]:
    by_path, claimed = defaultdict(list), set()
    for each in others if general else ():
        if not each.rule.general and each.finding.status != "note":
            claimed |= {(each.finding.path, place.span) for place in each.about}
            for path in {each.finding.path, *(edit.path for edit in each.finding.edits)}:
                by_path[path].append(each.finding)
    return [
        each
        for each in general
        if claimed.isdisjoint((each.finding.path, place.span) for place in each.about)
        and not any(_speaks(it, each.finding.path, place) for it in by_path[each.finding.path] for place in each.about)
    ]


def _speaks(finding: Finding, path: str, place: Topic) -> bool:
    """An edit that keeps the word, as one that wraps the call does, is about something else."""
    if finding.status == "todo" and finding.path == path and finding.span in (place.span, place.call):
        return True
    for edit in (edit for edit in finding.edits if edit.path == path):
        if isinstance(edit, DropImport):
            if edit.offset == place.span[0]:
                return True
        elif edit.subject == place.span and (edit.span[0] == edit.span[1] or _gives_keyword(edit)):
            return True  # it adds an argument to the call, or a keyword to the argument
        elif _holds(edit.span, place.word) and not any(_holds(kept.outer, place.word) for kept in edit.keeps):
            return True
    return False


def _gives_keyword(edit: Edit) -> bool:
    return any(isinstance(part, str) and part.endswith("=") for part in edit.code.parts[:1])


def _holds(span: Span, offset: int) -> bool:
    return span[0] <= offset < span[1]
