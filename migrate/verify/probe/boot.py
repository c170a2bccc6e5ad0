"""Start the probe. Python calls this through `sitecustomize`, before the program's first line."""

from __future__ import absolute_import

import atexit
import os
import sys

from . import hooks, links, log, processes, renames, sites, substitutes
from .settings import SETTINGS
from .stand_ins import windows

MYPY = False
if MYPY:
    from typing import Callable


def start():
    # type: () -> None
    _run_other_sitecustomize()
    install()


def install():
    # type: () -> None
    if not SETTINGS["out"]:
        return
    if os.path.exists(os.path.join(SETTINGS["out"], "stopped")):
        os._exit(0)
    hooks.wrap(os, "fork", log.fork)
    hooks.wrap(os, "_exit", _exit)
    atexit.register(log.end_process)
    _import_from_the_copy()
    if SETTINGS["linked"]:
        links.install()
    if SETTINGS["mounted"]:
        renames.install()
    windows.install()
    substitutes.install()
    processes.install()
    if SETTINGS["pin"]:
        _pin()
    if SETTINGS["record"]:
        _record()
    if SETTINGS["timing"]:
        from . import timing

        timing.install()
    if SETTINGS["emulated"]:
        from . import emulation

        emulation.install()


def _pin():
    # type: () -> None
    from . import align, align_images
    from .pin import dropout, generators, nudges, sets, streams, tensors, ties

    generators.install()
    log.at_exit(streams.report_draws)
    hooks.after_import("torch", tensors.install)
    hooks.after_import("torch", dropout.install)
    if SETTINGS["legacy"]:
        hooks.after_import("torch", align.install)
        align_images.install()
    if SETTINGS["sort_sets"]:
        sets.install()
    if SETTINGS["order_ties"]:
        hooks.after_import("torch", ties.install)
    if SETTINGS["nudge_outputs"]:
        hooks.after_import("torch", nudges.install)


def _record():
    # type: () -> None
    from .pin import clock, pixels
    from .record import coverage, endings, files, forward, loading, places, tests, text, training

    for part in (clock, endings, files, places, tests, text):
        part.install()
    if SETTINGS["pixels"]:
        pixels.install()
    hooks.after_import("torch", lambda torch: log.once("torch"))
    hooks.after_import("torch", forward.install)
    hooks.after_import("torch", loading.install)
    hooks.after_import("torch", training.install)
    if SETTINGS["lines"]:
        coverage.install()


def _exit(native, status):
    # type: (Callable[[int], None], int) -> None
    try:
        # Multiprocessing prints a child's exception itself. Python 2 exits with 255 where it cannot start a program.
        if status not in (0, 255) and "+" in log.State.name and not log.State.muted:
            log.emit("error", message="status {0} in a child process".format(status), site=None)
        log.end_process()
    finally:
        native(status)


def _import_from_the_copy():
    # type: () -> None
    """An editable install or PYTHONPATH may lead to the user's own tree: point it at the same place in ours."""
    sys.path[:] = map(_in_the_copy, sys.path)
    for name, finder in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(finder, "MAPPING"):  # as setuptools writes them
            finder.MAPPING.update({package: _in_the_copy(path) for package, path in finder.MAPPING.items()})
            for folders in getattr(finder, "NAMESPACES", {}).values():
                folders[:] = map(_in_the_copy, folders)


def _in_the_copy(path):
    # type: (str) -> str
    if not os.path.isabs(path) or not sites.in_user_tree(path):
        return path
    real = os.path.join(os.path.realpath(path), "")
    root = max((root for root in SETTINGS["user_roots"] if real.startswith(os.path.join(root, ""))), key=len)
    return str(os.path.normpath(os.path.join(SETTINGS["root"], os.path.relpath(real, root))))


def _run_other_sitecustomize():
    # type: () -> None
    """Ours hides the one that the interpreter may have."""
    home = os.path.dirname(os.path.dirname(sites.PROBE))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != home]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules["sitecustomize"] = ours
