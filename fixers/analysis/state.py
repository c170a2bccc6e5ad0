"""The state of the abstract run: scopes, frames, the heap, and what library models may ask of the interpreter."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, Protocol

from fixers.analysis.hints import Hints
from fixers.analysis.observation import Observations
from fixers.analysis.scopes import Bindings
from fixers.analysis.values import BOTTOM, Atom, Function, Object, Value, as_value, join, widened
from fixers.linking.summary import Project
from fixers.releases.changes import first_torch
from fixers.releases.era import Era
from fixers.syntax.base import Node

Env = dict[str, Value]
Cell = tuple[Hashable, str]

MAX_RUNS = 5
"""How often one activation runs before the cells that still grow are widened for it."""
MAX_SOURCES = 32
"""How many sources a cell lists itself. Its stand-in has the rest."""


@dataclass(eq=False, slots=True, repr=False)
class Scope:
    """Its variables, as nested functions and other modules see them, are heap cells owned by the scope."""

    site: int
    kind: str
    """`module`, `class` or `function`."""
    parent: "Scope | None"
    bindings: Bindings
    bases: list[Atom] = field(default_factory=list)
    stars: list[Atom] = field(default_factory=list)
    rebound: set[str] = field(default_factory=set)
    """Names that nested functions assign through `global` or `nonlocal`."""
    serial: int = field(default_factory=count().__next__)

    def __repr__(self) -> str:
        return f"<scope {self.serial:012}>"


@dataclass(eq=False, slots=True, repr=False)
class Activation:
    """One module, or one function with one set of arguments. It runs again when something that it read grows."""

    scope: Scope
    function: Function | None = None
    arguments: tuple[Value, ...] = ()
    call_site: int = -1
    entries: tuple[int, ...] = ()
    """For each argument, the source that stands for it inside, so that callers who pass like values share a run."""
    views: dict[Cell, Value] = field(default_factory=dict)
    """What it reads in place of the cells that still grew after `MAX_RUNS` runs."""
    runs: int = 0
    widenings: int = 0


class Heap:
    """Attributes, container contents, shared variables and results. A cell holds all that was ever written to it."""

    def __init__(self) -> None:
        self.cells: dict[Cell, Value] = {}
        self.stale: dict[Activation, None] = {}
        self.reader: Activation | None = None
        self.passed: dict[int, set[int]] = {}
        """By stand-in, which is a negative source: the sources behind it. They can grow without a rerun."""
        self._stand_ins: dict[Cell, int] = {}
        self._readers: dict[Cell, dict[Activation, None]] = defaultdict(dict)

    def new_stand_in(self) -> int:
        self.passed[made := -len(self.passed) - 1] = set()
        return made

    def read(self, owner: Hashable, name: str) -> Value:
        cell = owner, name
        if (reader := self.reader) is not None:
            if reader.views and cell in reader.views:
                return reader.views[cell]
            self._readers[cell][reader] = None
        return self.cells.get(cell, BOTTOM)

    def write(self, owner: Hashable, name: str, value: Value) -> None:
        cell = owner, name
        old = self.cells.get(cell, BOTTOM)
        if (new := join(old, value)) is old:
            return
        if new.sources:
            if cell not in self._stand_ins:
                self._stand_ins[cell] = self.new_stand_in()
            stand_in = self._stand_ins[cell]
            self.passed[stand_in].update(value.sources)
            listed = new.sources if new.atoms != old.atoms and len(new.sources) <= MAX_SOURCES else old.sources
            new = Value(new.atoms, listed | {stand_in})
        if new != old:
            self.cells[cell] = new
            for reader in self._readers.get(cell, ()):
                if cell in reader.views or reader.runs >= MAX_RUNS and reader not in self.stale:
                    before = reader.views.get(cell, old)
                    reader.views[cell] = widened(before, Value(new.atoms, before.sources or new.sources))
                    if reader.views[cell] == before:
                        continue
                self.stale[reader] = None


class Machine(Protocol):
    project: Project
    heap: Heap
    hints: Hints

    def call(self, callee: Value, call: "Invocation") -> Value: ...
    def attribute(self, frame: "Frame", owner: Value, name: str, node: Node) -> Value: ...
    def call_method(self, receiver: Value, name: str, call: "Invocation") -> Value: ...
    def iterate(self, frame: "Frame", value: Value, node: Node) -> Value: ...
    def subscript(self, frame: "Frame", owner: Value, index: Value, node: Node) -> Value: ...


class Frame:
    """Local variables, followed statement by statement."""

    def __init__(self, machine: Any, scope: Scope, activation: Activation, era: Era) -> None:
        self.machine, self.scope, self.activation, self.era = machine, scope, activation, era
        self.heap: Heap = machine.heap
        self.hints: Hints = machine.hints
        self.values: dict[int, Value] = machine.values
        self.seen: Observations = machine.seen
        self.env: Env = {}
        self.unpublished: set[str] = set()
        self.dead = False
        """Control cannot get here. The code is still read, so that its names resolve."""
        self.returned = self.yielded = BOTTOM
        self.loops: list[tuple[list[Env], list[Env]]] = []
        """For each enclosing loop, the variables at each `break` and at each `continue`."""
        self.settled_loops: dict[int, Env] = {}

    @property
    def split(self) -> bool:
        """Whether Tensors and Variables were two kinds, and nothing had rank 0."""
        return self.before("variables-merged")

    def before(self, change: str) -> bool:
        """Whether the oldest torch that fits the code is from before this change."""
        return self.era.torch < first_torch(change)

    def unsure_of(self, change: str) -> bool:
        """Whether the code may have been written before this change, or after."""
        return self.before(change) and first_torch(change) <= self.machine.newest_at(self.scope.site)

    @cached_property
    def context(self) -> Hashable:
        """Tells apart the objects that one expression makes for different callers and owners."""
        function = self.activation.function
        owners = [getattr(atom, "site", 0) for atom in function.bound.atoms] if function and function.bound else []
        return self.activation.call_site, min(owners, default=0)

    def bind(self, name: str, value: Value) -> None:
        self.env[name] = value
        self.unpublished.add(name)

    def beyond(self, value: Value, what: Hashable, action: Callable[[Value], object]) -> None:
        """Do `action` later to the atoms that a limit cut from the value, so that they too get calls and writes."""
        if value.is_cut:
            self.machine.postponed[self.activation, what] = value, action

    def publish(self) -> None:
        """Let other functions see the variables as they are now."""
        if self.unpublished and self.scope.bindings.visible:
            for name in sorted(self.unpublished & self.env.keys()):
                self.heap.write(self.scope, name, self.env[name])
                self.unpublished.remove(name)


def merge_envs(envs: Sequence[Env]) -> Env:
    merged = dict(envs[0])
    for env in envs[1:]:
        for name, value in env.items():
            old = merged.get(name)
            if old is not value:
                merged[name] = value if old is None else join(old, value)
    return merged


@dataclass(eq=False, slots=True, repr=False)
class Invocation:
    """The arguments of one call."""

    frame: Frame
    node: Node
    args: Sequence[Value] = ()
    keywords: dict[str, Value] = field(default_factory=dict)
    open: bool = False
    """There may be more arguments, behind `*` or `**`."""
    name: str = ""
    """The library function or method being called."""

    @property
    def machine(self) -> Machine:
        return self.frame.machine

    @property
    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]

    @property
    def ready(self) -> bool:
        """False while an argument has no value yet. The activation runs again when it does."""
        return BOTTOM.atoms not in [value.atoms for value in self.values]

    def arg(self, position: int | None, keyword: str | None = None) -> Value | None:
        if keyword in self.keywords:
            return self.keywords[keyword]
        return self.args[position] if position is not None and position < len(self.args) else None

    def const(self, position: int | None, keyword: str | None = None, default: Any = None) -> Any:
        """The argument's constant value, `default` if it is absent, and None if it is not known."""
        value = self.arg(position, keyword)
        return (None if self.open else default) if value is None else value.const

    def with_args(self, *args: Value) -> "Invocation":
        return Invocation(self.frame, self.node, args)

    def shifted(self) -> "Invocation":
        """Without the first argument."""
        return Invocation(self.frame, self.node, self.args[1:], self.keywords, self.open, self.name)

    def elements(self, value: Value) -> Value:
        return self.machine.iterate(self.frame, value, self.node)

    def repeated(self, step: Callable[[Value], Value], value: Value) -> Value:
        """All that a value can become when a step is applied to it any number of times."""
        for rounds in count():
            before, value = value, (join if rounds < 2 else widened)(value, step(value))
            if value.atoms == before.atoms:
                break
        return value

    def new_object(self, name: str, /, **attributes: Value) -> Value:
        made = Object(name, self.node.site, self.frame.context)
        for attribute, value in attributes.items():
            self.frame.heap.write(made, attribute, value)
        return as_value(made)
