"""Record how a process ends, and whether it took project code from outside the scratch copy."""

from __future__ import absolute_import

import os
import re
import sys
import threading

from .. import hooks, log, sites
from ..settings import SETTINGS

MYPY = False
if MYPY:
    from typing import Any

LONG_LINE = 150


def install():
    # type: () -> None
    hooks.wrap(sys, "excepthook", _uncaught)
    hooks.wrap(threading, "excepthook", _uncaught_in_thread)
    log.at_exit(_report_outsiders)


def describe_failure(failure):
    # type: (Any) -> dict[str, Any]
    """The message and the user's innermost line, from the triple that `sys.exc_info` gives."""
    if failure is None:
        return {"message": "", "site": None}
    kind, error, traceback = failure
    site = None  # type: Any
    while traceback is not None:
        path = sites.user_path(traceback.tb_frame.f_code.co_filename)
        site = site if path is None else (path, traceback.tb_lineno)
        traceback = traceback.tb_next
    if isinstance(error, SyntaxError) and error.filename and sites.user_path(error.filename):
        site = sites.user_path(error.filename), error.lineno
    try:
        text = str(error)
    except Exception:
        text = repr(error)
    return {"message": "{0}: {1}".format(kind.__name__, _gist(text)).rstrip(":. "), "site": site}


def _gist(text):
    # type: (str) -> str
    """The first line without colours, or its first sentence if it is long."""
    line = re.sub("\x1b\\[[0-9;]*m", "", text.strip().split("\n")[0])
    return line if len(line) <= LONG_LINE else line.split(". ")[0][: 2 * LONG_LINE]


def _uncaught(native, *failure):
    # type: (Any, *Any) -> None
    log.emit("error", **describe_failure(failure))
    native(*failure)


def _uncaught_in_thread(native, failure):
    # type: (Any, Any) -> None
    described = describe_failure(tuple(failure)[:3])
    if described["site"] and failure.exc_type is not SystemExit:
        log.emit("error", **described)
    native(failure)


def _report_outsiders():
    # type: () -> None
    """List modules that lie in the user's own tree, or in an installed package that the project also has."""
    root = SETTINGS["root"]
    own = {name: home for home in _homes(root) for name in os.listdir(os.path.join(root, home))}
    for name, module in list(sys.modules.items()):
        path = vars(module).get("__file__") if isinstance(module, type(sys)) else None
        if not isinstance(path, str) or not os.path.isabs(path) or path.startswith(root + os.sep):
            continue
        top = name.split(".")[0]
        if sites.in_user_tree(path):
            log.emit("outsider", name=name, path=path, certain=True)
        elif top in own or top + ".py" in own:
            log.emit("outsider", name=name, path=path, certain=False, home=own.get(top, own.get(top + ".py")))


def _homes(root):
    # type: (str) -> list[str]
    """Where a project may keep its packages, the likeliest last."""
    return [name for name in ("python", "lib", "libs", "src", "") if os.path.isdir(os.path.join(root, name))]
