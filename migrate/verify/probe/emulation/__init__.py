"""The era layer's run time: gives instrumented code the behaviour of the releases that it was written for."""

import builtins
from importlib import import_module
from types import ModuleType
from typing import Any

__all__ = ["install"]


class _Unloaded(ModuleType):
    """Stands in until instrumented code first runs, which in many processes it never does."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        runtime = import_module(".runtime", __name__)
        vars(builtins)["_era_"] = runtime
        return getattr(runtime, name)


def install() -> None:
    """Set up the builtin `_era_`. One process has one era, that of its settings."""
    vars(builtins).setdefault("_era_", _Unloaded("_era_"))
