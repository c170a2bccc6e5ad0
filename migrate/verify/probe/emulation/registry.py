"""The table of what the era had otherwise, by dotted name. An entry whose change does not apply is never made.

`until` is the id of the change that ended the old behaviour, and `since` that of one which began it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, TypeVar

from .release import ALWAYS, before, is_assumed, rest_on

Function = Callable[..., Any]
F = TypeVar("F")

TENSOR_OPERATOR, ARRAY_OPERATOR, PLAIN_OPERATOR = "<tensor>", "<array>", "<plain>"


@dataclass
class Member:
    value: Callable[[], Any] | None = None
    """Gives what stands in for today's object, or for a missing one."""
    wrappers: list[Function] = field(default_factory=list)
    """Each takes the next one inwards, then the call's arguments. The last is outermost."""
    getter: Function | None = None
    setter: Function | None = None

    def around(self, function: Function) -> Function:
        for wrapper in self.wrappers:
            function = partial(wrapper, function)
        return function


ENTRIES: dict[str, dict[str, Member]] = defaultdict(dict)
"""By the name of a module, class or family of operators, then by member."""
MODULES: dict[str, str | None] = {}
"""Modules that are gone, each with the one that has its contents."""
BUILTINS: dict[int, Function] = {}
"""By the identity of today's builtin."""
PACKAGES: set[str] = set()
"""The top-level names that have entries."""
TRACKERS: list[Function] = []
"""Each wraps every operation on tensors, and takes its name, the operation and its arguments."""


def _applies(until: str, since: str | None) -> bool:
    return before(until) and not (since and before(since))


def _entries(until: str, names: tuple[str, ...], since: str | None = None) -> Iterator[Member]:
    if _applies(until, since):
        for name in names:
            owner, _, member = name.rpartition(".")
            PACKAGES.add(owner.partition(".")[0])
            yield ENTRIES[owner].setdefault(member, Member())


def _resting(wrapper: Function, until: str, since: str | None) -> Function:
    """Where a release is only assumed, the wrapper says so whenever it changes a call or its result."""
    assumed = [change for change in (until, since) if change and is_assumed(change)]

    def outer(today: Function, /, *args: Any, **kwargs: Any) -> Any:
        passed_on = []

        def inner(*given: Any, **named: Any) -> Any:
            result = today(*given, **named)
            if [*map(id, (*given, *named.values()))] == [*map(id, (*args, *kwargs.values()))]:
                passed_on.append(result)
            return result

        result = wrapper(inner, *args, **kwargs)
        if not any(result is each for each in passed_on):
            rest_on(*assumed)
        return result

    return outer if assumed else wrapper


def changed(until: str, *names: str, since: str | None = None) -> Callable[[F], F]:
    """Decorates a wrapper, which is called with today's function and the arguments."""

    def register(wrapper: Any) -> Any:
        for entry in _entries(until, names, since):
            entry.wrappers.append(_resting(wrapper, until, since))
        return wrapper

    return register


def restored(until: str, *names: str) -> Callable[[F], F]:
    """Decorates the object itself: a function, a method, a class or a constant."""

    def register(value: F) -> F:
        computed(until, *names)(lambda: value)
        return value

    return register


def computed(until: str, *names: str) -> Callable[[F], F]:
    """Decorates a function that gives the object when it is asked for."""

    def register(provider: Any) -> Any:
        for entry in _entries(until, names):
            entry.value = provider
        return provider

    return register


def attribute(until: str, name: str, getter: Function | None = None, setter: Function | None = None) -> None:
    for entry in _entries(until, (name,)):
        entry.getter, entry.setter = getter or entry.getter, setter or entry.setter


def builtin(today: Any) -> Callable[[F], F]:
    """Decorates a wrapper for calls of a builtin."""

    def register(wrapper: Any) -> Any:
        BUILTINS[id(today)] = partial(wrapper, BUILTINS.get(id(today), today))
        return wrapper

    return register


def patched(until: str, name: str, *classes: type, since: str | None = None) -> Callable[[F], F]:
    """Decorates a wrapper for a method that torch itself calls, such as a constructor or a layer's `forward`."""

    def patch(kind: type, wrapper: Function) -> None:
        today = getattr(kind, name)

        @wraps(today)
        def method(*args: Any, **kwargs: Any) -> Any:
            return wrapper(today, *args, **kwargs)

        setattr(kind, name, method)

    def register(wrapper: Any) -> Any:
        if _applies(until, since):
            for kind in classes:
                patch(kind, _resting(wrapper, until, since))
        return wrapper

    return register


def renaming(**new_names: str) -> Function:
    """A wrapper for a function whose keywords were renamed."""

    def wrapper(today: Function, *args: Any, **kwargs: Any) -> Any:
        return today(*args, **{new_names.get(name, name): value for name, value in kwargs.items()})

    return wrapper


def defaulting(position: int, name: str, value: Any) -> Function:
    """A wrapper for a function whose default has changed."""

    def wrapper(today: Function, *args: Any, **kwargs: Any) -> Any:
        if len(args) <= position and kwargs.get(name) is None:
            kwargs[name] = value
        return today(*args, **kwargs)

    return wrapper
