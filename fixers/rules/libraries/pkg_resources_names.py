from fixers.bases.library import LibraryNames
from fixers.bases.table import Advice, Inline, Move, Row
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries import bindings
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PACKAGING = ("pkg_resources.packaging", "pkg_resources.extern.packaging")
_HELPERS = {
    "pkg_resources.parse_requirements": """
        def parse_requirements(strs):
            lines = strs.splitlines() if isinstance(strs, str) else strs
            texts = (line.partition(' #')[0].strip() for line in lines)
            return (packaging.requirements.Requirement(text) for text in texts if text and not text.startswith('#'))
    """,
    "pkg_resources.require": '''
        def require(*requirements):
            """The installed distributions. An error has the requirement that is not met as `req`."""
            found = []
            for text in (text for each in requirements for text in (each if isinstance(each, list) else [each])):
                req = packaging.requirements.Requirement(str(text))
                if req.marker is None or req.marker.evaluate():
                    installed = next(iter(importlib.metadata.distributions(name=req.name)), None)
                    if installed is None or not req.specifier.contains(installed.version, prereleases=True):
                        error = importlib.metadata.PackageNotFoundError(str(req))
                        error.req = req
                        raise error
                    found.append(installed)
            return found
    ''',
    "pkg_resources.resource_filename": """
        def resource_filename(package_or_requirement, resource_name):
            module = importlib.import_module(package_or_requirement)
            return os.path.join(os.path.dirname(module.__file__), resource_name)
    """,
}


class PkgResourcesNames(LibraryNames):
    """Replace `pkg_resources`, which setuptools no longer has, by `importlib` and `packaging`.

    `parse_version` accepted any text, where `packaging` refuses one that is no version.
    """

    name = "pkg-resources"
    change = "pkg-resources-removed"
    before = "from pkg_resources import parse_version\nnewer = parse_version(a) > parse_version(b)"
    after = "from packaging.version import Version\nnewer = Version(a) > Version(b)"
    helpers = _HELPERS
    rows = {
        "pkg_resources": Advice("Use importlib.metadata, importlib.resources or packaging."),
        **dict.fromkeys(_PACKAGING, Move("packaging")),
        "pkg_resources.parse_version": Move("packaging.version.Version"),
        "pkg_resources.get_distribution": Move("importlib.metadata.distribution"),
        "pkg_resources.DistributionNotFound": Move("importlib.metadata.PackageNotFoundError"),
        "pkg_resources.VersionConflict": Move("importlib.metadata.PackageNotFoundError"),
        "pkg_resources.Requirement.parse": Move("packaging.requirements.Requirement"),
        "pkg_resources.resource_string": Inline(
            "package_or_requirement resource_name", "pkgutil.get_data($package_or_requirement, $resource_name)"
        ),
        "pkg_resources.resource_stream": Inline(
            "package_or_requirement resource_name",
            "io.BytesIO(pkgutil.get_data($package_or_requirement, $resource_name))",
        ),
        "pkg_resources.iter_entry_points": Inline("group", "importlib.metadata.entry_points(group=$group)"),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        if isinstance(node, n.Alias) and context.name(node) in _PACKAGING and not node.asname and node.parent:
            used = {use.parent.label for use in bindings.uses_of(node, context) if isinstance(use.parent, n.Attribute)}
            if len(node.parent.children) == 1 and self.applies(context):
                modules = ", ".join(f"packaging.{module}" for module in sorted(used or ["version"]))
                return fixed(
                    "packaging is a package of its own.", context.edit.replace(node.parent, f"import {modules}")
                )
        return super().transform(node, context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        if name == "pkg_resources.get_distribution" and (call := call_of(node)):
            read = {use.parent.label for use in context.facts.uses(call) if isinstance(use.parent, n.Attribute)}
            if others := sorted(read - {"version"}):
                return todo(f"Use importlib.metadata.distribution, whose result has no {', '.join(others)}.")
        return super().use(node, name, row, context)
