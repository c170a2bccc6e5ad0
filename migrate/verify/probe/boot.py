"""Start the probe. Python calls this through `sitecustomize`, before the program's first line."""

from __future__ import absolute_import

import os
import sys

from . import hooks, log, sites
from .settings import SETTINGS


def start():
    # type: () -> None
    _run_other_sitecustomize()
    if not SETTINGS["out"]:
        return
    if os.path.exists(os.path.join(SETTINGS["out"], "stopped")):
        os._exit(0)
    hooks.wrap(os, "fork", log.fork)
    if SETTINGS["emulated"]:
        from . import era

        era.install(tuple(SETTINGS["era"]["torch"]), tuple(SETTINGS["era"]["python"]))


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
