"""The era layer's run time: gives instrumented code the behaviour of the releases that it was written for."""

import builtins
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

from . import release

__all__ = ["install"]


class _Unloaded(ModuleType):
    """Stands in until instrumented code first runs, which in many processes it never does."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        runtime = import_module(".runtime", __name__)
        vars(builtins)["_era_"] = runtime
        return getattr(runtime, name)


def install(
    torch_version: Sequence[int], python_version: Sequence[int], packages: Mapping[str, Sequence[Sequence[int]]]
) -> None:
    """Set up the builtin `_era_`. One process has one era."""
    release.torch = torch_version[0], torch_version[1]
    release.python = python_version[0], python_version[1]
    release.packages = {name: [*map(tuple, releases)] for name, releases in packages.items()}
    vars(builtins).setdefault("_era_", _Unloaded("_era_"))
