"""The edits that rules can ask for. Each takes nodes of any file of the project, and templates."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fixers.analysis.facts import Facts
from fixers.edits.cells import CELL_BREAK
from fixers.edits.model import CannotEdit, Code, DropImport, Edit, Keep
from fixers.edits.spelling import Spelling
from fixers.edits.splicing import Splicer, alone_on_its_lines, lines_of
from fixers.edits.templates import Filler, concatenate, fill, keep
from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node, Span
from fixers.syntax.lexing import TOKEN
from fixers.syntax.precedence import ATOM, BARE, precedence, required


class Editor(Splicer):
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._spellings: dict[File, Spelling] = {}

    def spelling(self, at: Node) -> Spelling:
        if at.file not in self._spellings:
            self._spellings[at.file] = Spelling(at.file, self._facts)
        return self._spellings[at.file]

    def code(self, at: Node, template: str, /, **fillers: Filler) -> Code:
        """A piece of code for use near `at`, as a filler of another template."""
        return fill(template, fillers, at, self.spelling(at))

    def replace(self, node: Node, template: str, /, **fillers: Filler) -> Edit:
        """Replace an expression, argument or simple statement. Edits inside the nodes that it keeps still apply."""
        code = _laid_out(self.code(node, template, **fillers), node)
        outer = node.outer_start, node.outer_end
        wraps = any(isinstance(part, Keep) and part.outer == outer for part in code.parts)
        # Parentheses that only held the old expression together go with it, and come back if they are needed.
        receiver = isinstance(node.parent, n.Attribute) and "\n" not in node.file.text[outer[0] : outer[1]]
        if wraps or receiver:
            return self._edit(node, outer, code, need=required(node, bare=True), wraps=wraps)
        return self._edit(node, (node.start, node.end), code, need=required(node))

    def wrap(self, node: Node, template: str, /, **fillers: Filler) -> Edit:
        """Replace an expression by a template in which `$it` is the expression: `$it.item()`."""
        return self.replace(node, template, it=node, **fillers)

    def rename(self, node: n.Attribute | n.Argument | Node, name: str) -> Edit:
        """Change an attribute's name, or an argument's keyword; a positional argument gains one."""
        if isinstance(node, n.Argument):
            if not node.label:
                return self._edit(
                    node, (node.start, node.end), concatenate([f"{name}=", keep(node.value)]), wraps=True, order=99
                )
            return self.splice(node, node.start, node.start + len(node.label), name)
        return self.splice(node, node.end - len(node.label), node.end, name)

    def retarget(self, node: Node, qualified: str) -> Edit:
        """Make a name or dotted name stand for `qualified`, in the style in which it was imported."""
        module, _, last = qualified.rpartition(".")
        if isinstance(node, n.Attribute) and self._facts.name(node.value) == module:
            return self.rename(node, last)
        code = self.spelling(node).spell(qualified, node, bare=isinstance(node, n.Name))
        return self._edit(node, (node.start, node.end), code)

    def operator(self, node: n.BinOp | n.AugAssign | n.Compare, text: str) -> Edit:
        """Swap the operator for one of the same precedence."""
        start = _token_after(node.file.text, node.children[0].outer_end)
        return self.splice(node, start, start + len(node.label), text)

    def add_argument(self, call: n.Call, template: str, /, **fillers: Filler) -> Edit:
        """Append an argument, such as `dim=$d`."""
        code = self.code(call, template, **fillers)
        if not call.arguments:
            return self._edit(call, (call.end - 1, call.end - 1), code)
        last = call.arguments[-1]
        if precedence(last.value) == BARE and not last.value.parenthesised:
            whole = concatenate([keep(last.value, ATOM), ", ", code])
            return self._edit(call, (last.start, last.end), whole, wraps=True, order=99)
        return self._edit(call, (last.end, last.end), concatenate([", ", code]))

    def insert_before(self, statement: Node, template: str, /, **fillers: Filler) -> Edit:
        """Add statements, or a decorator, on lines of their own."""
        code = self._lines_of(statement, template, fillers)
        return self._around([statement], [code, _newline(statement), _keep_lines([statement])], 2)

    def insert_after(self, statement: Node, template: str, /, **fillers: Filler) -> Edit:
        code = self._lines_of(statement, template, fillers)
        return self._around([statement], [_keep_lines([statement]), _newline(statement), code], 2)

    def enclose(self, statements: Sequence[Node], header: str, /, **fillers: Filler) -> Edit:
        """Put neighbouring statements under a header such as `with torch.no_grad():`."""
        first = statements[0]
        unit = indent_unit(first)
        body = _keep_lines(statements, ("", unit))
        if CELL_BREAK in first.file.text[body.outer[0] : body.outer[1]]:
            raise CannotEdit("the statements lie in several cells")
        code = _laid_out(self.code(first, header, **fillers), first)
        return self._around(statements, [code, _newline(first) + unit, body], 1)

    def unwrap(self, statement: Node, block: Node) -> Edit:
        """Replace a compound statement by one of its blocks."""
        file = statement.file
        outer, inner = file.indent_at(statement.start), file.indent_at(block.start)
        kept = _keep_lines(block.children, (inner[len(outer) :] if inner.startswith(outer) else "", ""))
        if block.label != "inline":  # take in the comments that open the block
            start = block.start
            while file.text[(above := file.line_start(file.line_start(start) - 1)) :].lstrip(" \t").startswith("#"):
                start = above + len(file.indent_at(above))
            kept = kept._replace(outer=(start, kept.outer[1]), inner=(start, kept.outer[1]))
        return Edit(file.path, lines_of([statement]), Code((kept,)), lines_of([statement]), discards=True)

    def drop_import(self, alias: Node, always: bool = False) -> DropImport:
        """Imports that the edits leave unused go by themselves. This is for one that never was used, or cannot stay."""
        return DropImport(alias.file.path, alias.start, always)

    def _lines_of(self, statement: Node, template: str, fillers: dict[str, Filler]) -> Code:
        decorator = template.startswith("@")
        code = _laid_out(self.code(statement, template.removeprefix("@"), **fillers), statement)
        return concatenate(["@" * decorator, code])

    def _around(self, statements: Sequence[Node], pieces: Sequence[Code | Keep | str], order: int) -> Edit:
        if not alone_on_its_lines(statements):
            raise CannotEdit("the statement shares its line with another")
        span = lines_of(statements)
        return Edit(statements[0].file.path, span, concatenate(pieces), span, wraps=True, order=100 * order)


def indent_unit(node: Node) -> str:
    """One level of indentation, as the file writes it."""
    file = node.file
    for block in [*node.ancestors(), *file.nodes]:
        if type(block) is n.Block and block.label != "inline" and block.parent:
            outer, inner = file.indent_at(block.parent.start), file.indent_at(block.start)
            if inner.startswith(outer) and inner != outer:
                return inner[len(outer) :]
    return "    "


def _newline(node: Node) -> str:
    return node.file.newline_at(node.start) + node.file.indent_at(node.start)


def _laid_out(code: Code, node: Node) -> Code:
    def line_break(found: re.Match[str]) -> str:
        return _newline(node) + indent_unit(node) * (len(found[1]) // 4)

    parts = (re.sub(r"\n( *)", line_break, part) if isinstance(part, str) else part for part in code.parts)
    return replace(code, parts=tuple(parts))


def _keep_lines(statements: Sequence[Node], shift: tuple[str, str] = ("", "")) -> Keep:
    found = (string for statement in statements for string in statement.find(n.String)) if any(shift) else ()
    strings = tuple(span for string in found for span in _multiline_tokens(string))
    return Keep(lines_of(statements), lines_of(statements), shift=shift, strings=strings)


def _multiline_tokens(string: Node) -> list[Span]:
    return [(string.start, string.end)] if re.search(r"'''|\"\"\"|\\[\r\n]", string.text) else []


def _token_after(text: str, position: int) -> int:
    while (found := TOKEN.match(text, position)) and found.group(found.lastindex or 0) in ("\n", "\r\n", "\r"):
        position = found.end()
    return found.end(1) if found else position
