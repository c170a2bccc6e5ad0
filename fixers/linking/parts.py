"""Split a large project into parts that do not import each other, and so can be examined apart."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from fixers.linking.modules import Modules
from fixers.linking.summary import Project, Summary

LARGE = 500_000
"""Characters of source. A smaller project stays whole, so that rules see even what no import links."""


def split(project: Project) -> list[Project]:
    return [project] if project.size <= LARGE else [Project(part, project.place) for part in linked(project)]


def linked(project: Project) -> list[list[Summary]]:
    """Files are in one part if they share a folder, or if one may import the other."""
    modules = Modules(project)
    leaders: dict[str, str] = {}

    def leader(folder: str) -> str:
        while (above := leaders.setdefault(folder, folder)) != folder:
            leaders[folder] = folder = leaders[above]
        return folder

    for summary in project.summaries:
        for folder in set(_imported_folders(summary, modules)):
            leaders[leader(folder)] = leader(posixpath.dirname(modules.from_top(summary.path)))
    parts: dict[str, list[Summary]] = defaultdict(list)
    for summary in project.summaries:
        parts[leader(posixpath.dirname(modules.from_top(summary.path)))].append(summary)
    return list(parts.values())


def _imported_folders(summary: Summary, modules: Modules) -> Iterator[str]:
    for dotted in summary.imports:
        for python2 in (False, True):
            route = modules.route(summary.path, dotted.removesuffix("?"), python2)
            yield from (modules.folder_of(module) for module in route if module is not None)
            if dotted.endswith("?") and route[-1] is not None:
                yield from modules.folders_in(route[-1])
