"""The programs of a project: each file that nothing imports, with all that it imports."""

from functools import cached_property

from fixers.linking.modules import Modules
from fixers.linking.summary import Project


class Programs:
    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def _imports(self) -> dict[str, list[str]]:
        modules, summaries = Modules(self._project), self._project.summaries
        found = {}
        for summary in summaries:
            routes = (
                modules.route(summary.path, name.removesuffix("?"), old)
                for name in summary.imports
                for old in (False, True)
            )
            numbers = {modules.files[module] for route in routes for module in route if module in modules.files}
            found[summary.path] = [summaries[number].path for number in sorted(numbers)]
        return found

    def reached_from(self, path: str) -> list[str]:
        """The file itself, then what it imports, the nearest first."""
        found, seen = [path], {path}
        for each in found:
            found += [imported for imported in self._imports[each] if imported not in seen]
            seen.update(self._imports[each])
        return found

    @cached_property
    def all(self) -> list[list[str]]:
        """Every file is in at least one. Files that only import each other make a program too."""
        imported = {each for path, imports in self._imports.items() for each in imports if each != path}
        programs: list[list[str]] = []
        covered: set[str] = set()
        for path in sorted(self._imports, key=imported.__contains__):
            if path not in covered:
                programs.append(self.reached_from(path))
                covered.update(programs[-1])
        return programs
