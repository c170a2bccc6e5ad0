"""Collect what today's hooks of one class must do, so that several old hooks can share one new one."""

from collections import defaultdict
from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import CannotEdit, Change
from fixers.queries.classes import ancestors, descendants, family, methods_named, super_calls
from fixers.rewrites.methods import add_after, define, open_with
from fixers.syntax import nodes as n

_PARAMETERS = {
    "on_train_batch_start": ["batch", "batch_idx"],
    "on_train_batch_end": ["outputs", "batch", "batch_idx"],
    "on_validation_batch_end": ["outputs", "batch", "batch_idx", "dataloader_idx=0"],
    "on_test_batch_end": ["outputs", "batch", "batch_idx", "dataloader_idx=0"],
}


class HookPlan:
    def __init__(self, cls: n.ClassDef, callback: bool, context: Context) -> None:
        self.cls, self.context = cls, context
        self.given = ["trainer", "pl_module"] if callback else []
        """What each hook of such a class is given first."""
        self.edits: list[Change] = []
        self.messages: list[str] = []
        self._first: dict[str, list[str]] = defaultdict(list)
        self._last: dict[str, list[str]] = defaultdict(list)
        self._below: dict[str, n.FunctionDef] = {}

    def parameters(self, hook: str) -> list[str]:
        """Without `self`, as the class names them if it has the hook."""
        usual = [*self.given, *(name.partition("=")[0] for name in _PARAMETERS.get(hook, ()))]
        own = self.cls.methods[hook].parameters.items[1:] if hook in self.cls.methods else ()
        if any(each.label.startswith("*") for each in own):
            raise CannotEdit(f"{hook} takes its arguments with a star")
        return [each.name for each in own] or usual

    def is_free(self, hook: str) -> bool:
        """Whether nothing else has the hook, so that an old method can simply take its name."""
        return (
            hook not in self._below
            and not self._has_base(hook)
            and not methods_named(hook, family(self.cls, self.context))
        )

    def run_in(self, hook: str, lines: list[str], below: n.FunctionDef, last: bool = False) -> None:
        """The lines go before what the hook does already, or `last`. A hook that is new stands `below` that method."""
        overriding = methods_named(hook, descendants(self.cls, self.context))
        if not all(map(super_calls, overriding)):
            raise CannotEdit(f"a subclass has its own {hook}, which does not call this class's")
        if last and hook in self.cls.methods and any(self.cls.methods[hook].find(n.Return)):
            raise CannotEdit(f"{hook} may return early")
        (self._last if last else self._first)[hook] += lines
        self._below.setdefault(hook, below)

    def all_edits(self) -> Iterator[Change]:
        yield from self.edits
        added = defaultdict(list)
        for hook, below in self._below.items():
            first, last = self._first[hook], self._last[hook]
            if method := self.cls.methods.get(hook):
                yield from [open_with(method, first, self.context)] if first else []
                end = method.body.statements[-1]
                yield from [self.context.edit.insert_after(end, "\n".join(last))] if last else []
            else:
                inherited = [f"super().{hook}({', '.join(self.parameters(hook))})"] * self._has_base(hook)
                header = f"{hook}({', '.join(['self', *self.given, *_PARAMETERS.get(hook, ())])})"
                added[below].append(define(header, [*first, *inherited, *last]))
        yield from (add_after(below, methods, self.context) for below, methods in added.items())

    def _has_base(self, hook: str) -> bool:
        """Whether a base does something in the hook, as Lightning's own callbacks may, or will after its port."""
        bases = ancestors(self.cls, self.context)
        built_in = any(
            ".callbacks." in it and not it.endswith(".Callback") for it in self.context.facts.bases(self.cls)
        )
        old = any(
            name.endswith(("epoch_end", "epoch_start", "batch_end", "batch_start"))
            for it in bases
            for name in it.methods
        )
        return built_in or old or bool(methods_named(hook, bases))
