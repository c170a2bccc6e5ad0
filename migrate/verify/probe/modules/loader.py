"""Import the project's files one statement at a time, leaving out what the plan skips and surviving what fails."""

from __future__ import absolute_import
import __future__

import argparse
import ast
import os
import re
import sys
import types

from .. import hooks, sites
from . import limits

MYPY = False
if MYPY:
    from typing import Any, Iterator

_MISSING = re.compile(r"No module named '?([\w.]+)")


class Absent(types.ModuleType):
    """Takes the place of a package that is not installed, so that the rest of its import statement runs."""

    def __getattr__(self, name):
        # type: (str) -> Any
        if name.startswith("__"):
            raise AttributeError(name)
        raise ImportError("needs {}, which is not installed".format(self.__name__))


class Loader(object):
    def __init__(self, plans, seconds):
        # type: (dict[str, Any], float) -> None
        """`seconds` is the limit for each statement."""
        self.plans, self.seconds = plans, seconds
        self.entry, self.root = "", os.getcwd()
        self.failures = []  # type: list[tuple[str, int, BaseException]]
        self.classes = []  # type: list[tuple[int, dict[str, Any]]]
        """The classes that the entry file had after each of its statements, by the statement's line."""

    def load(self, path):
        # type: (str) -> Any
        """Import a file the way its folder suggests: as part of a package, if it lies in one."""
        self.entry, self.classes = path, []
        _use_default_arguments(path)
        self._take_over_imports()
        filename = os.path.abspath(path)
        folder = top = os.path.dirname(filename)
        packages = []  # type: list[str]
        while os.path.exists(os.path.join(top, "__init__.py")) and len(top) >= len(os.getcwd()):
            top, package = os.path.split(top)
            packages.insert(0, package)
        parents = [os.path.abspath("/".join(path.split("/")[:depth]) or ".") for depth in range(path.count("/"))]
        # A package's own folder comes last, where its modules cannot hide the standard library's.
        sys.path[:] = [top] + sys.path[1:] + [folder] + parents[::-1]
        os.chdir(folder)
        stem = os.path.splitext(os.path.basename(path))[0]
        if packages and not any("." in part for part in packages + [stem]):
            name = str(".".join(packages + [stem] * (stem != "__init__")))
            __import__(name)
            if self.classes:
                return sys.modules[name]
        name = str(stem.replace(".", "_"))
        module = types.ModuleType(name if name not in sys.modules else "_entry_")
        module.__file__ = filename
        sys.modules[module.__name__] = module
        self._run(module, filename)
        return module

    def definition(self, path, name):
        # type: (str, str) -> Any
        """A class or function of any file. The entry file must have been loaded."""
        for module in list(sys.modules.values()):
            facts = getattr(module, "__dict__", {})
            if name in facts and sites.user_path(facts.get("__file__") or "") == path:
                return facts[name]
        state = self.entry, self.classes, os.getcwd(), list(sys.path)
        os.chdir(self.root)
        try:
            return getattr(self.load(path), name)
        finally:
            self.entry, self.classes = state[:2]
            os.chdir(state[2])
            sys.path[:] = state[3] + [folder for folder in sys.path if folder not in state[3]]

    def class_at(self, line, name):
        # type: (int, str) -> Any
        """The class that the entry file defined on a line, even if a later one took its name."""
        return ([classes.get(name) for first, classes in self.classes if first <= line] or [None])[-1]

    def require_torch_imports(self):
        # type: () -> None
        """A file that imports what torch no longer has cannot run at all, whatever its classes need."""
        for path, line, error in self.failures:
            if any(at == line and name.split(".")[0] == "torch" for at, name in self.plans[path]["imports"]):
                raise error

    def _take_over_imports(self):
        # type: () -> None
        if sys.version_info[0] == 2:
            sys.meta_path.append(self)  # type: ignore[arg-type]
            return
        from importlib.machinery import SourceFileLoader

        def execute(native, loader, module):
            # type: (Any, Any, Any) -> Any
            return (
                self._run(module, loader.path) if sites.user_path(loader.path) in self.plans else native(loader, module)
            )

        hooks.wrap(SourceFileLoader, "exec_module", execute)

    def find_module(self, name, path=None):
        # type: (str, Any) -> Any
        """Python 2's protocol, like `load_module`."""
        try:
            stream, found, _ = __import__("imp").find_module(name.rpartition(".")[2], path)
        except ImportError:
            return None
        self._found = found if stream else os.path.join(found, "__init__.py")
        return self if sites.user_path(self._found) in self.plans else None

    def load_module(self, name):
        # type: (str) -> Any
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = self._found
        if self._found.endswith("__init__.py"):
            module.__path__ = [os.path.dirname(self._found)]
        self._run(module, self._found)
        return sys.modules[name]

    def _run(self, module, filename):
        # type: (Any, str) -> None
        path = sites.user_path(filename) or ""
        plan = self.plans[path]
        with open(filename, "rb") as stream:
            tree = ast.parse(stream.read(), filename)
        flags = 0
        imports = {line for line, _ in plan["imports"]}
        for statement in list(_kept(tree.body, plan, path == self.entry)):
            if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
                for alias in statement.names:
                    flags |= getattr(__future__, alias.name).compiler_flag
                continue
            tree.body = [statement]
            code = compile(tree, filename, "exec", flags, True)
            try:
                if statement.lineno in imports:
                    _import(code, vars(module))
                else:
                    with limits.cpu_time(self.seconds):
                        eval(code, vars(module))
            except (Exception, SystemExit, limits.Exceeded) as error:
                self.failures.append((path, statement.lineno, error))
            if path == self.entry:
                classes = {name: value for name, value in vars(module).items() if isinstance(value, type)}
                self.classes.append((statement.lineno, classes))


def _import(code, names):
    # type: (Any, dict[str, Any]) -> None
    try:
        eval(code, names)
    except ImportError as error:
        missing = _MISSING.match(str(error))
        if not missing or missing.group(1) in sys.modules:
            raise
        sys.modules[missing.group(1)] = Absent(missing.group(1))
        try:
            _import(code, names)
        except ImportError:
            pass
        finally:
            del sys.modules[missing.group(1)]
        raise error


def _kept(statements, plan, is_entry):
    # type: (list[Any], dict[str, Any], bool) -> Iterator[Any]
    for statement in statements:
        if any(first <= statement.lineno <= last for first, last in plan["skip"]):
            continue
        if is_entry and statement.lineno in plan["main"]:
            # Classes often read globals that only the script's main part sets.
            for inner in _kept(statement.body, plan, is_entry):
                yield inner
        else:
            yield _pruned(statement, plan)


def _pruned(statement, plan):
    # type: (Any, dict[str, Any]) -> Any
    if type(statement).__name__ in ("If", "With", "Try", "TryExcept", "TryFinally"):
        for holder in [statement] + getattr(statement, "handlers", []):
            for field in ("body", "orelse", "finalbody"):
                if getattr(holder, field, None):
                    kept = list(_kept(getattr(holder, field), plan, False))
                    setattr(holder, field, kept or [ast.copy_location(ast.Pass(), statement)])
    return statement


def _use_default_arguments(path):
    # type: (str) -> None
    def parse(native, parser, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> Any
        for each in parser._actions + parser._mutually_exclusive_groups:
            each.required = False
            if not getattr(each, "option_strings", True):
                each.nargs = {None: "?", "+": "*"}.get(each.nargs, each.nargs)
        return native(parser, *args, **kwargs)

    sys.argv[:] = [str(path)]
    hooks.wrap(argparse.ArgumentParser, "parse_known_args", parse)
