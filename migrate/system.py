"""Whether this system can run a verification at all."""

import os
from importlib import import_module

from migrate.errors import UsageError


def require_posix() -> None:
    """Commands run under `sh`, in process groups, and the probe locks files and sets limits."""
    try:
        able = all(map(import_module, ("fcntl", "resource"))) and os.name == "posix" and hasattr(os, "killpg")
    except ImportError:
        able = False
    if not able:
        raise UsageError("`verify` and --run need Linux or macOS; on Windows, run them in WSL. Rewriting works here.")
