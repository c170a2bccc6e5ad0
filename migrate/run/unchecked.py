"""The packages that a project imports and whose interfaces are not recorded."""

import sys
from collections.abc import Collection, Mapping

from fixers.linking.modules import LIBRARIES
from fixers.linking.summary import Project
from fixers.releases.calendar import Release, show_release
from fixers.releases.interfaces import package_of, packages, read_release


def unchecked_packages(project: Project, paths: Collection[str], installed: Mapping[str, Release]) -> list[str]:
    """By the name that is imported, or with its release if that is installed and newer than any recorded."""
    own = {part.removesuffix(".py") for path in project.numbers for part in f"{project.place}/{path}".split("/")}
    imported = {name for summary in project.summaries if summary.path in paths for name in summary.imports}
    outside = {
        name
        for name in imported
        if name.partition(".")[0] not in own - LIBRARIES and name[0] != "." and name[-1] != "?"
    }
    unknown = {name.partition(".")[0] for name in outside if not package_of(name)}
    later = (
        f"{package} {show_release(installed[package])}"
        for package in installed.keys() & set(map(package_of, outside))
        if package and installed[package][:2] > read_release(packages()[package]["today"])[:2]
    )
    return sorted([*unknown.difference(sys.stdlib_module_names, ["__builtin__"]), *later], key=str.lower)
