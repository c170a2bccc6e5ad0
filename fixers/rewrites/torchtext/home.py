"""Where the module must lie so that a file can import it, and how the file names that place."""

import posixpath
from collections.abc import Collection
from typing import NamedTuple

from fixers.linking.modules import Modules
from fixers.linking.summary import Project


class Home(NamedTuple):
    folder: str
    """From the root."""
    package: str
    """As an import spells it. Empty if the folder itself is on the path."""


class Homes:
    """A package has one copy, at its top, which the scripts that import it share. Other scripts get one beside them."""

    def __init__(self, project: Project, users: Collection[str]) -> None:
        self._project, self._modules, self._users = project, Modules(project), users
        self._tops: dict[str, set[str]] = {}
        """By file: the folders that it imports by their names."""
        self._by_name: dict[str, set[str]] = {}
        """By module: the folders from which absolute imports reach it."""
        for summary in project.summaries:
            self._tops[summary.path] = set()
            for name in summary.imports:
                top, *below = self._modules.route(summary.path, name.removesuffix("?"), False)
                if top and not name.startswith(".") and self._modules.folder_of(top) == top:
                    self._tops[summary.path].add(top)
                    for module in filter(None, (top, *below)):
                        self._by_name.setdefault(module, set()).add(top)

    def of(self, path: str) -> Home:
        folder = posixpath.dirname(self._modules.from_top(path))
        if (top := self._package_of(path)) is None:
            hosts = self._tops[path].intersection(map(self._package_of, self._users))
            top = min(hosts) if hosts and "sys.path" not in self._project.text(path) else None
        if top is None:
            return Home(posixpath.dirname(path), "")
        here = posixpath.normpath(posixpath.join(posixpath.dirname(path), posixpath.relpath(f"/{top}", f"/{folder}")))
        dots = "." * (1 + len(folder.removeprefix(top).replace("/", " ").split()))
        return Home("" if here == "." else here, posixpath.basename(top) if top in self._by_name else dots)

    def _package_of(self, path: str) -> str | None:
        """The outermost package as a part of which the file is imported."""
        whole = self._modules.from_top(path)
        folder = posixpath.dirname(whole)
        around = {top for top in self._tops[path] if whole.startswith(f"{top}/")}
        named = self._by_name.get(folder if whole.endswith("__init__.py") else whole.removesuffix(".py"), set())
        if tops := around | named:
            return min(tops, key=len)
        imports = self._project.summaries[self._project.numbers[path]].imports
        relative = any(name.startswith(".") for name in imports) or self._is_imported_relatively(whole)
        if not relative and not whole.endswith("/__init__.py"):
            return None
        while posixpath.dirname(folder) and posixpath.dirname(folder) in self._modules.files:
            folder = posixpath.dirname(folder)
        return min((top for top in self._by_name if f"{folder}/".startswith(f"{top}/")), key=len, default=folder)

    def _is_imported_relatively(self, whole: str) -> bool:
        return any(
            whole.removesuffix(".py") in self._modules.route(summary.path, name.removesuffix("?"), False)
            for summary in self._project.summaries
            for name in summary.imports
            if name.startswith(".")
        )
