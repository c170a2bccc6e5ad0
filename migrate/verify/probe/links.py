"""Before the program writes to a link that leads to the user's data, make it a file of the scratch copy."""

from __future__ import absolute_import

import functools
import io
import os
import shutil
import sys
import tempfile

from . import hooks
from .settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

_MOST_LINKS = 40


def install():
    # type: () -> None
    for owner in (sys.modules.get("builtins" if sys.version_info[0] > 2 else "__builtin__"), io):
        hooks.wrap(owner, "open", _open)
    hooks.wrap(os, "open", _os_open)
    hooks.after_import("torch", functools.partial(_guard, "save", 1, "f"))
    hooks.after_import("cv2", functools.partial(_guard, "imwrite", 0, "filename"))


def _open(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    mode = str(args[1] if len(args) > 1 else kwargs.get("mode", "r"))
    if set(mode) & set("wa+"):
        _detach(args[0] if args else kwargs.get("file", kwargs.get("name")), "w" not in mode)
    return native(*args, **kwargs)


def _os_open(native, path, flags, *args, **kwargs):
    # type: (Any, Any, int, *Any, **Any) -> Any
    if flags & (os.O_WRONLY | os.O_RDWR) and not flags & os.O_EXCL and kwargs.get("dir_fd") is None:
        _detach(path, not flags & os.O_TRUNC)
    return native(path, flags, *args, **kwargs)


def _guard(name, position, keyword, module):
    # type: (str, int, str, Any) -> None
    """For a function that replaces a file from compiled code."""

    def write(native, *args, **kwargs):
        # type: (Any, *Any, **Any) -> Any
        _detach(args[position] if len(args) > position else kwargs.get(keyword), False)
        return native(*args, **kwargs)

    hooks.wrap(module, name, write)


def _detach(target, with_content):
    # type: (Any, bool) -> None
    link = _way_out(target)
    if link:
        handle, own = tempfile.mkstemp(dir=os.path.dirname(link))
        os.close(handle)
        if with_content:
            shutil.copyfile(link, own)
        os.rename(own, link)


def _way_out(target):
    # type: (Any) -> str | None
    """The last link inside the run's folder, if `target` leads through it to a file outside."""
    path = target.__fspath__() if hasattr(target, "__fspath__") else target  # type: Any
    if not isinstance(path, (bytes, type(u""))) or not os.path.isfile(path):  # fmt: skip
        return None
    path = _native(path)
    inside, last = os.path.join(os.path.dirname(_native(SETTINGS["out"])), ""), None
    for _ in range(_MOST_LINKS):
        path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        if not path.startswith(inside):
            return last
        if not os.path.islink(path):
            break
        last, path = path, os.path.join(os.path.dirname(path), os.readlink(path))
    return None


def _native(path):
    # type: (Any) -> str
    """Python 2 cannot compare text with bytes that are not ASCII."""
    if isinstance(path, str):
        return path
    return os.fsdecode(path) if sys.version_info[0] > 2 else path.encode("utf-8")
