"""A file's import statements."""

from fixers.syntax import nodes as n
from fixers.syntax.base import File


def import_statements(file: File) -> list[n.Import | n.ImportFrom]:
    found: list[n.Import | n.ImportFrom] = [*file.of(n.Import), *file.of(n.ImportFrom)]
    return sorted(found, key=lambda statement: statement.site)
