"""Torch is loaded, but a program sees it only from its own `import torch` on, and only if that would load the same."""

import copy
import importlib
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .variables import READ_AT_START, changed

STAGES = ("torch", "torch.fx.experimental.symbolic_shapes", "torch._dynamo")
"""Torch imports the later ones in the first backward pass and with the first optimizer, which takes as long again."""


class Stage:
    """What one import brought."""

    def __init__(self, name: str) -> None:
        modules, env, filters = set(sys.modules), dict(os.environ), list(warnings.filters)
        self.read: set[str] = set()
        """The variables that its Python code asked for."""
        os.environ.get = lambda key, default=None: self.read.add(key) or Mapping.get(os.environ, key, default)  # type: ignore
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            if "torch" not in sys.modules or error.name != name:
                raise
        finally:
            del os.environ.get
        self.modules = {name: module for name, module in sys.modules.items() if name not in modules}
        self.env = {key: value for key, value in os.environ.items() - env.items() if env["TMPDIR"] not in value}
        self.filters = [each for each in warnings.filters if each not in filters]
        self.own = {name: module for name, module in self.modules.items() if name.startswith(("torch", "functorch"))}
        self.attributes: list[tuple[dict[str, Any], str, ModuleType]] = []
        """Where the packages of earlier stages hold its modules."""

    def hide(self) -> None:
        for name, module in self.own.items():
            parent, _, last = name.rpartition(".")
            scope = getattr(sys.modules.get(parent), "__dict__", {})
            if parent not in self.own and scope.get(last) is module:
                self.attributes.append((scope, last, scope.pop(last)))
            del sys.modules[name]
        warnings.filters[:] = [each for each in warnings.filters if each not in self.filters]  # type: ignore[index]

    def show(self) -> None:
        sys.modules.update(self.own)
        for scope, name, module in self.attributes:
            scope[name] = module
        for key, value in self.env.items():
            os.environ.setdefault(key, value)
        warnings.filters[:0] = self.filters  # type: ignore[index]


class Hidden:
    """Making one imports torch. In a program it is the first finder of modules."""

    def __init__(self) -> None:
        self._env = dict(os.environ)
        self._stages = [Stage(STAGES[0])]
        self._first, torch = self._stages[0], sys.modules["torch"]
        names = dict(vars(torch))
        self._stages += map(Stage, STAGES[1:])
        vars(torch).update(names)  # dynamo wraps `manual_seed` in a function that imports dynamo
        if torch.cuda.is_initialized():
            raise RuntimeError("CUDA does not survive a fork")
        self.modules = set(sys.modules)
        self._names = {name.partition(".")[0] for name in self.modules} - set(sys.builtin_module_names)
        self._folders = set(sys.path)
        for stage in reversed(self._stages):
            stage.hide()

    def suits(self, env: Mapping[str, str]) -> bool:
        return not changed(self._env, env)

    def install(self, start_afresh: Callable[[str], None], imported: Callable[[Iterable[str]], None]) -> None:
        """`start_afresh` gets the reason why this fork will not do, and `imported` the modules that have appeared."""
        self._start_afresh, self._imported = start_afresh, imported
        sys.meta_path.insert(0, self)

    def check_path(self) -> None:
        """A module that is loaded already must not keep the program from one of its own with that name."""
        for folder in {os.path.abspath(each) for each in sys.path if isinstance(each, str)} - self._folders:
            self._folders.add(folder)
            if "site-packages" in folder:  # OpenCV adds its own folder while it loads, and that has a `typing`
                continue
            entries = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ()
            for name in {entry.partition(".")[0] for entry in entries} & self._names - {"__main__"}:
                folders = [each for each in sys.path if isinstance(each, str)]
                found = PathFinder.find_spec(name, folders)
                if found and found.origin and found.origin.startswith(os.path.join(folder, "")):
                    self._start_afresh(f"it has its own module {name}")

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        self.check_path()
        for stage in self._stages:
            if spec := copy.copy(getattr(stage.own.get(name), "__spec__", None)):
                spec.loader = _Shower(spec.loader, lambda stage=stage: self._show(stage))  # type: ignore[misc]
                return spec
        return None

    def _show(self, last: Stage) -> None:
        while last in self._stages:
            stage = self._stages.pop(0)
            for name in changed(self._env, os.environ):
                if name in stage.read or (stage is self._first and not name.startswith(READ_AT_START)):
                    self._start_afresh(f"it sets {name} before torch is imported")
            for name, module in stage.modules.items():
                if name not in stage.own and name != "__mp_main__" and sys.modules.get(name) is not module:
                    self._start_afresh(f"it replaces the module {name}")
            stage.show()
            self._env |= {name: value for name, value in stage.env.items() if name not in self._env}
            self._imported(stage.own)


class _Shower:
    """A loader. The import takes its result from `sys.modules`, so the empty module that it made is dropped."""

    def __init__(self, loader: Any, show: Callable[[], None]) -> None:
        self._loader, self._show = loader, show

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self._show()
