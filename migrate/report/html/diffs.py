"""Each changed file side by side, with every edit's rule, its reason, and whether it ran."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from fixers.engine.catalogue import catalogue
from fixers.syntax.lexing import LINE_BREAK
from migrate.report import wording
from migrate.report.html.markup import Content, Markup, badge, prose, tag
from migrate.run.result import FileChange, Item, Result
from migrate.words import count

CONTEXT = 2
OPEN_FILES = 12
LONGEST_MARKED = 400

Line = tuple[int, str]


def changes(result: Result) -> Iterator[Markup]:
    found = result.verification
    states = {change.id: "ran" for change in found.edits_run} if found else {}
    states |= {change.id: "never ran" for change in found.edits_never_run} if found else {}
    by_path = defaultdict(list)
    for item in result.having("fixed"):
        by_path[item.path].append(item)
    for number, (path, change) in enumerate(result.changes.items()):
        title = tag("summary", tag("code", wording.place(result, path)), " ", count(len(by_path[path]), "edit"))
        rows = _rows(change, by_path[path], states)
        columns = tag("colgroup", [tag("col.number"), tag("col")] * 2)
        yield tag("details.file", title, tag("table.diff", columns, rows), open="" if number < OPEN_FILES else None)


def _rows(change: FileChange, edits: Sequence[Item], states: Mapping[int, str]) -> Iterator[Markup]:
    before, after = (LINE_BREAK.split(text.rstrip("\r\n")) for text in (change.before_text, change.after_text))
    waiting = sorted(edits, key=lambda item: item.text_line)
    for index, hunk in enumerate(SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(CONTEXT)):
        if index:
            yield tag("tr.gap", tag("td", "⋯", colspan=4))
        for kind, start, end, first, last in hunk:
            old, new = enumerate(before[start:end], start + 1), enumerate(after[first:last], first + 1)
            yield from (_pair(left, right, kind != "equal") for left, right in zip_longest(old, new))
            while kind != "equal" and waiting and waiting[0].text_line <= end + (kind == "insert"):
                yield _reason(waiting.pop(0), states)
    yield from (_reason(item, states) for item in waiting)


def _pair(left: Line | None, right: Line | None, changed: bool) -> Markup:
    texts: Sequence[Content] = [line and line[1] for line in (left, right)]
    if changed and left and right and len(left[1] + right[1]) < LONGEST_MARKED:
        texts = _marked(left[1], right[1])
    cells = []
    for line, text, side in zip((left, right), texts, ("old", "new")):
        style = "absent" if line is None else side if changed else ""
        cells += [tag(f"td.number.{style}", line and str(line[0])), tag(f"td.code.{style}", text)]
    return tag("tr", cells)


def _marked(old: str, new: str) -> tuple[list[Content], list[Content]]:
    before, after = (re.findall(r"\w+|\W", text) for text in (old, new))
    left: list[Content] = []
    right: list[Content] = []
    for kind, start, end, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        for parts, words, mark in ((left, before[start:end], "del"), (right, after[first:last], "ins")):
            parts.append(tag(mark, "".join(words)) if kind != "equal" and words else "".join(words))
    return left, right


def _reason(item: Item, states: Mapping[int, str]) -> Markup:
    rule = catalogue().get(item.rule)
    state = badge(states[item.group]) if item.group is not None and item.group in states else None
    where = f"cell {item.cell}, line {item.line}" if item.cell else f"line {item.line}"
    headline = [tag("span.where", where), tag("span.rule", item.rule), " ", prose(item.message), " ", state]
    why = rule and tag("p", prose(f"Changed in {rule.changed_in}. {rule.why}"))
    return tag("tr.edit", tag("td", tag("details", tag("summary", headline), why) if why else headline, colspan=4))
