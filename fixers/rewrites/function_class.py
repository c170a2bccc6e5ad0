"""The edits that turn the body of an instance-style autograd Function into static methods."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fixers.context import Context
from fixers.edits.model import CannotEdit, Edit
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_HELPER = "configure"


@dataclass(eq=False, repr=False)
class FunctionClass:
    """A subclass of `autograd.Function` that is to be ported."""

    cls: n.ClassDef
    context: Context
    settings_first: bool
    """Whether the constructor's arguments go before the inputs."""

    @property
    def settings(self) -> list[n.Parameter]:
        constructor = self.cls.methods.get("__init__")
        return list(constructor.parameters.items[1:]) if constructor else []

    @property
    def inputs(self) -> list[n.Parameter]:
        return list(self.cls.methods["forward"].parameters.items[1:])

    def edits(self) -> Iterator[Edit]:
        constructor = self.cls.methods.get("__init__")
        assignments = self._plain_assignments(constructor) if constructor else []
        for method in self.cls.methods.values():
            if method is constructor and assignments is not None:
                yield self._removed(method)
            elif not method.decorators and method.parameters.items:
                yield self.context.edit.insert_before(method, "@staticmethod")
                yield from self._on_context(method)
            elif method.decorators[0].label not in ("staticmethod", "classmethod"):
                raise CannotEdit(f"{method.label} is decorated")
        if constructor and assignments is None:
            yield self.context.edit.replace(constructor.name, _HELPER)
            yield from map(self.context.edit.delete, filter(_calls_base, constructor.body.statements))
            assignments = [f"{self.cls.label}.{_HELPER}({', '.join(['ctx', *self._names()])})"]
        if assignments:
            body = self.cls.methods["forward"].body.statements
            first = body[1] if len(body) > 1 and _is_docstring(body[0]) else body[0]
            yield self.context.edit.insert_before(first, "\n".join(assignments))
        if self.settings:
            yield self._signature()
            yield from self._gradients()

    def _names(self) -> list[str]:
        """What `forward` calls the settings: never a name that it already reads."""
        taken = {it.label for it in self.cls.methods["forward"].find(n.Name)}
        return [f"{it.name}_" if it.name in taken else it.name for it in self.settings]

    def _plain_assignments(self, constructor: n.FunctionDef) -> list[str] | None:
        """The constructor as lines for `forward`, if all it does is store its arguments and constants."""
        names = dict(zip((it.name for it in self.settings), self._names()))
        lines = []
        for statement in constructor.body.statements:
            match statement:
                case n.Assign(targets=[n.Attribute(value=n.Name()) as target], value=n.Name() | n.Number() as value):
                    lines.append(f"ctx.{target.label} = {names.get(value.label, value.text)}")
                case _ if not (_calls_base(statement) or _is_docstring(statement) or statement.label == "pass"):
                    return None
        return lines

    def _removed(self, method: n.FunctionDef) -> Edit:
        """The blank lines that part it from the next method go with it."""
        file, edit = method.file, self.context.edit.delete(method)
        end = edit.span[1]
        while (
            not file.text[(start := file.next_line_start(end)) : file.line_end(start)].strip() and start < self.cls.end
        ):
            end = file.line_end(start)
        return replace(edit, span=(edit.span[0], end))

    def _on_context(self, method: n.FunctionDef) -> Iterator[Edit]:
        """The context is no instance of the class, so methods and constants are reached through the class."""
        me, edit = method.parameters.items[0].name, self.context.edit
        if me != "ctx" and any(it.label == "ctx" for it in method.find(n.Name)) or method.label == _HELPER:
            raise CannotEdit(f"the name ctx or {_HELPER} is taken")
        constants = {it.label for line in self.cls.body.statements if type(line) is n.Assign for it in line.targets}
        skipped = [it for it in method.body.statements if method.label == "__init__" and _calls_base(it)]
        for name in method.find(n.Name):
            member = name.parent
            if name.label != me or any(it.contains(name) for it in skipped):
                continue
            if not isinstance(member, n.Attribute) or member.label not in {*constants, *self.cls.methods}:
                yield from [edit.replace(name, "ctx")] if me != "ctx" else []
                continue
            if is_stored(member):
                raise CannotEdit(f"{member.label} belongs to both the class and the instance")
            yield edit.replace(name, self.cls.label)
            if member.label in self.cls.methods and not self.cls.methods[member.label].decorators:
                yield self._passing_context(member)

    def _passing_context(self, member: n.Attribute) -> Edit:
        call = member.parent
        if not isinstance(call, n.Call) or member.label in ("forward", "backward"):
            return self.context.edit.wrap(member, "functools.partial($it, ctx)")
        if not call.arguments:
            return self.context.edit.add_argument(call, "ctx")
        start = call.file.text.index("(", member.end)
        return self.context.edit.splice(call, start, start + 1, "(ctx, ")

    def _signature(self) -> Edit:
        names = self._names()
        if not self.settings_first:
            names = [f"{name}={it.default.text}" if it.default else name for name, it in zip(names, self.settings)]
        parameters = self.cls.methods["forward"].parameters
        end = parameters.items[0 if self.settings_first else -1].end
        return self.context.edit.splice(parameters, end, end, "".join(f", {name}" for name in names))

    def _gradients(self) -> Iterator[Edit]:
        """Each setting is one more input, and gets None for a gradient."""
        edit, count = self.context.edit, len(self.settings)
        for asked in self.cls.find(n.Attribute):
            if asked.label != "needs_input_grad":
                continue
            index = asked.parent.index if isinstance(asked.parent, n.Subscript) else None
            if index is None or not index.text.isdigit():
                yield edit.wrap(asked, f"$it[{count}:]" if self.settings_first else f"$it[:{len(self.inputs)}]")
            elif self.settings_first:
                yield edit.replace(index, str(int(index.text) + count))
        backward, nones = self.cls.methods.get("backward"), ", ".join(["None"] * count)
        for result in backward.find(n.Return) if backward else ():
            if result.enclosing(n.FunctionDef) is backward and result.value:
                own = self._spread(result.value)
                parts = f"{nones}, {own}" if self.settings_first else f"{own}, {nones}"
                items = list(result.value.children) if isinstance(result.value, n.Tuple) else result.value
                yield edit.replace(result, f"return {parts}", own=items)

    def _spread(self, result: Node) -> str:
        if isinstance(result, n.Tuple):
            return "$own"
        several = len(self.inputs) > 1 or any(it.label for it in self.inputs)
        value = self.context.value(result)
        if value.is_tensor or not several and self.context.facts.items(value) is None:
            return "$own"
        return "*$own"


def _is_docstring(statement: Node) -> bool:
    return isinstance(statement, n.ExprStatement) and isinstance(statement.value, n.String)


def _calls_base(statement: Node) -> bool:
    call = statement.value if isinstance(statement, n.ExprStatement) else None
    return isinstance(call, n.Call) and call.method == "__init__"
