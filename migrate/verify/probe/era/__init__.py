"""The era layer's run time: gives instrumented code the behaviour of the releases that it was written for."""

import builtins
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

from . import release

__all__ = ["as_input", "install"]


class _Unloaded(ModuleType):
    """Stands in until instrumented code first runs, which in many processes it never does."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        runtime = import_module(".runtime", __name__)
        vars(builtins)["_era_"] = runtime
        return getattr(runtime, name)


def install(torch_version: Sequence[int], python_version: Sequence[int]) -> None:
    """Set up the builtin `_era_`. One process has one era."""
    release.torch = torch_version[0], torch_version[1]
    release.python = python_version[0], python_version[1]
    vars(builtins).setdefault("_era_", _Unloaded("_era_"))


def as_input(value: Any) -> Any:
    """Make tensors that were built outside the user's code into what its modules were called with: 0.3's Variables."""
    if release.before(0, 4) and "torch" in sys.modules:
        import_module(".tensors.kinds", __name__).promote(value)
    return value
