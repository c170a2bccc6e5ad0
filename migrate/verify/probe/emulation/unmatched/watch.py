"""Put a test on the functions in which a change shows."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from ... import sites
from ...settings import SETTINGS
from ..registry import Function, changed, patched
from ..release import meet


class Met(NamedTuple):
    """A call that has returned. A method's first argument is its object."""

    result: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def argument(self, position: int, name: str, default: Any = None) -> Any:
        return self.args[position] if len(self.args) > position else self.kwargs.get(name, default)

    @property
    def first(self) -> Any:
        return self.args[0] if self.args else next(iter(self.kwargs.values()))


Test = Callable[[Met], Any]
"""Whether a call meets the change. It may answer with a function, which is given what to call once that is certain."""


def always(call: Met) -> bool:
    return True


def subjects(change: str) -> list[str]:
    """Where the sweep found the change, as far as the era lies before what it found there."""
    return list(SETTINGS["era"]["unmatched"].get(change, ())) if SETTINGS["record"] else []


def _observe(change: str, operation: str, test: Test, today: Function, /, *args: Any, **kwargs: Any) -> Any:
    in_place = operation.endswith("_") and not operation.endswith("__") and args and hasattr(args[0], "clone")
    given = (args[0].detach().clone(), *args[1:]) if in_place else args
    result = today(*args, **kwargs)
    try:
        answer = test(Met(result, given, kwargs))
    except (RuntimeError, TypeError, AttributeError, IndexError, ValueError):
        return result  # a meta or sparse tensor, or an overload that the old release did not have
    if callable(answer):
        answer(partial(meet, change, operation, sites.user_site()))
    elif answer:
        meet(change, operation)
    return result


def watch(change: str, test: Test, *names: str) -> None:
    """In the project's own calls of these functions and methods, and those of the layers that use the facade."""
    for name in names if SETTINGS["record"] else ():
        changed(change, name)(partial(_observe, change, _shown(name), test))


def watch_class(change: str, test: Test, kind: type, method: str = "__init__") -> None:
    """In every call of a method, torch's own included."""
    if SETTINGS["record"]:
        name = kind.__name__.lstrip("_") + ("" if method in ("__init__", "forward") else f".{method.strip('_')}")
        patched(change, method, kind)(partial(_observe, change, name, test))


def watch_subjects(change: str, usual: Test | None, special: Mapping[str, Test | None] = {}) -> None:
    """In each function of torch's where the sweep found it. `special` has other tests by a function's last name."""
    names = {name: subject.rpartition(".")[2] for subject in subjects(change) for name in _spellings(subject)}
    for name, last in names.items():
        if test := special.get(last.rstrip("_"), usual):
            watch(change, test, name)


def _spellings(subject: str) -> Iterator[str]:
    """What was found in a function holds for its methods too. Layers call the functions."""
    import torch

    home, _, name = subject.rpartition(".")
    if home == "F":
        yield f"torch.nn.functional.{name}"
    elif home == "torch.linalg":
        yield subject
    elif home in ("torch", "Tensor"):
        name = name.rstrip("_")
        yield from (f"torch.{name}",) * hasattr(torch, name)
        yield from (f"torch.Tensor.{each}" for each in (name, f"{name}_") if hasattr(torch.Tensor, each))


def _shown(name: str) -> str:
    """Such as `F.relu6`, `Tensor.sort` or `ImageOps.fit`."""
    return ".".join(name.replace("torch.nn.functional", "F").replace("<tensor>", "Tensor").split(".")[-2:])
