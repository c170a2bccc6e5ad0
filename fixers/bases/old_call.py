"""What the rules for old solvers, factorisations and transforms share."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from fixers.context import Context
from fixers.edits.model import Code, Edit
from fixers.edits.templates import Filler
from fixers.findings import Proposal, todo
from fixers.queries.arguments import bind_values
from fixers.queries.origins import is_unread
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_COMMON_METHODS = ("solve", "fft", "ifft", "lu", "lstsq", "stft", "istft")
_ALSO_ELSEWHERE = ("cholesky", "qr", "eig", "symeig", "matrix_rank", "triangular_solve")
"""Lazy matrices and other libraries' classes have these methods too."""
_FIRST_FIELDS = ("solution", "eigenvalues")


class OldCall(NamedTuple):
    op: str
    call: n.Call
    given: dict[str, Node]
    context: Context

    def code(self, template: str, **more: Filler) -> Code:
        """The arguments fill the holes that are named after their parameters."""
        return self.context.edit.code(self.call, template, **{**self.given, **more})

    def replaced(self, template: str, node: Node | None = None, **more: Filler) -> Edit:
        return self.context.edit.replace(node or self.call, template, **{**self.given, **more})

    def flag(self, name: str, default: bool) -> bool | None:
        """None unless it is written as a literal."""
        if name not in self.given:
            return default
        return {"True": True, "1": True, "False": False, "0": False}.get(self.given[name].text)

    def choice(self, name: str, default: bool, if_true: Filler, if_false: Filler) -> Code:
        template = {True: "$yes", False: "$no", None: f"$yes if ${name} else $no"}[self.flag(name, default)]
        return self.code(template, yes=if_true, no=if_false)

    def truth(self, name: str, default: bool) -> Code:
        """The flag as a real bool, which is all that today's functions take."""
        if (flag := self.flag(name, default)) is not None:
            return self.code(str(flag))
        return self.code(f"${name}" if self.context.value(self.given[name]).is_scalar("bool") else f"bool(${name})")

    def keyword(self, name: str, default: bool, new: str = "") -> list[Code]:
        """The flag as a keyword argument whose default is now False; nothing if that is its value."""
        if self.flag(name, default) is False:
            return []
        return [self.code(f"{new or name}=$value", value=self.truth(name, default))]

    def first_only(self, first: Code) -> list[Edit] | None:
        """Put `first` for the first of the two results, if the code wants no more than that."""
        edit, parent = self.context.edit, self.call.parent
        match parent:
            case n.Subscript(index=n.Number(label="0")) if parent.value is self.call:
                return [edit.replace(parent, "$first", first=first)]
            case n.Attribute(label=field) if field in _FIRST_FIELDS:
                return [edit.replace(parent, "$first", first=first)]
            case n.Assign(targets=[n.Tuple(children=[wanted, other]) | n.List(children=[wanted, other]) as both]):
                if is_unread(other):
                    return [edit.replace(both, "$it", it=wanted), edit.replace(self.call, "$first", first=first)]
        return None

    @property
    def read_by_field(self) -> bool:
        """Whether the result is used as a named tuple."""
        return any(isinstance(use.parent, n.Attribute) for use in self.context.facts.uses(self.call))


class OldCallRule(Rule):
    signatures: ClassVar[Mapping[str, str]] = {}
    """The old parameters of each function, which was a method of its first argument too."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.calls = tuple(f"torch.{name}" for name in cls.signatures)
        cls.methods = tuple(cls.signatures)

    def transform(self, call: n.Call, context: Context) -> Outcome:
        module, _, op = (context.name(call.func) or "").rpartition(".")
        method = None if module == "torch" else context.tensor_call(call)
        if module != "torch":
            if not method or not _is_tensor(method.subject, method.op, context):
                return None
            op = method.op
        if op not in self.signatures:
            return None
        given = bind_values(call, self.signatures[op], method.subject if method and not method.skip else None)
        if given is None:
            return todo(f"torch.{op} has changed, and these arguments need porting by hand. {self.summary}")
        ported = self.port(OldCall(op, call, given, context))
        if (
            method
            and op in _ALSO_ELSEWHERE
            and not context.value(method.subject).tensors
            and isinstance(ported, Proposal)
        ):
            return todo(f"If this is a tensor, its {op} has changed. {ported.message}", ported.edits)
        return ported

    def port(self, old: OldCall) -> Outcome:
        raise NotImplementedError


def _is_tensor(subject: Node, op: str, context: Context) -> bool:
    value = context.value(subject)
    if value.tensors:
        return True
    return op not in _COMMON_METHODS and context.uses_torch(subject) and not value.common("foreign")
