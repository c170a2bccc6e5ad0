"""The base of rules that are a table of renamed keyword arguments."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from fixers.context import Context
from fixers.findings import Proposal, fixed
from fixers.rule import Rule
from fixers.syntax.nodes import Call


class KeywordRule(Rule):
    keywords: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    """By function: each old keyword with its new one."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.calls = tuple(cls.keywords)

    def transform(self, call: Call, context: Context) -> Iterator[Proposal]:
        names = self.keywords.get(context.name(call.func) or "", {})
        for argument in call.arguments:
            if new := names.get(argument.label):
                yield fixed(f"{argument.label}= is now {new}=.", context.edit.rename(argument, new))
