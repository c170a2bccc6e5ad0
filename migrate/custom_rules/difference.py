"""Turn a rewritten file back into small edits on the original, which can nest with those of other rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from fixers.edits.model import CannotEdit, Code, Edit, Keep
from fixers.edits.render import render
from fixers.syntax import nodes as n
from fixers.syntax.base import Node, Span
from fixers.syntax.precedence import ATOM, BARE, precedence, required

_NO_EXPRESSIONS = (n.Statement, n.Block, n.Branch, n.Handler, n.Case)


def edits_between(old: n.Module, new: n.Module) -> list[tuple[Node, list[Edit]]]:
    """Atomic groups, each with the node that it is about.

    A statement's edits are a group. Where statements or imports come and go, all of the file's are one.
    """
    found = list(_compare(old, new, (0, len(old.file.text)), (0, len(new.file.text))))
    edits = [edit for _, edit in found]
    if render(old.file.text, edits).text != new.file.text:
        raise CannotEdit("the query's result cannot be told apart into edits")
    groups: dict[Node, list[Edit]] = defaultdict(list)
    for node, edit in found:
        groups[node if isinstance(node, _NO_EXPRESSIONS) else node.enclosing(*_NO_EXPRESSIONS) or old].append(edit)
    if any(isinstance(owner, n.Block | n.Import | n.ImportFrom) for owner in groups):
        first = next((each for each in old.walk() if each is not old and each.start >= edits[0].subject[0]), old)
        return [(first, edits)]
    return list(groups.items())


def _compare(old: Node, new: Node, old_span: Span, new_span: Span) -> Iterator[tuple[Node, Edit]]:
    """Children that correspond are compared in turn, and what lies between them is replaced."""
    (old_at, old_end), (new_at, new_end) = old_span, new_span
    for before, after in _pairs(old, new):
        yield from _replaced(old, new, (old_at, before.start), (new_at, after.start))
        if before.text != after.text:
            yield from _compare(before, after, (before.start, before.end), (after.start, after.end))
        old_at, new_at = before.end, after.end
    yield from _replaced(old, new, (old_at, old_end), (new_at, new_end))


def _parts(node: Node) -> list[Node]:
    return sorted((child for child in node.children if child), key=lambda child: child.start)


def _pairs(old: Node, new: Node) -> list[tuple[Node, Node]]:
    before, after = _parts(old), _parts(new)
    if type(old) is not type(new):
        return []
    if isinstance(old, n.Block):
        matcher = SequenceMatcher(None, [each.text for each in before], [each.text for each in after], False)
        runs = ((before[i:j], after[k:m]) for _, i, j, k, m in matcher.get_opcodes())
        return [pair for these, those in runs for pair in _in_step(these, those)]
    return _in_step(before, after)


def _in_step(before: Sequence[Node], after: Sequence[Node]) -> list[tuple[Node, Node]]:
    """None, unless they are as many and none has moved."""
    if len(before) != len(after):
        return []
    changed = [(old, new) for old, new in zip(before, after) if old.text != new.text]
    texts = [{part.text for part in new.walk()} for _, new in changed]
    moved = any(
        old.text in other
        for (old, _), own in zip(changed, texts)
        if old.text not in own and not isinstance(old, n.Name)
        for other in texts
    )
    return [] if moved else list(zip(before, after))


def _replaced(old: Node, new: Node, old_span: Span, new_span: Span) -> Iterator[tuple[Node, Edit]]:
    """Code that the new text has from the old is kept, so that other rules' edits inside it still apply."""
    text, (at, end) = new.file.text, new_span
    if old.file.text[slice(*old_span)] == text[at:end]:
        return
    sources: dict[tuple[type, str], list[Node]] = defaultdict(list)
    for node in _inside(old, old_span):
        sources[type(node), node.text].append(node)
    parts: list[str | Keep] = []
    for node in sorted(_inside(new, new_span), key=lambda each: (each.start, -each.end)):
        if node.start >= at and (same := sources.get((type(node), node.text))):
            source = same.pop(0) if len(same) > 1 else same[0]
            span = source.start, source.end
            need = BARE if isinstance(node, _NO_EXPRESSIONS) else required(node)
            parts += [text[at : node.start], Keep(span, span, need=need)]
            at = node.end
    parts.append(text[at:end])
    # Names that the text uses, or that an edited import binds, must not be pruned from the imports.
    names = {word for part in parts if isinstance(part, str) for word in re.findall(r"\w+", part)}
    imports = [old, *old.ancestors(), *_inside(old, old_span)]
    names |= {alias.bound for each in imports if isinstance(each, n.Import | n.ImportFrom) for alias in each.aliases}
    whole = old_span == (old.start, old.end)
    code = Code(tuple(part for part in parts if part), precedence(new) if whole else ATOM, names=frozenset(names))
    wraps = any(isinstance(part, Keep) and part.outer == old_span for part in parts)
    subject = old_span if isinstance(old, n.Block) else (old.start, old.end)
    yield old, Edit(old.file.path, old_span, code, subject, wraps=wraps)


def _inside(node: Node, span: Span) -> Iterator[Node]:
    return (each for each in node.walk() if each and span[0] <= each.start < each.end <= span[1])
