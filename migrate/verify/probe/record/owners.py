"""Name a module as the program does: by the variable, attribute or key that holds it."""

from __future__ import absolute_import

import sys

from .. import sites

MYPY = False
if MYPY:
    from typing import Any, Iterator

MOST_ENTRIES = 200


def name_of(module):
    # type: (Any) -> str | None
    """The outermost frame is asked first, where a function's `model` is still `generator` or `critic`."""
    scopes = []  # type: list[dict[str, Any]]
    frame = sys._getframe(1)  # type: Any
    while frame is not None:
        path = sites.user_path(frame.f_code.co_filename)
        if path is not None and not path.startswith("_torch_migrate"):
            scopes[:0] = [frame.f_globals, frame.f_locals]
        frame = frame.f_back
    variables = [[item for item in list(scope.items()) if _is_telling(item[0])] for scope in scopes]
    for scope in variables:
        for name, value in scope:
            if value is module and name != "self":
                return str(name)
        for name, value in scope:
            for step, part in _held_by(value):
                if part is module:
                    return str(step[1:] if name == "self" and step.startswith(".") else name + step)
    return None


def _is_telling(name):
    # type: (Any) -> bool
    return isinstance(name, str) and name != "_" and not name.startswith(("__", "@", "."))


def _held_by(value):
    # type: (Any) -> Iterator[tuple[str, Any]]
    """Looks at no property and calls nothing of the program's."""
    kind = type(value)
    if issubclass(kind, sys.modules["torch"].nn.Module):
        for name, part in sys.modules["torch"].nn.Module.named_modules(value) if "_modules" in vars(value) else ():
            if name:
                yield "." + name, part
    elif issubclass(kind, dict) and dict.__len__(value) <= MOST_ENTRIES:
        for key, part in list(dict.items(value)):
            if isinstance(key, (str, int)):
                yield "[{0!r}]".format(key), part
    elif kind in (list, tuple) and len(value) <= MOST_ENTRIES:
        for index, part in enumerate(value):
            yield "[{0}]".format(index), part
    elif getattr(kind, "__dictoffset__", 0) and not issubclass(kind, (type, type(sys))):
        for name, part in list(_attributes(value).items()):
            yield ".{0}".format(name), part


def _attributes(value):
    # type: (Any) -> dict[str, Any]
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except Exception:  # a proxy may answer with anything
        return {}
