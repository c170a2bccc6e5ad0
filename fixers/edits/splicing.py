"""The edits that only cut and splice text, and so need no facts about names."""

import re
from collections.abc import Collection, Sequence

from fixers.edits.model import Code, Edit, Keep
from fixers.edits.templates import concatenate
from fixers.syntax import nodes as n
from fixers.syntax.base import Node, Span
from fixers.syntax.lexing import END, TOKEN

DELETED = "\0"
"""Stands for a deleted statement until its line is dropped."""


class Splicer:
    def splice(self, subject: Node, start: int, end: int, text: str | Code) -> Edit:
        """Put text, as it is, in place of characters of `subject`'s file."""
        return self._edit(subject, (start, end), concatenate([text]))

    def remove_items(self, owner: Node, unwanted: Collection[Node]) -> list[Edit]:
        """Remove arguments from a call, parameters from a list of them, or items from a display."""
        items = owner.arguments if isinstance(owner, n.Call) else owner.children
        edits = []
        for i, item in enumerate(items):
            if item not in unwanted:
                continue
            if any(earlier not in unwanted for earlier in items[:i]):
                span = items[i - 1].outer_end, item.outer_end
            elif i + 1 < len(items):
                span = item.outer_start, items[i + 1].outer_start
            else:
                comma = re.compile(r"\s*,").match(owner.file.text, item.outer_end, owner.end)
                span = item.outer_start, comma.end() if comma else item.outer_end
            edits.append(self._edit(owner, span, Code(), discards=True))
        return edits

    def delete(self, statement: Node) -> Edit:
        """Remove a statement with its line. A block that is left empty gets a `pass`."""
        block = statement.parent
        assert block is not None
        if not alone_on_its_lines([statement]):
            return self._edit(statement, (statement.start, statement.end), Code(("pass",)), discards=True)
        within = None if isinstance(block, n.Module) else (block.start, len(block.children))
        return Edit(
            statement.file.path,
            lines_of([statement]),
            Code((DELETED,)),
            lines_of([statement]),
            discards=True,
            block=within,
        )

    def _edit(self, subject: Node, span: Span, code: Code, **more: int) -> Edit:
        comments = _comments(subject.file.text, span, [part.outer for part in code.parts if isinstance(part, Keep)])
        return Edit(subject.file.path, span, code, (subject.start, subject.end), comments=comments, **more)  # type: ignore[arg-type]


def alone_on_its_lines(statements: Sequence[Node]) -> bool:
    first, last = statements[0], statements[-1]
    file = first.file
    before, after = file.text[file.line_start(first.start) : first.start], file.text[last.end : file.line_end(last.end)]
    return not before.strip() and bool(re.fullmatch(r"[\s;]*(#.*)?", after))


def lines_of(statements: Sequence[Node]) -> Span:
    """From the first statement to the end of the last one's line, so that its comment stays with it."""
    return statements[0].start, statements[0].file.line_end(statements[-1].end)


def _comments(text: str, span: Span, kept: Sequence[Span]) -> tuple[str, ...]:
    found: list[str] = []
    position = span[0]
    while "#" in text[position : span[1]] and (token := TOKEN.match(text, position, span[1])):
        at = token.start() + token[1].find("#")
        if "#" in token[1] and not any(start <= at < end for start, end in kept):
            found.append(text[at : token.end(1)])
        if token.lastindex == END:
            break
        position = token.end()
    return tuple(found)
