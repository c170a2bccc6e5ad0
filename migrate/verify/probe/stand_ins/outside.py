"""Give paths outside the scratch copy a twin inside it, for made-up files and for what the program writes."""

from __future__ import absolute_import

import contextlib
import functools
import io
import os
import shutil
import sys
import threading

from .. import hooks, sites
from ..settings import SETTINGS
from . import ledger

MYPY = False
if MYPY:
    from typing import Any, Iterator

BUILTINS = sys.modules["builtins" if sys.version_info[0] > 2 else "__builtin__"]
# By module, the functions whose first argument is a path that they read, or change.
READS = {"os": "stat lstat listdir scandir chdir access", "cv2": "imread", "soundfile": "read"}
WRITES = {"os": "mkdir chmod utime remove unlink rmdir", "shutil": "rmtree", "cv2": "imwrite"}
REMOVERS = ("remove", "unlink", "rmdir", "rmtree")
_TEXT = (str, type(b"".decode("ascii")))
_inside = []  # type: list[str]


class _Ours(threading.local):
    busy = False


_ours = _Ours()


@contextlib.contextmanager
def our_own_work():
    # type: () -> Iterator[None]
    """Within it, paths mean what they say and no file is made up."""
    before, _ours.busy = _ours.busy, True
    try:
        yield
    finally:
        _ours.busy = before


def text_of(path):
    # type: (Any) -> str | None
    """None for a descriptor or a stream, and during our own work."""
    path = path.__fspath__() if hasattr(type(path), "__fspath__") else path
    return path if isinstance(path, _TEXT) and path and not _ours.busy else None


def twin(path):
    # type: (str) -> str
    """The path itself, if that lies in the run's folder or is the system's."""
    full = os.path.abspath(path)
    if (full + os.sep).startswith(tuple(_inside)) or "site-packages" in full:
        return path
    return _inside[0] + "outside" + full


def for_reading(path):
    # type: (Any) -> Any
    text = text_of(path)
    if text is None or twin(text) is text:
        return path
    with our_own_work():
        newer = os.path.isfile(twin(text)) or (os.path.isdir(twin(text)) and not os.path.exists(text))
    return twin(text) if newer else path


def for_writing(path, keep=False):
    # type: (Any, bool) -> Any
    """With `keep`, the twin starts as a copy. A library may still keep its caches as it is imported."""
    text = text_of(path)
    if text is None or twin(text) is text:
        return path
    with our_own_work():
        if sites.user_site() is None or sites.within("_find_and_load"):
            return path
        make_folder(os.path.dirname(twin(text)))
        if keep and os.path.isfile(text) and not os.path.exists(twin(text)):
            shutil.copyfile(text, twin(text))
        ledger.tell("outside", os.path.dirname(text))
    return twin(text)


def make_folder(path):
    # type: (str) -> None
    if path and not os.path.isdir(path):
        os.makedirs(path)


def install():
    # type: () -> None
    folders = [os.environ["TMPDIR"], os.path.dirname(SETTINGS["out"]), "/dev", "/proc", "/sys", SETTINGS["follow"]]
    _inside.extend(os.path.join(folder, "") for folder in folders + SETTINGS["lead"] if folder)
    _inside.append(os.path.join(os.path.realpath(_inside[1]), ""))
    for owner in (BUILTINS, io):
        hooks.wrap(owner, "open", _open)
    for name in ("rename", "replace", "symlink", "link"):
        hooks.wrap(os, name, functools.partial(_move, name in ("rename", "replace")))
    for table, around in ((READS, _read), (WRITES, _write)):
        for module, names in table.items():
            hooks.after_import(module, functools.partial(_wrap_all, names.split(), around))
    hooks.after_import("torch", lambda torch: hooks.wrap(torch, "save", _save))


def _wrap_all(names, around, module):
    # type: (list[str], Any, Any) -> None
    for name in names:
        native, wrapper = getattr(module, name, None), hooks.wrap(module, name, functools.partial(around, name))
        for able in (getattr(os, key) for key in dir(os) if key.startswith("supports_")):
            if isinstance(able, set) and native in able:
                able.add(wrapper)


def _open(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    if not args:
        return native(**kwargs)
    mode = str(args[1] if len(args) > 1 else kwargs.get("mode", "r"))
    path = for_writing(args[0], "w" not in mode) if set(mode) & set("wax+") else for_reading(args[0])
    return native(path, *args[1:], **kwargs)


def _read(name, native, *args, **kwargs):
    # type: (str, Any, *Any, **Any) -> Any
    return native(for_reading(args[0]), *args[1:], **kwargs) if args else native(**kwargs)


def _write(name, native, *args, **kwargs):
    # type: (str, Any, *Any, **Any) -> Any
    if not args or kwargs.get("dir_fd") is not None:
        return native(*args, **kwargs)
    path = for_writing(args[0], name in ("chmod", "utime"))
    if name in REMOVERS and path is not args[0] and not os.path.lexists(path) and os.path.lexists(args[0]):
        return None
    return native(path, *args[1:], **kwargs)


def _move(takes_away, native, source, target, *args, **kwargs):
    # type: (bool, Any, Any, Any, *Any, **Any) -> Any
    return native(for_writing(source, True) if takes_away else source, for_writing(target), *args, **kwargs)


def _save(native, obj, f, *args, **kwargs):
    # type: (Any, Any, Any, *Any, **Any) -> Any
    return native(obj, for_writing(f), *args, **kwargs)
