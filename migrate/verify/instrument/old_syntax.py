"""Say in today's grammar what only older Pythons could parse, or parsed with another meaning."""

import re
from functools import cached_property

from fixers.releases.changes import predates
from fixers.releases.era import Era
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.newer import may_name_two_classes
from fixers.syntax.targets import is_stored
from migrate.verify.instrument.rendering import Renderer, as_argument, scope_of

_RESERVED = {"async": "non_blocking", "await": "await_"}
_OLD_PROTOCOLS = {"next", "__nonzero__", "__div__", "__rdiv__", "__idiv__", "__cmp__", "__eq__", "__metaclass__"}
_LITERAL = re.compile(
    r"""#[^\r\n]*|(?P<prefix>[A-Za-z]*)(?P<body>(?P<quote>'''|\"\"\"|'|")(?:\\.|.)*?(?P=quote))""", re.DOTALL
)


class OldSyntax(Renderer):
    def __init__(self, module: n.Module, era: Era) -> None:
        super().__init__(module)
        self.era, self.python2 = era, era.python2
        imports = (node for node in module.statements if isinstance(node, n.ImportFrom))
        self.futures = {alias.label for node in imports if node.label == "__future__" for alias in node.aliases}

    def on_Name(self, node: n.Name) -> str:
        return _RESERVED.get(node.label, node.label)

    def on_Argument(self, node: n.Argument) -> str:
        text = self.spliced(node)
        return _RESERVED[node.label] + text[len(node.label) :] if node.label in _RESERVED else text

    def on_Number(self, node: n.Number) -> str:
        return re.sub(r"^0(?=[0-7]+$)", "0o", node.text.rstrip("lL"))

    def on_String(self, node: n.String) -> str:
        if not self.python2 or node.children:
            return self.spliced(node)
        return _LITERAL.sub(self._literal, node.text)

    def _literal(self, found: re.Match[str]) -> str:
        """In a byte string, `\\u` and `\\N` were no escapes."""
        if not found["body"]:
            return found[0]
        prefix, body = found["prefix"].lower(), found["body"]
        if not prefix and "unicode_literals" not in self.futures:
            body = re.sub(r"\\(.)", lambda escape: "\\" * (escape[1] in "uUN") + escape[0], body)
        return prefix.replace("ur", "r") + body

    def on_Backticks(self, node: n.Backticks) -> str:
        return f"repr(({self.spliced(node, node.start + 1, node.end - 1)}))"

    def on_Print(self, node: n.Print) -> str:
        start = node.destination.outer_start if node.destination else node.start + len("print")
        target = self.breaks(node.start, start) + ("" if node.destination else "None,")
        return f"_era_.print({node.label == ','}, {target}{self.spliced(node, start)})"

    @cached_property
    def print_names(self) -> dict[Node, Node]:
        """The `print` that opens each statement which Python 2 read as its print statement."""
        if not self.python2 or "print_function" in self.futures:
            return {}
        found: dict[Node, Node] = {}
        for statement in self.module.find(n.ExprStatement):
            first = next((node for node in statement.walk() if not node.children), statement)
            if isinstance(first, n.Name) and first.label == "print" and first.start == statement.start:
                call = first.parent
                if not (isinstance(call, n.Call) and any(argument.label for argument in call.arguments)):
                    found[statement] = first
        return found

    @cached_property
    def printing(self) -> set[Node | None]:
        """The nodes that seem to call, index or subtract from `print`."""
        return {name.parent for name in self.print_names.values()} - set(self.print_names)

    def rewrite(self, node: Node) -> str:
        if node in self.printing and not isinstance(node, n.Tuple):
            return self.spliced(node, node.start + len("print"))
        return super().rewrite(node)

    def on_ExprStatement(self, node: n.ExprStatement) -> str:
        if node not in self.print_names:
            return self.spliced(node)
        values = "" if node.value is self.print_names[node] else self.spliced(node)
        return f"_era_.print({node.text.endswith(',')}, None, {values})"

    def on_Keyword(self, node: n.Keyword) -> str:
        parts = node.children
        if node.label == "exec":
            listed = [self.outer(part) for part in parts]
            return f"exec({', '.join(listed)}{self._lost_breaks(node)})"
        if node.label != "raise" or not parts:
            return self.spliced(node)
        if predates(self.era, "generator-stop") and _ends_generator(node):
            return f"return ({self.breaks(node.start, node.end)})"
        if len(parts) > 1 and self.source[parts[0].outer_end : parts[1].outer_start].lstrip().startswith(","):
            return f"raise _era_.exception({self.spliced(node, node.start + len('raise'))})"
        return self.spliced(node)

    def _lost_breaks(self, node: Node) -> str:
        edges = [node.start, *(edge for part in node.children for edge in (part.outer_start, part.outer_end))]
        return "".join(self.breaks(start, end) for start, end in zip(edges[::2], edges[1::2]))

    def on_Handler(self, node: n.Handler) -> str:
        if node.label != "," or not self.python2 and may_name_two_classes(node):
            return self.spliced(node)
        head = self.spliced(node, end=node.type.outer_end) + self.between(node.type, node.target, " as ")
        return head + self.spliced(node, node.target.outer_start)

    def on_ClassDef(self, node: n.ClassDef) -> str:
        defined = {*node.methods}
        for statement in node.body.statements:
            defined |= {target.label for target in statement.targets} if isinstance(statement, n.Assign) else set()
        if self.python2 and defined & _OLD_PROTOCOLS and not any(base.label for base in node.bases.arguments):
            last = node.bases.arguments[-1].outer_end if node.bases.arguments else node.bases.start
            head = self.spliced(node.bases, end=last) + "," if node.bases.arguments else "("
            self.done[node.bases] = f"{head}metaclass=_era_.old_class{self.breaks(last, node.bases.end)})"
        return self.spliced(node)

    def _unpacked(self, parameters: n.Parameters) -> list[tuple[str, str]]:
        """Give each tuple parameter a name. Returns the patterns with those names."""
        found = []
        for parameter in parameters.items:
            if isinstance(target := parameter.target, n.Tuple):
                name = f"_tuple{target.start}"
                found.append((" ".join(re.sub(r"#.*|\\", "", target.text).split()), name))
                self.done[target] = name + self.breaks(target.start, target.end)
                self.done[parameter] = self.spliced(parameter)
        self.done[parameters] = self.spliced(parameters)
        return found

    def on_Lambda(self, node: n.Lambda) -> str:
        if patterns := self._unpacked(node.parameters):
            clauses = " ".join(f"for {pattern} in [{name}]" for pattern, name in patterns)
            self.done[node.body] = f"[{as_argument(node.body, self.done[node.body])} {clauses}][0]"
        return self.spliced(node)

    def on_FunctionDef(self, node: n.FunctionDef) -> str:
        if patterns := self._unpacked(node.parameters):
            self.done[node.body] = self._prefixed(node.body, patterns)
        return self.spliced(node)

    def _prefixed(self, body: n.Block, patterns: list[tuple[str, str]]) -> str:
        """The body, after the unpacking of tuple parameters. No line may be added, so it joins the first one."""
        first, text = body.statements[0], self.done[body]
        if not isinstance(first, n.If | n.For | n.While):
            return "".join(f"{pattern} = {name}; " for pattern, name in patterns) + text
        holder = first.branches[0] if isinstance(first, n.If) else first
        test = first.iterable if isinstance(first, n.For) else holder.children[0]
        binds = ", ".join(_bindings(pattern, name) for pattern, name in patterns)
        self.done[test] = f"({binds}, ({self.done[test]}))[-1]"
        self.done[holder] = self.spliced(holder)
        self.done[first] = self.spliced(first)
        return self.spliced(body)

    def on_Comprehension(self, node: n.Comprehension) -> str:
        """A list comprehension of Python 2 left its variables behind."""
        if self.python2 and node.label == "list" and _can_bind(node):
            for clause in node.clauses:
                leaked = [name for name in clause.target.find(n.Name) if _is_read_later(name, node)]
                for name in leaked:
                    self.done[name] = f"_leaked_{name.label}"
                if leaked:
                    for part in reversed([part for part in clause.target.walk() if part.children]):
                        self.done[part] = self.spliced(part)
                    binds = "".join(f"{name.label} := _leaked_{name.label}, " for name in leaked)
                    end = clause.iterable.outer_end
                    self.done[clause] = f"{self.spliced(clause, end=end)} if ({binds}){self.spliced(clause, end)}"
        return self.spliced(node)


def _bindings(pattern: str, name: str) -> str:
    names = re.findall(r"\w+", pattern)
    flat = f"{name} := [({', '.join(names)},) for {pattern} in [{name}]][0]"
    return ", ".join([f"({flat})", *(f"({part} := {name}[{index}])" for index, part in enumerate(names))])


def _ends_generator(statement: n.Keyword) -> bool:
    raised, scope = statement.children[0], scope_of(statement)
    if (raised.func if isinstance(raised, n.Call) else raised).text != "StopIteration":
        return False
    return any(scope_of(node) is scope for node in scope.find(n.Yield))


def _can_bind(node: n.Comprehension) -> bool:
    """Where `:=` is allowed."""
    return not node.enclosing(n.Comprehension) and not isinstance(scope_of(node), n.ClassDef)


def _is_read_later(name: Node, comprehension: n.Comprehension) -> bool:
    """Whether the next mention in the same scope reads the name, outside any comprehension that binds it anew."""
    scope = scope_of(comprehension)
    for node in scope.find(n.Name):
        if node.label == name.label and node.start >= comprehension.end and scope_of(node) is scope:
            holders = (holder for holder in node.ancestors() if isinstance(holder, n.Comprehension))
            targets = (part for holder in holders for clause in holder.clauses for part in clause.target.walk())
            if not any(part.label == name.label for part in targets):
                return not is_stored(node) or isinstance(node.parent, n.AugAssign)
    return False
