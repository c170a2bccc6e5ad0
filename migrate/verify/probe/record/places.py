"""Name a file so that both sides name it alike, and report those that are written outside the scratch copy."""

from __future__ import absolute_import

import io
import os
import sys

from .. import hooks, log, sites
from ..settings import SETTINGS
from . import sketch

MYPY = False
if MYPY:
    from typing import Any

TEMPORARY = "$TMPDIR"
NO_RESULTS = ("/dev/", "/proc/", "/sys/")
BOOKKEEPERS = ("torch", "tempfile", "multiprocessing", "_pytest", "py", "filelock", "numba", "urllib")

_temporary = os.environ.get("TMPDIR")
_reported = set()  # type: set[str]


def install():
    # type: () -> None
    for owner in (sys.modules.get("builtins" if sys.version_info[0] > 2 else "__builtin__"), io):
        hooks.wrap(owner, "open", _open)
    for name in ("rename", "replace"):
        hooks.wrap(os, name, _rename)
    hooks.after_import("h5py", lambda h5py: hooks.wrap(h5py.File, "__init__", _open_hdf5))
    hooks.after_import("sqlite3", lambda sqlite: hooks.wrap(sqlite, "connect", _connect))


def filename(target):
    # type: (Any) -> str | None
    """Of a path or an open file."""
    name = target.__fspath__() if hasattr(target, "__fspath__") else getattr(target, "name", target)
    if not isinstance(name, sketch.TEXT):
        return None
    if isinstance(name, str):
        return name
    return os.fsdecode(name) if sys.version_info[0] > 2 else name.encode("utf-8")  # type: ignore[attr-defined]


def place(name):
    # type: (str) -> str
    """Relative to the project's root if this run has the file to itself, and else absolute."""
    path = os.path.abspath(name)
    root, out = (str(filename(SETTINGS[key])) for key in ("root", "out"))
    if _temporary and path.startswith(os.path.join(_temporary, "")):
        return os.path.join(TEMPORARY, os.path.relpath(path, _temporary))
    return os.path.relpath(path, root) if path.startswith(os.path.join(os.path.dirname(out), "")) else path


def _open(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    mode = str(args[1] if len(args) > 1 else kwargs.get("mode", "r"))
    if set(mode) & set("wax+"):
        _report(args[0] if args else kwargs.get("file", kwargs.get("name")), "a" in mode)
    return native(*args, **kwargs)


def _rename(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if len(args) == 2 and not kwargs:
        _report(args[1])
    return native(*args, **kwargs)


def _open_hdf5(native, file, *args, **kwargs):
    # type: (Any, Any, *Any, **Any) -> None
    if args and (args[1] if len(args) > 1 else kwargs.get("mode")) not in (None, "r"):
        _report(args[0])
    native(file, *args, **kwargs)


def _connect(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if args and not os.path.exists(filename(args[0]) or "."):  # one that is there may only be read
        _report(args[0])
    return native(*args, **kwargs)


def _report(target, appends=False):
    # type: (Any, bool) -> None
    name = filename(target)
    path = os.path.abspath(name or os.devnull)
    if path in _reported or path.startswith(NO_RESULTS + (str(filename(SETTINGS["out"])),)):
        return
    shown = place(path)
    if shown.startswith(("/", "../", TEMPORARY)) and _is_result(path):
        _reported.add(path)
        earlier = os.path.getsize(path) if appends and os.path.isfile(path) else 0
        log.emit("wrote", path=shown, real=path, earlier=earlier)


def _is_result(path):
    # type: (str) -> bool
    """Libraries keep caches and settings of their own: in hidden folders, or as they are imported."""
    library = sites.calling_module()
    if not library:
        return True
    hidden = os.sep + "." in path or "site-packages" in path or "/Library/Caches/" in path
    by_itself = library.split(".")[0] in BOOKKEEPERS or sites.within("<module>") or sites.user_site() is None
    return not (hidden or by_itself)
